import fc from "fast-check";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { turnBox, turnImage } from "../../dist/pages/ink/turn.js";
import { looksUpright } from "../../dist/pages/ink/upright.js";
import { KINDS, page, pngPage, textPdf, toPng } from "../support/pages.js";
import { difference, linesOf, read, withPage } from "../support/reading.js";

const rotate = (png, degrees) => sharp(png).rotate(degrees).png({ compressionLevel: 1 }).toBuffer();
const look = (bytes, reading) =>
  withPage(
    bytes,
    async (scan) => ({
      size: await scan.size(),
      grey: await scan.pixels({ width: 96, height: 128 }),
    }),
    reading,
  );

test("a box turns with the pixel that it holds", () => {
  const side = fc.integer({ min: 1, max: 150 });
  const check = (width, height, at, turn) => {
    const [left, top] = [at % width, Math.floor(at / width) % height];
    const data = new Uint8Array(width * height);
    data[top * width + left] = 1;
    const image = turnImage({ width, height, data }, turn);
    const box = turnBox({ left, top, right: left + 1, bottom: top + 1 }, turn, { width, height });
    expect(image.data.indexOf(1)).toBe(box.top * image.width + box.left);
  };
  fc.assert(fc.property(side, side, fc.nat(), fc.nat(3), check), { seed: 1 });
});

describe.each(KINDS)("a scanned %s", (kind) => {
  test("comes back upright from every turn", async () => {
    const png = await pngPage(kind, 3);
    const upright = await read(png);
    for (const degrees of [0, 90, 180, 270]) {
      const { size, grey } = await look(await rotate(png, degrees));
      expect(size).toEqual(upright.size);
      expect(difference(grey, upright.grey), `${degrees}°`).toBeLessThan(0.5);
    }
  });
});

test("its edges alone show a letter to be upright, and only when it is", async () => {
  const size = { width: 850, height: 1100 };
  const { grey } = await read(await pngPage("letter", 4), { size });
  const verdicts = [0, 1, 2, 3].map((turn) => looksUpright(turnImage(grey, turn)));
  expect(verdicts).toEqual([true, false, false, false]);
});

test("a page is left as it is when nothing on it is sure, or when turning is off", async () => {
  const drawing = await toPng({
    ...page("blank"),
    content: "3 w 90 500 200 90 re 90 90 m 500 300 l S",
  });
  const stamped = await toPng({
    ...page("blank"),
    content: `${page("form", 1).content} BT /Courier 12 Tf 0 1 -1 0 595 90 Tm (RECEIVED 2050123) Tj ET`,
  });
  const sideways = await rotate(await pngPage("letter", 3), 90);
  for (const [bytes, reading] of [[drawing], [stamped], [sideways, { turn: false }]]) {
    expect((await look(bytes, reading)).grey).toEqual((await read(bytes)).grey);
  }
});

test("a turned PDF's own words turn with it, and keep their order", async () => {
  const letter = page("letter", 1);
  const wordsOf = (sheet) => withPage(textPdf([sheet]), (scan) => scan.words());
  const plain = await wordsOf(letter);
  for (const sheet of [
    { ...letter, rotate: 90 },
    { ...letter, rotate: 180 },
    { width: 792, height: 612, content: `0 -1 1 0 0 612 cm\n${letter.content}` },
  ]) {
    const turned = await wordsOf(sheet);
    expect(linesOf(turned)).toBe(letter.text);
    for (const side of ["left", "top", "right", "bottom"]) {
      expect(turned[9][side]).toBeCloseTo(plain[9][side], 2);
    }
  }
});
