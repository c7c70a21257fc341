import { distance } from "fastest-levenshtein";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { blankPng, page, pngPage, toPng } from "../support/pages.js";
import { linesOf, recall, withPage } from "../support/reading.js";

const wordsOf = (bytes, reading) => withPage(bytes, (scan) => scan.words(), reading);

describe.each(["lines", "tesseract"])("the %s engine", (ocr) => {
  test("reads a letter in order, and says where each word stands", async () => {
    const { text, content } = page("letter", 5);
    const words = await wordsOf(await pngPage("letter", 5), { ocr });
    expect(recall(words, text)).toBeGreaterThan(0.95);
    expect(distance(linesOf(words), text)).toBeLessThan(0.01 * text.length);
    const [, x, y] = /([\d.]+) ([\d.]+) Td/.exec(content);
    expect(Math.abs(words[0].left - x / 612)).toBeLessThan(0.015);
    expect(Math.abs(words[0].bottom - (1 - y / 792))).toBeLessThan(0.015);
  });

  test("finds no words on an empty page", async () => {
    expect(await wordsOf(await blankPng({ dpi: 30 }), { ocr })).toEqual([]);
  });
});

describe("the lines engine", () => {
  test.each(["invoice", "form", "receipt"])("reads the words of a %s", async (kind) => {
    // It takes rules for what they are, and a digit that stands alone for a speck.
    const text = page(kind, 5).text.replace(/-{3,}|^\d$/gm, "");
    expect(recall(await wordsOf(await pngPage(kind, 5, { dpi: 200 })), text)).toBeGreaterThan(0.9);
  });

  test("reads a crooked, bilevel scan", async () => {
    const crooked = sharp(await pngPage("letter", 5, { dpi: 200 })).rotate(2, {
      background: "white",
    });
    const bytes = await crooked.threshold(170).png({ compressionLevel: 1 }).toBuffer();
    expect(recall(await wordsOf(bytes), page("letter", 5).text)).toBeGreaterThan(0.9);
  });

  test("reads light type on a dark bar", async () => {
    const content =
      "60 690 400 30 re f 1 g BT /Helvetica-Bold 16 Tf 70 699 Td (Delivery note) Tj ET";
    expect(linesOf(await wordsOf(await toPng({ ...page("blank"), content })))).toContain(
      "Delivery note",
    );
  });

  test("gives the same words whatever was read before", async () => {
    const receipt = await pngPage("receipt", 6);
    const first = await wordsOf(receipt);
    await wordsOf(await pngPage("invoice", 6));
    expect(await wordsOf(receipt)).toEqual(first);
  });
});
