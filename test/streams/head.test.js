import fc from "fast-check";
import { expect, test } from "vitest";
import { tensor } from "../../dist/nn/tensor.js";
import { argmax } from "../../dist/stats/calibration.js";
import { solvePositive } from "../../dist/stats/cholesky.js";
import { seeded } from "../../dist/stats/random.js";
import { fitHead, scoreHead } from "../../dist/streams/head.js";

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

test("a positive system is solved", () => {
  const property = fc.property(fc.integer({ min: 1, max: 23 }), fc.nat(), (size, seed) => {
    const random = seeded(seed);
    const draw = () => Array.from({ length: size }, () => random() - 0.5);
    const factors = Array.from({ length: size }, draw);
    const wanted = Array.from({ length: 1 + (seed % 9) }, draw);
    const rows = factors.map((a, i) => factors.map((b, j) => dot(a, b) + 0.1 * (i === j)));
    const targets = wanted.map((answer) => Float64Array.from(rows, (row) => dot(row, answer)));
    solvePositive(Float64Array.from(rows.flat()), targets);
    expect(targets.flatMap((target) => [...target])).toEqual(
      wanted.flat().map((value) => expect.closeTo(value, 8)),
    );
  });
  fc.assert(property, { seed: 1 });
});

test("a singular system still has an answer", () => {
  const target = Float64Array.of(2, 2);
  solvePositive(Float64Array.of(1, 1, 1, 1), [target]);
  expect(target[0] + target[1]).toBeCloseTo(2, 2);
});

// 1,500 pages are more than a head keeps as landmarks.
test.each([60, 1500])("a head learns a rare class from %i pages", async (pages) => {
  const random = seeded(pages);
  const draw = (label) => Float32Array.from({ length: 33 }, (_, i) => random() + (i % 3 === label));
  const labels = Array.from({ length: pages }, (_, i) => (i < 2 ? 2 : i % 2));
  const vectors = labels.map(draw);
  const features = async (i) => ({ vector: tensor(vectors[i]) });
  const examples = { classes: 3, labels, weights: labels.map(() => 1), features };
  const state = await fitHead(examples, "vector", 0);
  expect(state.landmarks.shape[0]).toBe(Math.min(pages, 1280));
  for (const label of [0, 1, 2, 0, 1, 2])
    expect(argmax(await scoreHead(draw(label), state))).toBe(label);
});
