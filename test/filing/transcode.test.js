import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import sharp from "sharp";
import { expect, test } from "vitest";
import { encodeHtj2k } from "../../dist/pages/formats/jpeg2000/encode.js";
import { pagesort, scratch } from "../support/command.js";
import { lockedPdf, pngPage, textPdf, tiff } from "../support/pages.js";
import { withScan } from "../support/reading.js";

const small = (kind) => pngPage(kind, 1, { dpi: 30 });
const samples = (bytes, page = 1) =>
  withScan(bytes, async (scan) => {
    const { data, ...shape } = await scan.samples(page);
    return { ...shape, bits: 8 * data.BYTES_PER_ELEMENT, data: data.join() };
  });

function folderOf(files) {
  const root = scratch();
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), bytes);
  }
  return {
    read: (name) => readFileSync(join(root, name)),
    list: (below) =>
      readdirSync(join(root, below), { recursive: true })
        .filter((name) => statSync(join(root, below, name)).isFile())
        .sort(),
    run: (...args) => pagesort(["transcode", "-j", "1", ...args], { cwd: root }),
  };
}

test("writes every page losslessly, in the folders' layout, and adds nothing when run again", async () => {
  const noise = { type: "gaussian", mean: 128, sigma: 40 };
  const colour = sharp({ create: { width: 50, height: 70, channels: 3, noise } });
  const files = {
    "in/1994/a.png": await small("letter"),
    "in/b.tif": await tiff([await small("form"), await small("invoice")]),
    "in/c.png": await colour.clone().toColourspace("rgb16").png().toBuffer(),
    "in/c.jpg": await colour.clone().jpeg().toBuffer(),
  };
  const { read, list, run } = folderOf(files);
  const made = {
    "1994/a.j2c": ["in/1994/a.png"],
    "b.p001.j2c": ["in/b.tif", 1],
    "b.p002.j2c": ["in/b.tif", 2],
    "c.jpg.j2c": ["in/c.jpg"],
    "c.png.j2c": ["in/c.png"],
  };
  for (const _ of [1, 2]) {
    expect((await run("in", "-o", "in/out")).status).toBe(0);
    expect(list("in/out")).toEqual(Object.keys(made));
  }
  for (const [name, [from, page]] of Object.entries(made)) {
    expect(await samples(read(`in/out/${name}`))).toEqual(await samples(files[from], page));
    expect(read(from).equals(files[from])).toBe(true);
  }
});

test("never writes over an original, even in its own folder and under its own name", async () => {
  const { read, list, run } = folderOf({ "a.png": await small("letter") });
  await run("a.png", "-o", "in");
  const original = read("in/a.j2c");
  const { json } = await run("in", "-o", "in", "--step", "0.1", "--json");
  expect(json).toEqual([{ file: join("in", "a.j2c"), outputs: [join("in", "a (2).j2c")] }]);
  expect(list("in")).toEqual(["a (2).j2c", "a.j2c"]);
  expect(read("in/a.j2c").equals(original)).toBe(true);
  expect(read("in/a (2).j2c").length).toBeLessThan(original.length / 2);
});

test("copies what is HTJ2K already, rather than inflate it", async () => {
  const lossy = await withScan(await small("letter"), async (scan) =>
    encodeHtj2k(await scan.samples(1), { step: 0.1 }),
  );
  const { read, run } = folderOf({ "a.j2c": lossy });
  await run("a.j2c", "-o", "out");
  expect(read("out/a.j2c").equals(lossy)).toBe(true);
});

test("reports what it cannot transcode, does the rest, and decrypts only when told to", async () => {
  const png = await small("letter");
  const { list, run } = folderOf({
    "in/cut.png": png.subarray(0, png.length / 2),
    "in/good.png": png,
    "in/locked.pdf": await lockedPdf(textPdf([{ width: 20, height: 20, content: "" }]), "secret"),
    "in/words.txt": "Dear Sir",
  });
  const { status, json } = await run(
    "in",
    "gone.png",
    "-o",
    "out",
    "--password",
    "secret",
    "--json",
  );
  expect(json.map(({ error }) => error?.code)).toEqual([
    "TRUNCATED",
    undefined,
    "ENCRYPTED",
    "UNSUPPORTED",
    "NOT_FOUND",
  ]);
  expect([status, list("out")]).toEqual([1, ["good.j2c"]]);
  await run("in/locked.pdf", "-o", "out", "--password", "secret", "--decrypt");
  expect(list("out")).toEqual(["good.j2c", "locked.j2c"]);
});

test.each([
  [["-o", "a.png"], /folder a\.png cannot be made/],
  [["-o", "out", "--step", "5"], /from 0.0001 to 0.5/],
])("refuses %j", async (args, message) => {
  const { status, stderr } = await folderOf({ "a.png": await small("form") }).run("a.png", ...args);
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
