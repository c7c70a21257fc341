import fc from "fast-check";
import sharp from "sharp";
import { beforeAll, describe, expect, test } from "vitest";
import { lazyPage } from "../../src/pages/lazy-page.js";
import { openScan } from "../../src/pages/scan.js";
import { argmax } from "../../src/stats/calibration.js";
import { histograms } from "../../src/streams/layout/histograms.js";
import { layout } from "../../src/streams/layout/index.js";
import { phrasesOf } from "../../src/streams/layout/phrases.js";
import { KINDS, page, pngPage, textPdf } from "../support/pages.js";

const streamWith = (settings) => layout.streams(layout.settings.parse(settings))[0];
const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));

async function extract(stream, bytes) {
  const scan = await openScan({ name: "page.txt", bytes });
  const reading = { languages: ["eng"], ocr: "lines", turn: false };
  return stream.extract(lazyPage(await scan.sheet(1), 1, reading)).finally(scan.close);
}

/** Trains on `count` pages of each kind, and gives a function from a file to its kind. */
async function trained(stream, make, count) {
  const labels = KINDS.flatMap((_, label) => Array(count).fill(label));
  const features = [];
  for (const [i, label] of labels.entries())
    features.push(await extract(stream, await make(KINDS[label], i)));
  const examples = {
    classes: KINDS.length,
    labels,
    weights: labels.map(() => 1),
    groups: [...labels.keys()],
    features: async (i) => features[i],
  };
  const state = structuredClone(await stream.fit(examples, { seed: 0, classes: KINDS }));
  return async (bytes) =>
    KINDS[argmax((await stream.score(await extract(stream, bytes), state)).logits)];
}

describe("the default", () => {
  const stream = streamWith({});
  let classify;
  beforeAll(async () => {
    classify = await trained(stream, pngPage, 3);
  });

  const background = "white";
  const changes = {
    "no change": (image) => image,
    "wider margins and a shift": (image) =>
      image.extend({ left: 220, top: 160, right: 20, background }),
    "2° of skew": (image) => image.rotate(2, { background }),
    "−2° of skew": (image) => image.rotate(-2, { background }),
  };
  test.each(Object.keys(changes))("knows each kind at another dpi, with %s", async (change) => {
    for (const kind of KINDS) {
      const changed = await changes[change](
        sharp(await pngPage(kind, 99, { dpi: 150 })),
      ).toBuffer();
      expect(await classify(changed)).toBe(kind);
      const own = await extract(stream, await pngPage(kind, 99));
      expect(
        distance((await extract(stream, changed)).histograms.data, own.histograms.data),
      ).toBeLessThan(0.45);
    }
  });

  test("reads no words, and does not apply to plain text", async () => {
    expect(stream.readsWords).toBe(false);
    expect(await extract(stream, Buffer.from("Some plain text, with no page."))).toBeNull();
  });

  test("any boxes give a finite vector", () => {
    const edge = fc.nat(20).map((n) => n / 20);
    const box = fc.tuple(edge, edge, edge, edge).map(([a, b, c, d]) => ({
      left: Math.min(a, b),
      right: Math.max(a, b),
      top: Math.min(c, d),
      bottom: Math.max(c, d),
    }));
    const check = (boxes) => {
      const vector = histograms(phrasesOf(boxes, { width: 600, height: 800 }));
      expect([0, 1]).toContain(Math.round(1e4 * Math.hypot(...vector)) / 1e4);
    };
    fc.assert(fc.property(fc.array(box), check), { seed: 5, numRuns: 300 });
  });
});

test.each([
  { function: "G", classifier: "knn" },
  { function: "K", classifier: "dd-alpha", depth: "mahalanobis" },
  { function: "F", classifier: "max-depth" },
  { function: "J", classifier: "lda" },
  { function: "L", classifier: "kernel" },
])("$function with $classifier tells kinds apart by their words' centres", async (settings) => {
  const pdf = (kind, seed) => textPdf([page(kind, seed)]);
  const classify = await trained(streamWith({ points: "words", ...settings }), pdf, 10);
  let right = 0;
  for (const kind of KINDS) {
    for (const seed of [100, 101, 102]) if ((await classify(pdf(kind, seed))) === kind) right++;
  }
  expect(right).toBeGreaterThanOrEqual(10);
});

test("a depth classifier without a curve is refused", () => {
  expect(() => streamWith({ classifier: "dd-alpha" })).toThrow(/needs a curve/);
});
