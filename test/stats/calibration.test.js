import fc from "fast-check";
import { expect, test } from "vitest";
import { argmax, blend, fitBlend, softmax } from "../../dist/stats/calibration.js";
import { sum } from "../../dist/stats/metrics.js";
import { normal, seeded } from "../../dist/stats/random.js";

const vague = (count) => ({ mean: Array(count).fill(1), precision: Array(count).fill(0.01) });

/** Cases whose labels are drawn from `softmax(blend(terms, coefficients))`. */
function drawn(coefficients, count, seed = 1) {
  const random = seeded(seed);
  return Array.from({ length: count }, () => {
    const terms = coefficients.map(() => Array.from({ length: 4 }, () => normal(random)));
    let left = random();
    const label = softmax(blend(terms, coefficients)).findIndex((p) => {
      left -= p;
      return left < 1e-12;
    });
    return { terms, label, weight: 1 };
  });
}

test("softmax sums to 1 and keeps the best, at any scale and offset", () => {
  const logits = fc.array(fc.integer({ min: -1e6, max: 1e6 }), { minLength: 1, maxLength: 8 });
  const property = fc.property(logits, (values) => {
    const chances = softmax(values);
    expect(sum(chances)).toBeCloseTo(1, 12);
    expect(argmax(chances)).toBe(values.indexOf(Math.max(...values)));
    expect(softmax(values.map((value) => value + 5000))).toEqual(chances);
  });
  fc.assert(property, { seed: 1 });
});

test("finds the coefficients that made the labels, and gives a harmful term none", () => {
  const [strong, weak, harmful] = fitBlend(drawn([2.5, 0.5, -1], 3000), vague(3));
  expect(strong).toBeGreaterThan(1.8);
  expect(strong).toBeLessThan(2.6);
  expect(strong / weak).toBeCloseTo(5, -0.3);
  expect(harmful).toBe(0);
  expect(fitBlend(drawn([3], 3000), vague(1))[0]).toBeCloseTo(3, 0.5);
});

test("a few cases that are all right give no certainty, and more of them give more", () => {
  const sureness = (count) => {
    const cases = Array(count).fill({ terms: [[1, 0]], label: 0, weight: 1 });
    return softmax([fitBlend(cases, vague(1))[0], 0])[0];
  };
  expect(sureness(4)).toBeLessThan(0.99);
  expect(sureness(400)).toBeGreaterThan(0.999);
});

test("a weight counts as that many copies, and with no cases the prior stands", () => {
  const cases = drawn([1, 2], 40);
  const weighted = fitBlend(
    cases.map((each) => ({ ...each, weight: 2 })),
    vague(2),
  );
  fitBlend([...cases, ...cases], vague(2)).forEach((value, t) => {
    expect(weighted[t]).toBeCloseTo(value, 6);
  });
  expect(fitBlend([], { mean: [0.25, 0], precision: [1, 1] })).toEqual([0.25, 0]);
});

test("terms that repeat or say nothing leave the coefficients finite and not negative", () => {
  const property = fc.property(
    fc.nat(1000),
    fc.integer({ min: 1, max: 12 }),
    fc.constantFrom(1e-3, 1, 300),
    (seed, count, scale) => {
      const cases = drawn([2], count, seed).map(({ terms: [term], ...rest }) => {
        const scaled = term.map((value) => value * scale);
        return { ...rest, terms: [scaled, scaled, [7, 7, 7, 7]] };
      });
      return fitBlend(cases, vague(3)).every((value) => Number.isFinite(value) && value >= 0);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 60 });
});
