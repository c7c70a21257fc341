import { execFileSync } from "node:child_process";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { deflateSync } from "node:zlib";
import sharp from "sharp";
import { expect, test } from "vitest";
import { encodeHtj2k } from "../../dist/pages/formats/jpeg2000/encode.js";
import { openScan } from "../../dist/pages/scan.js";
import { scratch } from "../support/command.js";
import { a0Jpeg2000, a0Pdf, a0Tiff, INKED } from "../support/drawings.js";
import { pngPage, textPdf, tiff } from "../support/pages.js";
import { read, withScan } from "../support/reading.js";

const folder = scratch();
const png = await pngPage("invoice", 1, { dpi: 24 });

/** What one new process makes of these files in turn. */
function readAll(files, flags = []) {
  const paths = files.map((_, i) => join(folder, `${i}`));
  for (const [i, bytes] of files.entries()) writeFileSync(paths[i], bytes);
  const script = fileURLToPath(new URL("../support/read-all.js", import.meta.url));
  const output = execFileSync(process.execPath, [...flags, script, ...paths], { encoding: "utf8" });
  return output.trim().split("\n").map(JSON.parse);
}

test("one process reads A0 at 600 dpi as G4 TIFF, PDF and JPEG 2000, well within 1 GB", async () => {
  const drawings = [await a0Tiff(), a0Pdf(), await a0Jpeg2000({ part1: true }), await a0Jpeg2000()];
  const reports = readAll(drawings);
  expect(reports).toHaveLength(4);
  for (const report of reports) {
    expect(report).toMatchObject({ pages: 1, inked: expect.closeTo(INKED, 2) });
    expect(report.peakMb).toBeLessThan(700);
  }
});

test("a PDF that swells past the decoder's memory is refused, and the next is read", () => {
  const entries = "/Subtype/Form/BBox[0 0 9 9]/Filter/FlateDecode";
  const image = { entries, data: deflateSync(Buffer.alloc(2e8), { level: 1 }) };
  const sheet = { width: 60, height: 80, content: "0 0 30 80 re f" };
  const files = [textPdf([{ ...sheet, content: "/Scan Do", image }]), textPdf([sheet])];
  expect(readAll(files, ["--wasm-max-mem-pages=4096"])).toMatchObject([
    { code: "TOO_LARGE" },
    { pages: 1, inked: expect.closeTo(0.5, 2) },
  ]);
});

test("a TIFF page of 60 MB in one strip is read", async () => {
  const strip = deflateSync(Buffer.alloc(6e7, 90), { level: 0 });
  const { grey } = await read(await tiff([{ width: 6000, height: 10000, strip }]));
  expect(new Set(grey.data)).toEqual(new Set([90]));
});

function padded(size) {
  const path = join(folder, "sparse");
  writeFileSync(path, png);
  truncateSync(path, size);
  return openScan({ name: "scan.bin", path });
}

async function wideHtj2k() {
  const bytes = Buffer.from(await encodeHtj2k(await withScan(png, (scan) => scan.samples(1))));
  for (const at of [8, 12, 24, 28]) bytes.writeUInt32BE(30000, at);
  return bytes;
}

async function wideProgressiveJpeg() {
  const bytes = await sharp(png).jpeg({ progressive: true }).toBuffer();
  const frame = bytes.indexOf("\xff\xc2", 0, "latin1");
  for (const at of [5, 7]) bytes.writeUInt16BE(9000, frame + at);
  return bytes;
}

const dot = await sharp(png).resize(1, 1).toBuffer();
const claims = async (fields) => read(await tiff([png], fields));

test.each([
  ["bytes in a file", () => padded(2e9 + 1)],
  ["bytes in one picture", () => padded(3e8 + 1)],
  ["bytes of plain text", () => read(Buffer.alloc(1e7 + 1, "a"), { name: "a.txt" })],
  ["pages", async () => read(await tiff(Array(20001).fill(dot)))],
  ["pixels on a page", () => claims({ 256: 30000, 257: 30000, 278: 30000 })],
  ["pixels on a page", async () => read(await wideHtj2k())],
  ["pixels on a side", () => claims({ 256: 1, 257: 600000, 278: 600000 })],
  ["pixels on a side", () => read(textPdf([{ width: 9, height: 1e6, content: "" }]))],
  ["pixels decoded at once", () => claims({ 322: 16000, 323: 16000 })],
  ["pixels decoded at once", async () => read(await wideProgressiveJpeg())],
])("a file past the limit of %s is refused", async (limit, attempt) => {
  await expect(attempt()).rejects.toMatchObject({
    code: "TOO_LARGE",
    message: expect.stringContaining(` ${limit};`),
  });
});
