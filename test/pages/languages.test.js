import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { createTar } from "nanotar";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { languageFile } from "../../dist/pages/ocr/languages.js";
import { pagesort, scratch } from "../support/command.js";
import { page, pngPage } from "../support/pages.js";
import { recall, withPage } from "../support/reading.js";

afterEach(() => vi.unstubAllEnvs());

describe("German and English", () => {
  const share = async (language, reading) => {
    const words = await withPage(
      await pngPage("letter", 7, { language }),
      (scan) => scan.words(),
      reading,
    );
    const { text } = page("letter", 7, { language });
    return recall(words, language === "deu" ? text.match(/\S*[äöüß]\S*/g).join(" ") : text);
  };

  test("are both read, umlauts and all, which English alone cannot do", async () => {
    const languages = ["deu", "eng"];
    expect(await share("deu", { languages })).toBeGreaterThan(0.85);
    expect(await share("eng", { languages })).toBeGreaterThan(0.95);
    expect(await share("deu", { languages, ocr: "tesseract" })).toBeGreaterThan(0.85);
    expect(await share("deu", { languages: ["eng"] })).toBeLessThan(0.1);
  });

  test("--lang deu+eng picks the multilingual encoder, and the model remembers both", async () => {
    const folder = scratch();
    async function write(name, seeds) {
      for (const kind of ["invoice", "letter"]) {
        mkdirSync(join(folder, name, kind), { recursive: true });
        for (const seed of seeds) {
          const png = await pngPage(kind, seed, { language: seed % 2 ? "deu" : "eng" });
          writeFileSync(join(folder, name, kind, `${seed}.png`), png);
        }
      }
    }
    await write("train", [0, 1, 2, 3]);
    await write("new", [8, 9]);
    const run = (line) => pagesort(`${line} -j 1`.split(" "), { cwd: folder });
    const trained = await run("train train -o model --streams text,meaning --lang deu+eng");
    expect(trained.status, trained.stderr).toBe(0);
    const model = readFileSync(join(folder, "model"), "latin1");
    expect(model.includes('"languages":["deu","eng"]') && model.includes("multilingual")).toBe(
      true,
    );
    const { json } = await run("classify new -m model --json --threshold 0");
    expect(json.map(({ label }) => label)).toEqual(["invoice", "invoice", "letter", "letter"]);
  });
});

describe("language data", () => {
  const data = Buffer.from("stands in for a network");

  /** A registry that has `fra` alone, and a new cache. */
  async function registry({ garbled = false } = {}) {
    const tarball = gzipSync(
      createTar([{ name: "package/4.0.0_best_int/fra.traineddata.gz", data }]),
    );
    const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
    const asked = [];
    const server = createServer(({ url }, response) => {
      asked.push(url);
      const listing = {
        versions: { "1.0.0": { dist: { integrity, tarball: `${address}fra.tgz` } } },
      };
      if (url === "/fra.tgz") response.end(garbled ? tarball.subarray(1) : tarball);
      else if (url.endsWith("fra")) response.end(JSON.stringify(listing));
      else response.writeHead(404).end();
    }).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => server.close());
    const address = `http://127.0.0.1:${server.address().port}/`;
    const cache = scratch();
    vi.stubEnv("npm_config_registry", address);
    vi.stubEnv("PAGESORT_CACHE", cache);
    return { asked, kept: () => readdirSync(join(cache, "languages")) };
  }

  test("is fetched once", async () => {
    const { asked, kept } = await registry();
    for (let i = 0; i < 2; i++) expect(readFileSync(await languageFile("fra"))).toEqual(data);
    expect(asked).toHaveLength(2);
    expect(kept()).toEqual(["fra.traineddata.gz"]);
  });

  test("that fails its hash leaves no file", async () => {
    const { kept } = await registry({ garbled: true });
    await expect(languageFile("fra")).rejects.toMatchObject({ code: "DOWNLOAD_FAILED" });
    expect(kept()).toEqual([]);
  });

  test.each(["xyz", "de", "../fra"])("%j is no language", async (code) => {
    await registry();
    await expect(languageFile(code)).rejects.toThrow(/no OCR language.*deu\+eng/);
  });

  test("in PAGESORT_TESSDATA needs no network, and is named if it is damaged", async () => {
    const [{ asked }, folder] = [await registry(), scratch()];
    writeFileSync(join(folder, "fra.traineddata"), data);
    vi.stubEnv("PAGESORT_TESSDATA", folder);
    const reading = withPage(await pngPage("receipt"), (scan) => scan.words(), {
      languages: ["fra"],
    });
    await expect(reading).rejects.toMatchObject({
      code: "BAD_MODEL",
      message: expect.stringContaining("fra.traineddata"),
    });
    expect(asked).toEqual([]);
  });
});
