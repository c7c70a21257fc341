import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { argmax } from "../../src/stats/calibration.js";
import { CLASSIFIERS } from "../../src/stats/depth/classifiers.js";
import { DEPTHS } from "../../src/stats/depth/depth.js";
import { byClass } from "../../src/stats/depth/location-slope.js";
import {
  chooseSpace,
  fitClassifier,
  locationSlope,
  mahalanobisDepth,
  projectionDepth,
  spatialDepth,
} from "../../src/stats/index.js";
import { normal, seeded } from "../../src/stats/random.js";

fc.configureGlobal({ seed: 5, numRuns: 20 });
const { depths, classification } = JSON.parse(
  readFileSync("test/fixtures/reference/ddalpha.json", "utf8"),
);

// Maps whose diagonal dominates, so that they can be inverted, with rows on very different scales.
const affineMaps = fc
  .array(fc.integer({ min: -9, max: 9 }), { minLength: 12, maxLength: 12 })
  .map(
    (m) => (point) =>
      point.map(
        (own, i) =>
          100 ** i * point.reduce((sum, v, k) => sum + m[3 * i + k] * v, 28 * own + m[9 + i]),
      ),
  );

describe.each([
  ["mahalanobis", mahalanobisDepth, (value) => 1e-6 * value],
  ["spatial", spatialDepth, (value) => 1e-6 * value],
  ["projection", projectionDepth, () => 0.02],
])("%s depth", (name, depthIn, tolerance) => {
  const check = (map) => {
    const depth = depthIn(depths.sample.map(map), { directions: 5000 });
    depths[name].forEach((expected, i) => {
      expect(Math.abs(depth(map(depths.queries[i])) - expected)).toBeLessThan(tolerance(expected));
    });
  };
  test("is ddalpha's", () => check((point) => point));
  test("is affine invariant", () => fc.assert(fc.property(affineMaps, check), { numRuns: 5 }));
  test("vanishes far away", () => expect(depthIn(depths.sample)([1e6, 0, 0])).toBeLessThan(1e-4));

  test("of a flat sample is high on it and nothing off it", () => {
    const line = depthIn([0, 1, 2, 3, 4].map((t) => [t, 2 * t, 0.1]));
    expect(line([2, 4, 0.1])).toBeCloseTo(1);
    expect(line([2, 5, 0.1])).toBeCloseTo(0);
    const lone = depthIn([[1, 2]]);
    expect(lone([1, 2])).toBe(1);
    expect(lone([1, 3])).toBeCloseTo(0);
  });
});

test("bad points and misspelt names are refused", () => {
  expect(() => spatialDepth([])).toThrow(/no point/);
  expect(() => mahalanobisDepth([[1, 2], [3]])).toThrow(/1 values, not 2/);
  expect(() => mahalanobisDepth(depths.sample)([1, NaN, 0])).toThrow(/holds NaN/);
  const groups = [depths.sample, depths.queries];
  expect(() => fitClassifier(groups, { classifier: "ddalpha" })).toThrow(/"ddalpha".*dd-alpha/);
  expect(() => fitClassifier(groups, { classifier: "max-depth", depth: "tukey" })).toThrow(/tukey/);
});

describe("classifiers", () => {
  const { train, test: held, runs, lda } = classification;
  const labels = train.label.map((label) => label - 1);
  const predict = (options, map = (point) => point) => {
    const classify = fitClassifier(byClass(train.x.map(map), labels, 3), options);
    return held.x.map((point) => argmax(classify(map(point))) + 1);
  };
  const accuracy = (predicted) => predicted.filter((c, i) => c === held.label[i]).length / 300;

  test("LDA predicts as R does", () =>
    expect(predict({ classifier: "lda" })).toEqual(lda.predicted));

  test.each(runs)("$separator on $depth depth does as well as ddalpha", (run) => {
    const classifier = { maxD: "max-depth", alpha: "dd-alpha", knnlm: "depth-knn" }[run.separator];
    const predicted = predict({ classifier, depth: run.depth.toLowerCase(), outsiders: "depth" });
    if (classifier === "max-depth") expect(predicted).toEqual(run.predicted);
    expect(accuracy(predicted)).toBeGreaterThan(run.accuracy - 0.03);
  });

  test.each(CLASSIFIERS)("%s is affine invariant", (classifier) => {
    const plain = predict({ classifier });
    expect(accuracy(plain)).toBeGreaterThan(0.55);
    const same = (map) => void expect(predict({ classifier }, map)).toEqual(plain);
    fc.assert(fc.property(affineMaps, same), { numRuns: 2 });
  });

  test("a point outside every class goes to the rule for outsiders", () => {
    const groups = [
      [[-50], [0], [50]],
      [[99], [100], [101]],
    ];
    const options = { classifier: "max-depth", depth: "mahalanobis" };
    const answer = (outsiders) => argmax(fitClassifier(groups, { ...options, outsiders })([120]));
    expect(["depth", "lda", "knn", undefined].map(answer)).toEqual([0, 1, 1, 1]);
  });

  test("shares sum to 1 on tiny, repeated and empty classes", () => {
    const point = fc.tuple(fc.nat(2), fc.nat(2), fc.constant(7));
    const classes = fc.array(fc.array(point, { maxLength: 4 }), { maxLength: 4 });
    const check = (some, query, classifier, depth) => {
      const groups = [[[1, 1, 7]], ...some];
      const shares = fitClassifier(groups, { classifier, depth })(query);
      expect(shares.reduce((a, b) => a + b)).toBeCloseTo(1);
      expect(shares.filter((share, c) => share > 0 && groups[c].length === 0)).toEqual([]);
    };
    const choices = [fc.constantFrom(...CLASSIFIERS), fc.constantFrom(...DEPTHS)];
    fc.assert(fc.property(classes, point, ...choices, check), { numRuns: 200 });
  });
});

describe("the location-slope transform", () => {
  test("integrates a curve and its derivative over parts that split a step", () => {
    const point = locationSlope([0, 3, 3, 9], { levels: 2, slopes: 2 });
    expect(point).toEqual([1, 2.5, 3, 6]);
  });

  test("takes slopes when levels are all noise", () => {
    const random = seeded(3);
    const labels = Array.from({ length: 40 }, (_, i) => i % 2);
    const curves = labels.map((label) => {
      const level = 100 * normal(random);
      return [0, 1, 2, 3].map((t) => level + label * t + 0.1 * normal(random));
    });
    const data = { curves, labels, groups: [...labels.keys()], classes: 2 };
    expect(chooseSpace(data, { classifier: "lda" })).toEqual({ levels: 0, slopes: 1 });
  });
});
