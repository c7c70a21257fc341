import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ImageMagick, initializeImageMagick } from "@imagemagick/magick-wasm";
import sharp from "sharp";
import { afterAll, describe, expect, test } from "vitest";
import { PagesortError } from "../../src/errors.js";
import { encodeHtj2k } from "../../src/pages/formats/jpeg2000/encode.js";
import { hashSource, openScan } from "../../src/pages/scan.js";
import { seeded } from "../../src/stats/random.js";
import { page, pngPage, scanPdf, textPdf, tiff } from "../support/pages.js";
import { difference, fixture, read, withScan } from "../support/reading.js";

const folder = mkdtempSync(join(tmpdir(), "pagesort-"));
afterAll(() => rmSync(folder, { recursive: true }));
await initializeImageMagick(
  readFileSync(createRequire(import.meta.url).resolve("@imagemagick/magick-wasm/magick.wasm")),
);

const png = await pngPage("invoice", 1, { dpi: 24 });
const [width, height] = [204, 264];
const from = () => sharp(png);
const jpeg = await from().toColourspace("b-w").jpeg({ quality: 95 }).toBuffer();
const htj2k = await encodeHtj2k(await withScan(png, (scan) => scan.samples(1)));
const ink = await from().extractChannel(0).negate().toBuffer();
const black = await from().linear(0, 0).png().toBuffer();
const scanStart = jpeg.indexOf("\xff\xda", 0, "latin1");
const oldStyleJpeg = async () => {
  const fields = (at) => ({ 259: 6, 513: at, 514: jpeg.length });
  const { length } = await tiff([png], fields(0));
  const wrapper = await tiff([png], fields(length));
  return Buffer.concat([wrapper, jpeg]);
};

const FILES = {
  "grey PNG": ["png", png],
  "16-bit PNG": ["png", await from().toColourspace("rgb16").png().toBuffer()],
  "palette PNG": ["png", await from().png({ colours: 256 }).toBuffer()],
  "PNG with its ink in alpha": ["png", await sharp(black).joinChannel(ink).png().toBuffer()],
  JPEG: ["jpeg", jpeg],
  "CMYK JPEG": ["jpeg", await from().toColourspace("cmyk").jpeg({ quality: 95 }).toBuffer(), 4],
  "JPEG with stray bytes": [
    "jpeg",
    Buffer.concat([jpeg.subarray(0, scanStart), Buffer.alloc(2), jpeg.subarray(scanStart)]),
  ],
  "sideways JPEG with a tag": [
    "jpeg",
    await sharp(await from().rotate(-90).toBuffer())
      .withMetadata({ orientation: 6 })
      .jpeg({ quality: 95 })
      .toBuffer(),
  ],
  WebP: ["webp", await from().webp({ lossless: true }).toBuffer()],
  TIFF: ["tiff", await tiff([png])],
  "tiled BigTIFF": [
    "tiff",
    await from().tiff({ bigtiff: true, tile: true, compression: "lzw" }).toBuffer(),
  ],
  "TIFF where zero is white": ["tiff", await tiff([ink], { 262: 0 })],
  "sideways TIFF with a tag": [
    "tiff",
    await tiff([await from().rotate(-90).toBuffer()], { 274: 6 }),
  ],
  "JPEG in TIFF": ["tiff", await from().tiff({ quality: 95 }).toBuffer()],
  "old-style JPEG in TIFF": ["tiff", await oldStyleJpeg()],
  BMP: ["bmp", ImageMagick.read(png, (image) => image.write("BMP", (data) => Buffer.from(data)))],
  HEIC: ["heif", fixture("page.heic")],
  HTJ2K: ["jpeg2000", Buffer.from(htj2k)],
  "tiled, layered JP2": ["jpeg2000", fixture("archival.jp2")],
  "JPEG 2000 in CPRL order": ["jpeg2000", fixture("components-first.j2c")],
  "16-bit JP2": ["jpeg2000", fixture("grey16.jp2")],
  "JP2 that changes its order": ["jpeg2000", fixture("reordered.jp2")],
  "PDF of a scan": ["pdf", await scanPdf([png], { dpi: 300 })],
};
const files = Object.entries(FILES).map(([name, [format, bytes, tolerance = 1.5]]) => ({
  name,
  format,
  bytes,
  tolerance,
}));

describe.each(files)("$name", ({ format, bytes, tolerance }) => {
  test("is known by its bytes, and reads as the same upright page", async () => {
    for (const size of [
      { width: 96, height: 128 },
      { width: 30, height: 40 },
    ]) {
      const result = await read(bytes, { size, name: "wrong.txt" });
      expect(result).toMatchObject({ format, size: { width, height }, words: null });
      expect(difference(result.grey, (await read(png, { size })).grey)).toBeLessThan(tolerance);
    }
  });

  test("is an error when cut short", async () => {
    for (const length of [40, bytes.length >> 1, bytes.length - 8]) {
      await expect(read(bytes.subarray(0, length), { name: "half" })).rejects.toMatchObject({
        code: "TRUNCATED",
        message: expect.stringContaining("half is cut short"),
      });
    }
  });

  test("gives pixels that do not depend on what was asked for before", async () => {
    const { grey } = await read(bytes);
    await withScan(bytes, async (scan) => {
      const sheet = await scan.sheet(1);
      await sheet.render({ width: 300, height: 400 });
      await sheet.render({ width: 10, height: 10 });
      expect(difference(await sheet.render({ width: 96, height: 128 }), grey)).toBe(0);
    });
  });
});

test("the tolerance above tells pages apart", async () => {
  const other = await read(await pngPage("invoice", 2, { dpi: 24 }));
  expect(difference(other.grey, (await read(png)).grey)).toBeGreaterThan(4);
});

test("a page gives nearly the same pixels at any dpi, and as a PDF", async () => {
  const { grey } = await read(await pngPage("letter", 1, { dpi: 300 }));
  for (const other of [await pngPage("letter", 1, { dpi: 130 }), textPdf([page("letter", 1)])]) {
    expect(difference((await read(other)).grey, grey)).toBeLessThan(1);
  }
});

describe("TIFF", () => {
  test("a fax's tall pixels are made square", async () => {
    const squashed = await from()
      .resize(width, height / 2, { fit: "fill" })
      .toBuffer();
    expect((await read(await tiff([squashed], { 282: 204, 283: 102 }))).size).toEqual({
      width,
      height,
    });
  });

  test("pages of different sizes are cut out with their data as it was", async () => {
    const receipt = await pngPage("receipt", 1, { dpi: 30 });
    const whole = await tiff([png, receipt, black]);
    const part = await withScan(whole, (scan) => scan.cut([2, 1]));
    expect(await withScan(part, (scan) => scan.pageCount)).toBe(2);
    expect(await read(part)).toEqual(await read(whole, { page: 2 }));
    expect(await read(part, { page: 2 })).toEqual(await read(whole));
    expect(part.includes((await tiff([receipt])).subarray(-200, -2))).toBe(true);
  });

  test("a chain of pages that loops is damaged", async () => {
    const bytes = await tiff([png]);
    bytes.writeUInt32LE(8, 10 + 12 * bytes.readUInt16LE(8));
    await expect(read(bytes)).rejects.toMatchObject({ code: "DAMAGED" });
  });
});

describe("plain text", () => {
  const lines = ({ words }) => words.map(({ text, line }) => `${line} ${text}`);

  test.each([
    "Grüße aus\nLübeck",
    "\ufeffGrüße  aus\r\n\r\nLübeck\r\n",
    "Grüße aus\rLübeck".normalize("NFD"),
  ])("has words by line and no size: %j", async (text) => {
    const result = await read(Buffer.from(text), { name: "a.TXT" });
    expect(result.size).toBeNull();
    expect(lines(result)).toEqual(["0 Grüße", "0 aus", "1 Lübeck"]);
  });

  test("is not taken for a picture that starts with the same letters", async () => {
    expect((await read(Buffer.from("BMW invoice, see %PDF-1.4"), { name: "a.txt" })).format).toBe(
      "text",
    );
  });

  test.each(["latin1", "utf16le"])("in %s is refused, not misread", async (encoding) => {
    await expect(read(Buffer.from("Grüße", encoding), { name: "a.txt" })).rejects.toThrow(/UTF-8/);
  });
});

describe("bad input", () => {
  const open = (path) => openScan({ name: "a.png", path });

  test("each kind has its code and names the file", async () => {
    writeFileSync(join(folder, "empty"), "");
    writeFileSync(join(folder, "words"), "no picture");
    const codes = { missing: "NOT_FOUND", empty: "EMPTY", words: "UNSUPPORTED", ".": "UNREADABLE" };
    for (const [name, code] of Object.entries(codes)) {
      await expect(open(join(folder, name))).rejects.toMatchObject({
        code,
        message: expect.stringMatching(/^a\.png .*; /),
      });
    }
    await expect(read(png, { page: 2 })).rejects.toMatchObject({ code: "BAD_OPTION" });
  });

  test.each(["grey PNG", "HTJ2K", "tiled, layered JP2", "16-bit JP2"])(
    "%s with a hole in it is damaged",
    async (name) => {
      const bytes = Buffer.from(FILES[name][1]);
      bytes.fill(0, (bytes.length * 0.15) >> 0, (bytes.length * 0.9) >> 0);
      await expect(read(bytes)).rejects.toMatchObject({
        code: expect.stringMatching(/DAMAGED|TRUNCATED/),
      });
    },
  );

  test("files past a limit are refused", async () => {
    const path = join(folder, "sparse");
    writeFileSync(path, png);
    truncateSync(path, 2e9 + 1);
    const dot = await from().resize(1, 1).toBuffer();
    const wide = Buffer.from(htj2k);
    for (const at of [8, 12, 24, 28]) wide.writeUInt32BE(30000, at);
    for (const [attempt, limit] of [
      [() => open(path), "bytes in a file"],
      [() => read(Buffer.alloc(1e7 + 1, "a"), { name: "a.txt" }), "bytes of plain text"],
      [async () => read(await tiff(Array(20001).fill(dot))), "pages"],
      [
        async () => read(await tiff([png], { 256: 30000, 257: 30000, 278: 30000 })),
        "pixels on a page",
      ],
      [() => read(wide), "pixels on a page"],
    ]) {
      await expect(attempt()).rejects.toMatchObject({
        code: "TOO_LARGE",
        message: expect.stringContaining(limit),
      });
    }
  });

  test("1,000 seeded mutations each give a page or a clear error", async () => {
    const random = seeded(1);
    const below = (limit) => Math.floor(random() * limit);
    const originals = [
      ...files.map(({ bytes }) => bytes),
      textPdf([{ ...page("receipt"), height: 90 }]),
    ];
    const outcomes = { read: 0, refused: 0 };
    for (let i = 0; i < 1000; i++) {
      const bytes = Buffer.from(originals[i % originals.length]);
      for (let edits = 1 + below(4); edits > 0; edits--) {
        const at = [below(200), bytes.length - 1 - below(200), below(bytes.length)][below(3)];
        bytes.fill([0, 255, below(256)][below(3)], at, Math.min(bytes.length, at + 2 ** below(5)));
      }
      try {
        expect((await read(bytes)).grey.data.length).toBe(96 * 128);
        outcomes.read++;
      } catch (error) {
        expect(error, `mutation ${i}`).toBeInstanceOf(PagesortError);
        expect(error.message).toContain("scan.bin");
        outcomes.refused++;
      }
    }
    expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(100);
    for (const { bytes } of files) expect((await read(bytes)).size).toEqual({ width, height });
  });
});

test("a path, bytes and text hash alike, with or without a decoder", async () => {
  const text = "ä word\n".repeat(200_000);
  const path = join(folder, "long.txt");
  writeFileSync(path, text);
  const expected = createHash("sha256").update(text).digest("hex");
  for (const content of [{ path }, { text }, { bytes: Buffer.from(text) }]) {
    const source = { name: "long.txt", ...content };
    const scan = await openScan(source);
    scan.close();
    expect([scan.sha256, await hashSource(source)]).toEqual([expected, expected]);
  }
});
