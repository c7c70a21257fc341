import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { hashSource, openScan } from "../../dist/pages/scan.js";
import { scratch } from "../support/command.js";
import { FILES, png } from "../support/formats.js";
import { page, pngPage, textPdf, tiff } from "../support/pages.js";
import { difference, read, withScan } from "../support/reading.js";

const folder = scratch();
const [width, height] = [204, 264];
const from = () => sharp(png);

describe.each(FILES)("$name", ({ format, bytes, tolerance }) => {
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
    const whole = await tiff([png, receipt, await from().negate().toBuffer()]);
    const part = await withScan(whole, (scan) => scan.cut([2, 1]));
    expect(await withScan(part, (scan) => scan.pageCount)).toBe(2);
    expect(await read(part)).toEqual(await read(whole, { page: 2 }));
    expect(await read(part, { page: 2 })).toEqual(await read(whole));
    expect(part.includes((await tiff([receipt])).subarray(-200, -2))).toBe(true);
  });

  test("floating-point samples are refused, not read as black", async () => {
    const strip = deflateSync(new Float32Array(64).fill(1));
    const bytes = await tiff([{ width: 8, height: 8, strip }], { 258: 32, 339: 3 });
    await expect(read(bytes)).rejects.toMatchObject({ code: "UNSUPPORTED" });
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

  test("in UTF-16 is read by its byte order mark", async () => {
    const little = Buffer.from("\ufeffGrüße aus\r\nLübeck", "utf16le");
    for (const bytes of [little, Buffer.from(little).swap16()]) {
      expect(lines(await read(bytes, { name: "a.txt" }))).toEqual(["0 Grüße", "0 aus", "1 Lübeck"]);
    }
  });

  test("is not taken for a picture that starts with the same letters", async () => {
    expect((await read(Buffer.from("BMW invoice, see %PDF-1.4"), { name: "a.txt" })).format).toBe(
      "text",
    );
  });

  test.each(["latin1", "utf16le"])("in unmarked %s is refused, not misread", async (encoding) => {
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
      const bytes = Buffer.from(FILES.find((file) => file.name === name).bytes);
      bytes.fill(0, (bytes.length * 0.15) >> 0, (bytes.length * 0.9) >> 0);
      await expect(read(bytes)).rejects.toMatchObject({
        code: expect.stringMatching(/DAMAGED|TRUNCATED/),
      });
    },
  );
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
