import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  auroc,
  contrast,
  coverageCurve,
  measure,
  mistakesOf,
  quantile,
  reliability,
  signTest,
  spreadOf,
  sum,
  wilson,
} from "../../dist/stats/metrics.js";

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 60 });
const name = fc.constantFrom("a", "b", "__proto__", "constructor", "7");
const outcomes = fc.array(
  fc.record({
    truth: name,
    guess: fc.option(name),
    confidence: fc.integer({ min: 0, max: 20 }).map((n) => n / 20),
    accepted: fc.boolean(),
  }),
  { minLength: 1, maxLength: 40 },
);
const answer = (truth, guess, confidence = 1, accepted = true) => ({
  truth,
  guess,
  confidence,
  accepted,
});

describe("measure", () => {
  test("agrees with a case worked by hand", () => {
    const metrics = measure([
      answer("a", "a", 0.95),
      answer("a", "a", 0.95),
      answer("a", "b", 0.95),
      answer("b", "b", 0.55, false),
      answer("b", "c", 0.55, false),
      answer("b", null, 0, false),
    ]);
    expect(metrics).toMatchObject({ accuracy: 0.5, coverage: 0.5, acceptedAccuracy: 2 / 3 });
    expect(metrics.perClass).toEqual({
      a: { precision: 1, recall: 2 / 3, f1: 0.8, support: 3 },
      b: { precision: 0.5, recall: 1 / 3, f1: 0.4, support: 3 },
      c: { precision: 0, recall: 0, f1: 0, support: 0 },
    });
    expect(metrics.macroF1).toBeCloseTo(0.4);
    expect(metrics.calibrationError).toBeCloseTo((3 * (0.95 - 2 / 3) + 2 * 0.05) / 6);
    expect(metrics.confusion.b).toEqual({ a: 0, b: 1, c: 1 });
  });

  test("has no accepted accuracy when nothing is accepted, and no NaN when there is nothing", () => {
    expect(measure([answer("a", "a", 0.1, false)]).acceptedAccuracy).toBeNull();
    expect(measure([])).toMatchObject({ accuracy: 0, macroF1: 0, calibrationError: 0 });
  });

  test("accounts for every document, whatever its class is called", () =>
    holds(outcomes, (all) => {
      const metrics = measure(all);
      const classes = Object.values(metrics.perClass);
      const right = sum(classes.map(({ recall, support }) => recall * support));
      const wrong = sum(mistakesOf(metrics).map(({ count }) => count));
      expect(sum(classes.map(({ support }) => support))).toBe(all.length);
      expect(right).toBeCloseTo(metrics.accuracy * all.length);
      expect(right + wrong).toBeCloseTo(all.filter(({ guess }) => guess !== null).length);
      expect(sum(reliability(all).map(({ count }) => count))).toBe(all.length);
    }));
});

test("each point of the coverage curve is what its threshold would give", () =>
  holds(outcomes, (all) => {
    const curve = coverageCurve(all);
    expect(curve).toHaveLength(new Set(all.map(({ confidence }) => confidence)).size);
    for (const { threshold, coverage, accuracy } of curve) {
      const at = measure(all.map((each) => ({ ...each, accepted: each.confidence >= threshold })));
      expect([at.coverage, at.acceptedAccuracy]).toEqual([coverage, accuracy]);
    }
  }));

test("Wilson's interval matches Newcombe's (1998) examples, and holds its estimate", () => {
  const rounded = (hits, count) => wilson(hits / count, count).map((end) => end.toFixed(4));
  expect(rounded(81, 263)).toEqual(["0.2553", "0.3662"]);
  expect(rounded(0, 20)).toEqual(["0.0000", "0.1611"]);
  expect(wilson(0, 0)).toEqual([0, 1]);
  holds(fc.nat(500), fc.nat(500), (hits, misses) => {
    fc.pre(hits + misses > 0);
    const share = hits / (hits + misses);
    const [low, high] = wilson(share, hits + misses);
    return low >= 0 && low <= share && share <= high && high <= 1;
  });
});

test("the sign test is exact, and does not underflow on large counts", () => {
  expect(signTest(0, 0)).toBe(1);
  expect(signTest(9, 1)).toBeCloseTo(22 / 1024, 12);
  // By the normal approximation, z = 99.5 / 50.
  expect(signTest(4900, 5100)).toBeCloseTo(0.0466, 3);
});

test("a contrast is the difference in accuracy, and is symmetric", () =>
  holds(outcomes, (ours) => {
    const theirs = ours.map((each, i) => ({ ...each, guess: ours.at(i - 1).truth }));
    const { gain, wins, losses, p } = contrast(ours, theirs);
    expect(gain).toBeCloseTo(measure(ours).accuracy - measure(theirs).accuracy);
    expect(contrast(theirs, ours)).toMatchObject({ wins: losses, losses: wins, p });
  }));

test("quantiles interpolate between numbers in their numeric order", () => {
  expect([0, 0.25, 0.5, 1].map((share) => quantile([10, 9, 2, 1], share))).toEqual([
    1, 1.75, 5.5, 10,
  ]);
  expect(spreadOf([1, 3, 8])).toEqual({
    median: 3,
    mean: 4,
    deviation: Math.sqrt(13),
    min: 1,
    max: 8,
  });
  expect(spreadOf([5]).deviation).toBe(0);
});

test("AUROC is the share of pairs in the right order, ties counting half", () => {
  const scores = fc.array(fc.integer({ min: -5, max: 12 }), { minLength: 1, maxLength: 20 });
  holds(scores, scores, (positives, negatives) => {
    const pairs = positives.flatMap((p) => negatives.map((n) => (1 + Math.sign(p - n)) / 2));
    expect(auroc(positives, negatives)).toBeCloseTo(sum(pairs) / pairs.length);
  });
});
