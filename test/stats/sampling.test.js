import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { dealFolds, NO_FOLD } from "../../dist/stats/folds.js";
import { spreadOf } from "../../dist/stats/metrics.js";
import { mix, normal, seeded, shuffled } from "../../dist/stats/random.js";

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 200 });
const draws = (count, draw) => Array.from({ length: count }, draw);

describe("random", () => {
  test("a seed gives one sequence in [0, 1), and its neighbour another", () =>
    holds(fc.integer(), (seed) => {
      const values = draws(4, seeded(seed));
      expect(draws(4, seeded(seed))).toEqual(values);
      expect(draws(4, seeded(seed + 1)).filter((value) => values.includes(value))).toEqual([]);
      expect(values.every((value) => value >= 0 && value < 1)).toBe(true);
    }));

  // Saved models hold buckets and folded vectors that were made with it.
  test("mix is MurmurHash3's finaliser", () => {
    expect([0, 1, 0xffffffff].map(mix)).toEqual([0, 0x514e28b7, 0x81f16f39]);
  });

  test("normal draws have mean 0 and deviation 1", () => {
    const random = seeded(3);
    const { mean, deviation } = spreadOf(draws(20_000, () => normal(random)));
    expect(Math.abs(mean)).toBeLessThan(0.02);
    expect(Math.abs(deviation - 1)).toBeLessThan(0.02);
  });

  test("every order is as likely as any other, and the input is left alone", () => {
    const [random, items, counts] = [seeded(4), Object.freeze(["a", "b", "c"]), {}];
    for (const order of draws(12_000, () => shuffled(items, random).join("")))
      counts[order] = (counts[order] ?? 0) + 1;
    expect(Object.keys(counts).sort()).toEqual(["abc", "acb", "bac", "bca", "cab", "cba"]);
    for (const count of Object.values(counts)) expect(Math.abs(count - 2000)).toBeLessThan(130);
  });
});

describe("folds", () => {
  const count = fc.integer({ min: 2, max: 6 });
  const items = fc.array(fc.record({ label: fc.nat(3), group: fc.nat(7) }), { maxLength: 16 });
  const deal = (all, folds, seed) =>
    dealFolds(
      all.map(({ label }) => label),
      all.map(({ group }) => group),
      folds,
      seeded(seed),
    );

  test("a group stays whole, even one with several labels", () =>
    holds(items, count, fc.nat(), (all, folds, seed) => {
      const dealt = deal(all, folds, seed);
      const ofGroup = new Map(all.map(({ group }, i) => [group, dealt[i]]));
      expect(dealt).toEqual(all.map(({ group }) => ofGroup.get(group)));
      expect(dealt.every((fold) => fold === NO_FOLD || (fold >= 0 && fold < folds))).toBe(true);
    }));

  test("holding a fold out never takes all of a class", () =>
    holds(items, count, fc.nat(), (all, folds, seed) => {
      const dealt = deal(all, folds, seed);
      return all.every(
        ({ label }, i) =>
          dealt[i] === NO_FOLD ||
          all.some((other, j) => other.label === label && dealt[j] !== dealt[i]),
      );
    }));

  test("each class, and the whole, is spread evenly", () =>
    holds(
      fc.array(fc.integer({ min: 2, max: 15 }), { minLength: 1, maxLength: 5 }),
      count,
      (sizes, folds) => {
        const labels = sizes.flatMap((size, label) => Array(size).fill(label));
        const dealt = dealFolds(labels, [...labels.keys()], folds, seeded(0));
        for (const only of [...sizes.keys(), null]) {
          const own = dealt.filter((_, i) => only === null || labels[i] === only);
          const { min, max } = spreadOf(
            draws(folds, (_, fold) => own.filter((each) => each === fold).length),
          );
          expect(max - min).toBeLessThanOrEqual(1);
        }
        expect(dealt).not.toContain(NO_FOLD);
      },
    ));
});
