import { describe, expect, test } from "vitest";
import { blankPng, lockedPdf, page, pngPage, scanPage, textPdf } from "../support/pages.js";
import { linesOf, read, recall, withPage, withScan } from "../support/reading.js";

const letter = page("letter", 1, { language: "deu" });
const picture = await pngPage("letter", 1, { dpi: 50 });
const scanWith = (over) => scanPage(picture, { dpi: 50, over });
const STAMP = "BT /Courier 9 Tf 400 20 Td (RECEIVED 12 MAY ABC0001234) Tj ET";

describe("text layer", () => {
  test("gives each word, line by line, where it stands", async () => {
    const { words } = await read(textPdf([letter]));
    expect(linesOf(words)).toBe(letter.text);
    const [, x, y] = /([\d.]+) ([\d.]+) Td/.exec(letter.content);
    expect(words[0].left).toBeCloseTo(x / 612, 2);
    expect(words[0].bottom).toBeCloseTo(1 - y / 792, 1);
  });

  test("of a rotated page has boxes on the page as displayed", async () => {
    const [plain] = (await read(textPdf([letter]))).words;
    const sideways = {
      width: 792,
      height: 612,
      rotate: 90,
      content: `0 1 -1 0 792 0 cm\n${letter.content}`,
    };
    const { size, words } = await read(textPdf([sideways]));
    expect(size).toEqual({ width: 2550, height: 3300 });
    expect(linesOf(words)).toBe(letter.text);
    for (const side of ["left", "top", "right", "bottom"])
      expect(words[0][side]).toBeCloseTo(plain[side], 2);
  });

  test("counts when it lies unseen over a scan, or is all there is on a page", async () => {
    const hidden = await read(textPdf([await scanWith(`3 Tr ${letter.content}`)]));
    expect(linesOf(hidden.words)).toBe(letter.text);
    expect((await read(textPdf([{ ...letter, content: STAMP }]))).words).toHaveLength(4);
  });

  test("does not count when it is a stamp on a scan, or garbage", async () => {
    expect((await read(textPdf([await scanWith(STAMP)]))).words).toBeNull();
    for (const symbols of ["!#$%&*+", "\x01\x03\x04\x05\x06"]) {
      const scramble = (text) =>
        text.replace(/\p{L}/gu, (c) => symbols[c.charCodeAt(0) % symbols.length]);
      const content = letter.content.replace(/\(.*\)/g, scramble);
      expect((await read(textPdf([{ ...letter, content }]))).words).toBeNull();
    }
  });
});

test("OCR reads a scan whose text layer is a stamp or garbage", async () => {
  const { text, content } = page("letter", 2);
  const scan = await pngPage("letter", 2);
  const garbage = content.replace(/\(.*\)/g, (line) => line.replace(/\w/g, "#"));
  for (const over of [STAMP, `3 Tr ${garbage}`]) {
    await withPage(textPdf([await scanPage(scan, { over })]), async (scanned) => {
      expect(await scanned.hasText()).toBe(false);
      expect(recall(await scanned.words(), text)).toBeGreaterThan(0.9);
    });
  }
});

describe("a page that comes out white", () => {
  test("is white when it is empty, or a scan of nothing", async () => {
    for (const empty of [page("blank"), await scanPage(await blankPng({ dpi: 30 }), { dpi: 30 })]) {
      expect(Math.min(...(await read(textPdf([empty]))).grey.data)).toBe(255);
    }
  });

  test("is an error when its picture or its content cannot be decoded", async () => {
    const scan = await scanWith("");
    const { entries, data } = scan.image;
    const zeroed = { entries, data: Buffer.alloc(data.length) };
    const garbled = textPdf([letter]);
    const start = garbled.indexOf("stream\n") + 9;
    for (const bytes of [
      textPdf([{ ...scan, image: zeroed }]),
      textPdf([{ ...(await scanWith(STAMP)), image: zeroed }]),
      textPdf([{ ...scan, image: { ...zeroed, entries: entries.replace("DCT", "Flate") } }]),
      textPdf([{ ...scan, image: undefined }]),
      garbled.fill(0, start, start + 50),
    ]) {
      await expect(read(bytes)).rejects.toMatchObject({ code: "DAMAGED" });
    }
  });
});

test("a scan with a hole in its data is damaged, never blank", async () => {
  const scan = await scanPage(await pngPage("letter", 1));
  const start = scan.image.data.indexOf("\xff\xda", 0, "latin1") + 100;
  for (const fill of [0, 255]) {
    const data = Buffer.from(scan.image.data).fill(fill, start, scan.image.data.length - 4096);
    for (const bytes of [data, textPdf([{ ...scan, image: { ...scan.image, data } }])]) {
      await expect(withPage(bytes, (holed) => holed.blank())).rejects.toMatchObject({
        code: "DAMAGED",
      });
    }
  }
  const empty = await scanPage(await blankPng({ dpi: 150 }), { over: "0.9 g 0 0 300 300 re f" });
  const { data } = empty.image;
  const padded = Buffer.concat([data.subarray(0, -2), Buffer.alloc(5e4), data.subarray(-2)]);
  for (const bytes of [textPdf([empty]), data, padded]) {
    expect(await withPage(bytes, (paper) => paper.blank())).toBe(true);
  }
});

test("what a server or mail program adds around a PDF does no harm", async () => {
  const parts = [
    "Content-Type: application/pdf\n\n",
    textPdf([letter]),
    "<p>an object</p>",
    "\0".repeat(1e5),
  ];
  const { words } = await read(Buffer.concat(parts.map((part) => Buffer.from(part))));
  expect(linesOf(words)).toBe(letter.text);
});

describe("passwords and parts", () => {
  const pages = [letter, page("invoice"), page("form")];
  const facts = ({ encrypted, pageCount }) => ({ encrypted, pageCount });

  test("a locked file opens with its password alone", async () => {
    const locked = await lockedPdf(textPdf(pages), "gehéim");
    await expect(read(locked)).rejects.toMatchObject({
      code: "ENCRYPTED",
      message: "scan.bin needs a password; pass --password",
    });
    await expect(read(locked, { password: "wrong" })).rejects.toThrow(/that password/);
    expect(linesOf((await read(locked, { password: "gehéim" })).words)).toBe(letter.text);
  });

  test("a password meant for other files does no harm", async () => {
    const restricted = await lockedPdf(textPdf(pages), "");
    expect(await withScan(restricted, facts, { password: "other" })).toEqual({
      encrypted: true,
      pageCount: 3,
    });
  });

  test("a part holds its own pictures as they were, and no others", async () => {
    const scans = [await scanWith(""), await scanPage(await pngPage("form", 1, { dpi: 50 }))];
    const part = await withScan(textPdf(scans), (scan) => scan.cut([2]));
    expect(scans.map(({ image }) => part.includes(image.data))).toEqual([false, true]);
    expect(await withScan(part, facts)).toEqual({ encrypted: false, pageCount: 1 });
  });

  test("a part of a locked file stays locked unless asked", async () => {
    const scan = await scanWith("");
    const options = { password: "gehéim" };
    const locked = await lockedPdf(textPdf([letter, scan]), options.password);
    const part = await withScan(locked, (whole) => whole.cut([2]), options);
    expect(part.includes(scan.image.data.subarray(0, 100))).toBe(false);
    await expect(read(part)).rejects.toMatchObject({ code: "ENCRYPTED" });
    expect(await read(part, options)).toEqual(await read(locked, { ...options, page: 2 }));
    const open = await withScan(locked, (whole) => whole.cut([2], { decrypt: true }), options);
    expect(await withScan(open, facts)).toEqual({ encrypted: false, pageCount: 1 });
  });
});

test("sheets stay right when read in turn, in a file too large to keep in memory", async () => {
  const scan = await scanPage(picture, { dpi: 300 });
  const heavy = {
    ...scan,
    image: { ...scan.image, data: Buffer.concat([scan.image.data, Buffer.alloc(6e6)]) },
  };
  const expected = await read(textPdf([letter]));
  await withScan(textPdf([letter, heavy, heavy, heavy, heavy]), async (whole) => {
    const first = await whole.sheet(1);
    for (const number of [2, 3, 4, 5])
      await (await whole.sheet(number)).render({ width: 9, height: 9 });
    expect(await first.text()).toEqual(expected.words);
    expect(await first.render({ width: 96, height: 128 })).toEqual(expected.grey);
  });
});
