import fc from "fast-check";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { isBlank, showsPrint } from "../../dist/pages/ink/blank.js";
import { findInk } from "../../dist/pages/ink/ink.js";
import { findMarks } from "../../dist/pages/ink/marks.js";
import { findRuns } from "../../dist/pages/ink/runs.js";
import { GLANCE } from "../../dist/pages/page.js";
import { framed, resample } from "../../dist/pages/resample.js";
import { seeded } from "../../dist/stats/random.js";
import { page, pngPage, textPdf, toPng } from "../support/pages.js";
import { read, withPage } from "../support/reading.js";

test("marks are the patches that a flood fill finds", () => {
  const [width, height] = [14, 12];
  const flooded = (inked) => {
    const left = new Set([...inked.keys()].filter((at) => inked[at]));
    const fill = (x, y) =>
      x >= 0 && x < width && left.delete(y * width + x)
        ? [-1, 0, 1]
            .flatMap((dy) => [-1, 0, 1].map((dx) => fill(x + dx, y + dy)))
            .reduce((a, b) => a + b, 1)
        : 0;
    const areas = [];
    for (const at of left) areas.push(fill(at % width, Math.floor(at / width)));
    return areas;
  };
  const check = (seed, density) => {
    const random = seeded(seed);
    const inked = Array.from({ length: width * height }, () => random() < density / 100);
    const data = Uint8Array.from(inked, (ink) => (ink ? 0 : 255));
    const marks = findMarks(findRuns({ width, height, data }));
    expect(marks.map(({ area }) => area)).toEqual(flooded(inked));
  };
  fc.assert(fc.property(fc.nat(), fc.integer({ min: 20, max: 60 }), check), { seed: 1 });
});

describe("word boxes", () => {
  const holds = (word, box) =>
    Math.abs(word.left - box.left) < 0.012 &&
    Math.abs(word.right - box.right) < 0.012 &&
    word.top < (box.top + box.bottom) / 2 &&
    word.bottom > (box.top + box.bottom) / 2;
  async function agreement(kind, picture) {
    const { words } = await read(textPdf([page(kind, 1)]));
    const boxes = await withPage(picture, (scan) => scan.boxes());
    const found = words.filter((word) => boxes.some((box) => holds(word, box)));
    return (2 * found.length) / (words.length + boxes.length);
  }

  test.each(["letter", "invoice", "form"])("of a scanned %s stand on its words", async (kind) => {
    expect(await agreement(kind, await pngPage(kind, 1))).toBeGreaterThan(0.85);
  });

  test("are found under uneven light", async () => {
    const { grey } = await read(await pngPage("letter", 1), { size: { width: 850, height: 1100 } });
    const data = grey.data.map((value, i) => value * (0.45 + (0.5 * (i % 850)) / 850));
    const raw = { width: 850, height: 1100, channels: 1 };
    expect(await agreement("letter", await sharp(data, { raw }).png().toBuffer())).toBeGreaterThan(
      0.85,
    );
  });
});

describe("blank pages", () => {
  const sheet = (content) => toPng({ ...page("blank"), content });
  const blank = async (content) => withPage(await sheet(content), (scan) => scan.blank());
  const dust = (count, seed = 1) => {
    const random = seeded(seed);
    const speck = () =>
      `${612 * random()} ${792 * random()} ${1.5 * random()} ${1.5 * random()} re f`;
    return Array.from({ length: count }, speck).join("\n");
  };
  const holes = "1 J 17 w 34 280 m 34 280 l 34 510 m 34 510 l S";
  const shadow = "0.15 g 0 0 9 792 re 0 784 612 8 re f";
  const showThrough = `-1 0 0 1 612 0 cm 0.88 g ${page("letter", 1).content}`;

  test.each([
    ["white paper", ""],
    ["grey paper", "0.7 g 0 0 612 792 re f"],
    ["dust", dust(150)],
    ["punch holes", holes],
    ["a scanner's shadow", shadow],
    ["a streak from a dirty glass", "300 0 0.8 792 re f"],
    ["print that shows through from the back", showThrough],
    ["all of these", `${dust(80)} ${holes} ${shadow} 300 0 0.8 792 re f ${showThrough}`],
  ])("%s is blank", async (_, content) => {
    expect(await blank(content)).toBe(true);
  });

  test.each([
    ["one word", "BT /Helvetica 11 Tf 280 400 Td (Approved) Tj ET"],
    ["a line in the margin", "BT /Helvetica 9 Tf 60 30 Td (Continued from page 1) Tj ET"],
    ["a sideways label", "BT /Helvetica 11 Tf 0 1 -1 0 570 300 Tm (Accounts 1998) Tj ET"],
    ["a signature", "200 300 m 230 380 250 250 280 330 c 300 370 330 280 380 320 c S"],
    ["faint print", `0.65 g ${page("letter", 1).content}`],
    ["a photograph", "0.3 g 100 300 400 300 re f"],
  ])("a page with %s is not", async (_, content) => {
    expect(await blank(content)).toBe(false);
  });

  test("a glance settles pages that are full of print", async () => {
    for (const kind of ["form", "letter", "receipt"]) {
      expect(showsPrint(await withPage(await pngPage(kind, 2), (scan) => scan.glance()))).toBe(
        true,
      );
    }
  });

  test("a glance never sees print on a page that its ink shows to be blank", () => {
    const [width, height] = [612, 792];
    let blanks = 0;
    const check = (seed, specks, side, grain) => {
      const random = seeded(seed);
      const data = new Uint8Array(width * height);
      for (let i = 0; i < data.length; i++) data[i] = 255 - grain * random();
      for (let i = 0; i < specks; i++) {
        const at = Math.floor(random() * data.length);
        for (let y = 0; y < side; y++) data.fill(0, at + y * width, at + y * width + side);
      }
      if (!isBlank(findInk({ width, height, data }))) return;
      blanks++;
      expect(showsPrint(resample(framed({ width, height, data }), GLANCE))).toBe(false);
    };
    const [specks, side, grain] = [fc.nat(400), fc.integer({ min: 1, max: 3 }), fc.nat(40)];
    fc.assert(fc.property(fc.nat(), specks, side, grain, check), { seed: 1, numRuns: 20 });
    expect(blanks).toBeGreaterThan(10);
  });
});
