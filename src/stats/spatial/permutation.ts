import { checkRows, refuse } from "../checks.js";
import { seeded, shuffled } from "../random.js";

/** One pattern's summary function. */
export interface Replicate {
  curve: ArrayLike<number>;
  /** Its weight in its group's mean: 1 as in spatstat, or its number of points as in the paper. */
  weight?: number;
}

export interface PermutationOptions {
  /** The radius of the curves' last value. */
  max: number;
  /** By default 999. */
  permutations?: number;
  seed?: number;
}

export interface PermutationTest {
  T: number;
  /** The chance of so large a T if the groups did not differ; at least 1 / (permutations + 1). */
  p: number;
}

/** A group's mean curve, and that mean's variance. */
function moments(group: Replicate[]) {
  const length = group[0]!.curve.length;
  const mean = new Float64Array(length);
  const variance = new Float64Array(length);
  const total = group.reduce((sum, { weight = 1 }) => sum + weight, 0);
  for (const { curve, weight = 1 } of group) {
    const share = total > 0 ? weight / total : 1 / group.length;
    for (let k = 0; k < length; k++) mean[k]! += share * curve[k]!;
  }
  const scale = 1 / (group.length * (group.length - 1));
  for (const { curve } of group) {
    for (let k = 0; k < length; k++) variance[k]! += scale * (curve[k]! - mean[k]!) ** 2;
  }
  return { mean, variance };
}

/**
 * Tests whether groups of patterns share one summary function, given at equal steps from 0 to `max`
 * (Hahn, 2012). T sums, over pairs of groups, the integral of Welch's t². As in spatstat, it is
 * taken by trapezoids, and passes over radii at which both groups have one and the same value.
 * Where each has a single value of its own, t² is large but finite.
 */
export function permutationTest(
  groups: Replicate[][],
  { max, permutations = 999, seed = 0 }: PermutationOptions,
): PermutationTest {
  if (groups.length < 2 || groups.some((group) => group.length < 2))
    refuse("the test needs two groups of two patterns or more");
  if (!(max > 0 && Number.isInteger(permutations) && permutations > 0))
    refuse(
      `the test needs a positive max and count of permutations, not ${max} and ${permutations}`,
    );
  const all = groups.flat();
  checkRows(
    "curve",
    all.map(({ curve }) => curve),
    2,
  );
  const { mean, variance } = moments(all);
  const rounding = mean.map((value) => 1e-24 * value ** 2);
  const floor = variance.map((value, k) => 1e-6 * value + rounding[k]!);
  const step = max / (mean.length - 1);

  const statistic = (order: Replicate[]) => {
    let start = 0;
    const parts = groups.map(({ length }) => {
      start += length;
      return moments(order.slice(start - length, start));
    });
    let T = 0;
    parts.forEach((a, i) => {
      for (const b of parts.slice(0, i)) {
        let lastK = -1;
        let last = 0;
        for (let k = 0; k < floor.length; k++) {
          const gap = (a.mean[k]! - b.mean[k]!) ** 2;
          const spread = a.variance[k]! + b.variance[k]!;
          if (gap + spread <= rounding[k]!) continue;
          const welch = gap / Math.max(spread, floor[k]!);
          if (lastK >= 0) T += ((last + welch) / 2) * (k - lastK) * step;
          lastK = k;
          last = welch;
        }
      }
    });
    return T;
  };

  const T = statistic(all);
  const random = seeded(seed);
  let asLarge = 1;
  // A permutation that only reorders each group gives T again, but for rounding.
  for (let i = 0; i < permutations; i++) {
    if (statistic(shuffled(all, random)) >= T * (1 - 1e-9)) asLarge++;
  }
  return { T, p: asLarge / (permutations + 1) };
}
