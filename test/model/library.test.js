// The main job from end to end, on the real backbones and real OCR.
import { createReadStream, readdirSync, statSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { load, train } from "../../dist/index.js";
import { emptyCache, pagesort, scratch } from "../support/command.js";
import {
  blankPng,
  lockedPdf,
  page,
  pngPage,
  scanPdf,
  textPdf,
  tiff,
  toPng,
  writeExamples,
} from "../support/pages.js";

const KINDS = ["form", "invoice", "letter"];
const folder = scratch();
const examples = join(folder, "examples");
const path = join(folder, "office.pagesort");
const cache = emptyCache();
process.env.PAGESORT_CACHE = cache;

const cached = () => readdirSync(join(cache, "features"), { recursive: true }).length;
const sheet = (lines) => ({
  width: 612,
  height: 792,
  content: lines
    .map((line, i) => `BT /Helvetica 14 Tf 70 ${700 - 30 * i} Td (${line}) Tj ET`)
    .join("\n"),
});

let sorter;
const tasks = new Set();
beforeAll(async () => {
  await writeExamples(examples, { kinds: KINDS, count: 5 });
  sorter = await train(examples, { jobs: 2, onProgress: ({ task }) => tasks.add(task) });
  await sorter.save(path);
});
afterAll(() => sorter.close());

describe("a model of five examples a class", () => {
  test("reports its progress and what it measured", () => {
    expect([...tasks]).toEqual(expect.arrayContaining(["reading", "fitting"]));
    expect(sorter.classes).toEqual(KINDS);
    expect(sorter.summary).toMatchObject({ crossValidation: { accuracy: 1 }, cautious: true });
  });

  test.each(["fast", "balanced", "full"])("labels new pages at the effort %s", async (effort) => {
    for (const kind of KINDS) {
      const result = await sorter.classify(await pngPage(kind, 20), { effort });
      expect(result).toMatchObject({ label: kind, reason: null, pageCount: 1, model: sorter.hash });
      expect(Object.values(result.scores).reduce((a, b) => a + b)).toBeCloseTo(1);
      if (effort !== "balanced") expect(result.streams.includes("text")).toBe(effort === "full");
    }
  });

  test.each(["fast", "balanced", "full"])("refuses a stranger at the effort %s", async (effort) => {
    const result = await sorter.classify(await pngPage("receipt", 1), { effort });
    expect(result).toMatchObject({ label: null, reason: "unfamiliar" });
    expect(result.confidence).toBeLessThan(0.2);
  });

  test("stops early on an easy page", async () => {
    const bytes = await pngPage("invoice", 21);
    const ran = async (effort) => (await sorter.classify(bytes, { effort })).streams.length;
    expect(await ran("balanced")).toBeLessThan(await ran("full"));
  });

  test("calls a blank document blank", async () => {
    const result = await sorter.classify(await tiff([await blankPng(), await blankPng()]));
    expect(result).toMatchObject({ label: null, reason: "blank", confidence: 0, streams: [] });
  });

  test("looks past a blank page and a fax cover", async () => {
    const cover = sheet(["FAX COVER SHEET", "To: Accounts", "Pages including this one: 2"]);
    const pages = [await blankPng(), await toPng(cover), await pngPage("invoice", 22)];
    const result = await sorter.classify(await scanPdf(pages));
    expect(result.label).toBe("invoice");
    expect(result.pages.map(({ label }) => label)).toEqual([null, null, "invoice"]);
  });

  test("labels every page on request, and leaves the document's label as it was", async () => {
    const bytes = await tiff([await pngPage("letter", 23), await pngPage("form", 23)]);
    const [plain, each] = [
      await sorter.classify(bytes),
      await sorter.classify(bytes, { perPage: true }),
    ];
    expect(plain.pages).toHaveLength(1);
    expect(each.pages.map(({ label }) => label)).toEqual(["letter", "form"]);
    expect([each.label, each.scores]).toEqual(["letter", plain.scores]);
  });

  test("reads plain text with the streams that read words", async () => {
    const result = await sorter.classify({ name: "note", text: page("invoice", 24).text });
    expect(result.streams.toSorted()).toEqual(["keywords", "meaning", "text"]);
    expect(result.scores.invoice).toBeGreaterThan(0.8);
  });

  test("gives one answer for a path, bytes and a stream, whatever the file is called", async () => {
    const [bytes, misnamed] = [await pngPage("letter", 25), join(folder, "invoice.pdf")];
    await writeFile(misnamed, bytes);
    const { file: _, ...expected } = await sorter.classify(bytes);
    expect(await sorter.classify(misnamed)).toMatchObject(expected);
    expect(await sorter.classify(createReadStream(misnamed))).toMatchObject(expected);
  });

  test("says the same once saved and loaded, and keeps nothing of the page", async () => {
    const [before, bytes, loaded] = [
      cached(),
      await pngPage("form", 26),
      await load(path, { jobs: 1 }),
    ];
    expect(await loaded.classify(bytes)).toEqual(await sorter.classify(bytes));
    await loaded.close();
    expect(cached()).toBe(before);
  });

  test("accepts nothing at a threshold of 1", async () => {
    const result = await sorter.classify(await pngPage("form", 27), { threshold: 1 });
    expect(result).toMatchObject({ label: null, reason: "low-confidence" });
  });
});

describe("the command", () => {
  test("makes the same model with one worker, and says what it skipped", async () => {
    await writeFile(join(examples, "form/empty.png"), "");
    await writeFile(join(examples, "form/white.png"), await blankPng());
    const again = join(folder, "again.pagesort");
    const { status, stdout, stderr } = await pagesort(["train", examples, "-o", again, "-j", "1"]);
    expect(status).toBe(1);
    expect(stdout).toMatch(/Cross-validated accuracy: 100/);
    expect(stdout).toMatch(/errs towards caution/);
    expect(stderr).toMatch(/empty\.png.*\[EMPTY\]/);
    expect(stderr).toMatch(/white\.png is blank/);
    expect(Buffer.compare(await readFile(again), await readFile(path))).toBe(0);
  });

  test("counts an unreadable file as wrong in eval", async () => {
    const { json } = await pagesort(["eval", examples, "-m", path, "--json", "-j", "1"]);
    expect(json[0].accuracy).toBeCloseTo(15 / 17);
  });
});

describe("the feature cache", () => {
  test.skipIf(process.platform === "win32")("is its owner's alone (by POSIX modes)", () => {
    expect(statSync(join(cache, "features")).mode & 0o077).toBe(0);
  });

  test("gets nothing of an encrypted file", async () => {
    const locked = join(folder, "locked");
    for (const kind of ["invoice", "letter"]) {
      await mkdir(join(locked, kind), { recursive: true });
      for (const seed of [1, 2]) {
        const bytes = await lockedPdf(textPdf([page(kind, seed)]), "secret");
        await writeFile(join(locked, kind, `${seed}.pdf`), bytes);
      }
    }
    const before = cached();
    const model = await train(locked, { streams: ["layout"], password: "secret", jobs: 1 });
    expect(model.summary).toMatchObject({
      examples: { invoice: 2, letter: 2 },
      crossValidation: null,
    });
    expect(cached()).toBe(before);
  });
});

describe("other kinds of heap", () => {
  test("a single class accepts its own kind and refuses the rest", async () => {
    const alone = join(folder, "alone");
    await writeExamples(alone, { kinds: ["invoice"], count: 5 });
    const model = await train(alone, { jobs: 1 });
    const labels = [];
    for (const kind of KINDS) labels.push((await model.classify(await pngPage(kind, 30))).label);
    await model.close();
    expect(labels).toEqual([null, "invoice", null]);
  });

  test("a class of two is not lost beside one of twenty, nor does the large one take strangers", async () => {
    const unequal = join(folder, "unequal");
    await writeExamples(unequal, { kinds: ["letter"], count: 20 });
    await writeExamples(unequal, { kinds: ["invoice"], count: 2 });
    const model = await train(unequal, { streams: ["layout", "keywords"], jobs: 1 });
    expect((await model.classify(await pngPage("invoice", 31))).scores.invoice).toBeGreaterThan(
      0.8,
    );
    expect((await model.classify(await pngPage("receipt", 31))).label).toBeNull();
    await model.close();
  });

  test("a page of terms that two classes share does not decide", async () => {
    const shared = join(folder, "shared");
    const terms = sheet(
      Array(18).fill("The general terms and conditions of business apply to all orders."),
    );
    for (const kind of ["form", "invoice"]) {
      await mkdir(join(shared, kind), { recursive: true });
      for (let seed = 0; seed < 5; seed++) {
        await writeFile(join(shared, kind, `${seed}.pdf`), textPdf([page(kind, seed), terms]));
      }
    }
    const model = await train(shared, { streams: ["layout", "text"], jobs: 1 });
    expect((await model.classify(textPdf([terms]))).label).toBeNull();
    expect((await model.classify(textPdf([terms, page("invoice", 32)]))).label).toBe("invoice");
    await model.close();
  });
});
