import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { resolveSettings, streamsOf } from "../../src/model/settings.js";
import { encodeHtj2k } from "../../src/pages/formats/jpeg2000/encode.js";
import { lazyPage } from "../../src/pages/lazy-page.js";
import { GLANCE } from "../../src/pages/page.js";
import { framed } from "../../src/pages/resample.js";
import { argmax } from "../../src/stats/calibration.js";
import { lowBand, nearestLevel, subBand } from "../../src/streams/wavelet/band.js";
import { look, WEIGHTS } from "../../src/streams/wavelet/pretrained.js";
import { cosine } from "../nn/made.js";
import { KINDS, pngPage } from "../support/pages.js";
import { difference, withScan } from "../support/reading.js";

const READING = { languages: ["eng"], ocr: "lines", turn: false };
const streamWith = (overrides, recipe) =>
  streamsOf(resolveSettings({ streams: ["wavelet"], ...overrides }, recipe))[0];
const withPage = (bytes, use) =>
  withScan(bytes, async (scan) => use(lazyPage(await scan.sheet(1), 1, READING)));
const toHtj2k = (bytes, options) =>
  withScan(bytes, async (scan) => encodeHtj2k(await scan.samples(1), options));

/** Trains on `count` PNGs of each kind, and gives a function from a file to its kind. */
async function trained(stream, count, dpi, context) {
  const labels = KINDS.flatMap((_, label) => Array(count).fill(label));
  const features = [];
  for (const [i, label] of labels.entries())
    features.push(await withPage(await pngPage(KINDS[label], i, { dpi }), stream.extract));
  const examples = {
    classes: KINDS.length,
    labels,
    weights: labels.map(() => 1),
    groups: [...labels.keys()],
    features: async (i) => features[i],
  };
  const state = await stream.fit(examples, { seed: 0, classes: KINDS, ...context });
  return async (bytes) =>
    KINDS[argmax((await stream.score(await withPage(bytes, stream.extract), state)).logits)];
}

describe("the band", () => {
  test.each([1, 2, 3])(
    "from pixels is the one that the codec stores at level %i",
    async (level) => {
      const png = await pngPage("invoice", 1, { dpi: 70 });
      const stored = await withPage(await toHtj2k(png, { step: 0.001 }), (page) =>
        page.band(level),
      );
      const size = { width: stored.width, height: stored.height };
      expect(difference(await withPage(png, (page) => subBand(page, size)), stored)).toBeLessThan(
        0.2,
      );
      // Plain shrinking is another picture, so the bound above does say something.
      expect(difference(await withPage(png, (page) => page.pixels(size)), stored)).toBeGreaterThan(
        1,
      );
    },
  );

  test("of a lossless file is nearly that of its pixels, unlike the one that it stores", async () => {
    const png = await pngPage("letter", 1, { dpi: 90 });
    const lossless = await toHtj2k(png);
    const stored = await withPage(lossless, (page) => page.band(3));
    const [ours, theirs] = await Promise.all(
      [png, lossless].map((bytes) => withPage(bytes, (page) => subBand(page, stored))),
    );
    expect(difference(theirs, ours)).toBeLessThan(difference(stored, ours) / 3);
  });

  test("is made up to its level from a file that has fewer", async () => {
    const png = await pngPage("form", 1, { dpi: 70 });
    const band = async (levels) =>
      withPage(await toHtj2k(png, { step: 0.001, levels }), (page) =>
        subBand(page, { width: 70, height: 96 }),
      );
    expect(difference(await band(1), await band(5))).toBeLessThan(1);
  });

  test("of an even grey of any size is that grey", () => {
    const side = fc.integer({ min: 1, max: 40 });
    const property = fc.property(
      side,
      side,
      fc.nat(255),
      fc.nat(6),
      (width, height, grey, levels) => {
        const data = new Uint8Array(width * height).fill(grey);
        const band = lowBand(framed({ width, height, data }), levels);
        expect([band.width, band.height]).toEqual(
          [width, height].map((n) => Math.ceil(n / 2 ** levels)),
        );
        expect(new Set(band.data)).toEqual(new Set([grey]));
      },
    );
    fc.assert(property, { seed: 1 });
  });

  test.each([
    [754, 1000, 3],
    [1200, 1575, 4],
    [2550, 3300, 5],
    [60, 80, 0],
  ])("for a page of %i×%i is at level %i", (width, height, level) => {
    expect(nearestLevel({ width, height }, { width: 95, height: 125 })).toBe(level);
  });
});

describe("the pretrained network", () => {
  const stream = streamWith({});
  const vectorOf = async (bytes) => (await withPage(bytes, stream.extract)).vector.data;

  test("has the weights that its extractor names", () => {
    expect(createHash("sha256").update(readFileSync(WEIGHTS.file)).digest("hex")).toBe(
      WEIGHTS.sha256,
    );
  });

  test("gives what PyTorch gave", async () => {
    const reference = JSON.parse(
      readFileSync(new URL("../fixtures/reference/wavelet.json", import.meta.url)),
    );
    const data = Uint8Array.from({ length: GLANCE.width * GLANCE.height }, (_, i) =>
      Math.floor(i / GLANCE.width) % 9 < 3 ? (i * 37) % 256 : 255,
    );
    const said = await look({ ...GLANCE, data });
    for (const name of ["pooled", "cells", "turn"])
      for (const [i, value] of reference[name].entries())
        expect(said[name][i]).toBeCloseTo(value, 2);
    expect(stream.pretrainedOn(reference.pretrainedOn)).toBe(true);
    expect(stream.pretrainedOn(WEIGHTS.sha256)).toBe(false);
  });

  test("sees the same page in any format, at any dpi and any way up", async () => {
    const png = await pngPage("letter", 1);
    const own = await vectorOf(png);
    const same = [
      await toHtj2k(png),
      await toHtj2k(png, { step: 0.05 }),
      await pngPage("letter", 1, { dpi: 200 }),
      ...(await Promise.all([90, 180, 270].map((angle) => sharp(png).rotate(angle).toBuffer()))),
    ];
    const distance = async (bytes) => 1 - cosine(await vectorOf(bytes), own);
    const other = await distance(await pngPage("invoice", 1));
    for (const bytes of same) expect(await distance(bytes)).toBeLessThan(other / 10);
  });

  test("learns from three PNGs a class, and then tells HTJ2K pages", async () => {
    const guess = await trained(stream, 3, 75);
    for (const kind of KINDS)
      expect(await guess(await toHtj2k(await pngPage(kind, 100)))).toBe(kind);
  });

  test("refuses settings that it would ignore", () => {
    expect(() => streamWith({ "wavelet.resolution": 2 })).toThrow(/resolution: needs --recipe/);
  });
});

describe("the published network", () => {
  test.each([
    [1, 95, 125],
    [2, 189, 250],
    [3, 377, 500],
  ])("at resolution %i takes a band of %i×%i", async (resolution, width, height) => {
    const stream = streamWith({ "wavelet.resolution": resolution }, "dwt-compcnn");
    const { band } = await withPage(await pngPage("receipt", 1, { dpi: 50 }), stream.extract);
    expect(band.shape).toEqual([1, height, width]);
  });

  test("starts from an earlier model's convolutions", async () => {
    const still = { "wavelet.page": [256, 384], "wavelet.epochs": 1, "wavelet.rate": 1e-9 };
    const stream = streamWith(still, "dwt-compcnn");
    const features = await withPage(await pngPage("form", 1, { dpi: 32 }), stream.extract);
    const examples = { labels: [0, 1], weights: [1, 1], features: async () => features };
    const start = await stream.fit({ ...examples, classes: 2 }, { seed: 0 });
    const state = await stream.fit({ ...examples, classes: 3 }, { seed: 1, start });
    expect(cosine(state["conv3.weight"].data, start["conv3.weight"].data)).toBeCloseTo(1);
    expect(state["output.bias"].shape).toEqual([3]);
  });

  test("has the paper's layers, and learns", async () => {
    const small = { "wavelet.page": [256, 384], "wavelet.epochs": 30, "wavelet.batch": 4 };
    let run;
    const record = (made) => (run = made);
    const guess = await trained(streamWith(small, "dwt-compcnn"), 4, 32, { record });
    const convolutions = [1, 16, 32, 64, 128].map((n, i) => (9 * n + 1) * (16 << i));
    const dense = (256 * 3 * 2 + 1) * 512 + 513 * KINDS.length;
    expect(run.parameters.total).toBe(convolutions.reduce((a, b) => a + b) + dense);
    expect(run.curve.at(-1).loss).toBeLessThan(run.curve[0].loss / 2);
    for (const kind of ["letter", "receipt"]) {
      const png = await pngPage(kind, 100, { dpi: 32 });
      expect([await guess(png), await guess(await toHtj2k(png, { step: 0.01 }))]).toEqual([
        kind,
        kind,
      ]);
    }
  });
});

test.each(["default", "dwt-compcnn"])(
  "plain text has no band, in the recipe %s",
  async (recipe) => {
    const text = Buffer.from("Dear Sir");
    const extract = async (scan) =>
      streamWith({}, recipe).extract(lazyPage(await scan.sheet(1), 1, READING));
    expect(await withScan(text, extract, { name: "a.txt" })).toBeNull();
  },
);
