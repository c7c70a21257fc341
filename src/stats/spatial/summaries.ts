// Summary functions of a point pattern, by the estimators in Baddeley, Rubak and Turner, "Spatial
// Point Patterns" (2015), chapters 7 and 8. Each gives `steps + 1` finite values, the first at r = 0.
// Repeated points are neighbours at distance 0. As in spatstat, G and F round distances up to the
// next radius, so their edge corrections move a little with the step.
import { checkChoice } from "../checks.js";
import { cellCentres, forEachPair, forEachRowOfGaps, nearestDistances } from "./neighbours.js";
import { checked, type Pattern, type Radii } from "./pattern.js";

const DISTANCE_CORRECTIONS = ["none", "reduced-sample", "kaplan-meier"] as const;
const PAIR_CORRECTIONS = ["none", "border", "isotropic", "translation"] as const;
/** How G, F and J allow for a neighbour that may lie beyond the window's edge. */
export type DistanceCorrection = (typeof DISTANCE_CORRECTIONS)[number];
/** How K and L do. */
export type PairCorrection = (typeof PAIR_CORRECTIONS)[number];

export const SUMMARIES = ["K", "L", "G", "F", "J"] as const;
export type Summary = (typeof SUMMARIES)[number];

/** A pair that the window all but hides would otherwise weigh without bound. */
const MAX_WEIGHT = 100;
/** F is measured from about this many places, spread evenly over the window. */
const PROBES = 250 * 250;

function edgeDistance(x: number, y: number, { width, height }: Pattern): number {
  return Math.min(x, width - x, y, height - y);
}

/** The first radius that reaches `distance`, or `steps + 1` if none does. */
function binOf(distance: number, max: number, steps: number): number {
  return distance > max ? steps + 1 : Math.ceil((distance * steps) / max) | 0;
}

/** Counts distances, each of which is only known if it is less than the distance to the edge. */
function censoredTally(radii: Radii, correction: DistanceCorrection) {
  checkChoice("correction", correction, DISTANCE_CORRECTIONS);
  const seen = new Float64Array(radii.steps + 2);
  const unseen = new Float64Array(radii.steps + 2);
  const seenEdges = new Float64Array(radii.steps + 2);
  let total = 0;
  return {
    /** No case is further from the edge than its own entry in `edges`, or than `limit`. */
    add(distances: Float64Array, edges: Float64Array, limit = Infinity) {
      const { max, steps } = radii;
      const censored = correction !== "none";
      total += distances.length;
      for (let i = 0; i < distances.length; i++) {
        const edge = Math.min(edges[i]!, limit);
        if (censored && distances[i]! > edge) unseen[binOf(edge, max, steps)]!++;
        else {
          seen[binOf(distances[i]!, max, steps)]!++;
          if (censored) seenEdges[binOf(edge, max, steps)]!++;
        }
      }
    },
    /** Where no case is left to judge by, the distribution keeps its last value. */
    distribution(): Float64Array {
      let cases = total;
      let hits = 0;
      let value = 0;
      return seen.slice(0, -1).map((count, k) => {
        if (correction === "kaplan-meier") {
          if (cases > 0) value += ((1 - value) * count) / cases;
          cases -= count + unseen[k]!;
        } else {
          hits += count;
          if (cases > 0) value = hits / cases;
          hits -= seenEdges[k]!;
          cases -= seenEdges[k]! + unseen[k]!;
        }
        return value;
      });
    },
  };
}

/** G(r): the share of points whose nearest neighbour is within r. Zero for fewer than two points. */
export function gFunction(
  given: Pattern,
  radii: Radii,
  correction: DistanceCorrection = "reduced-sample",
): Float64Array {
  const pattern = checked(given, radii);
  const tally = censoredTally(radii, correction);
  const edges = Float64Array.from(pattern.x, (x, i) => edgeDistance(x, pattern.y[i]!, pattern));
  tally.add(nearestDistances(pattern), edges);
  return tally.distribution();
}

/** F(r): the share of the window within r of a point, measured on a grid of about `probes` cells. */
export function fFunction(
  given: Pattern,
  radii: Radii,
  correction: DistanceCorrection = "reduced-sample",
  probes = PROBES,
): Float64Array {
  const pattern = checked(given, radii);
  const tally = censoredTally(radii, correction);
  const columns = Math.min(Math.ceil(Math.sqrt((probes * pattern.width) / pattern.height)), probes);
  const sides = cellCentres(pattern.width, columns).map((x) => Math.min(x, pattern.width - x));
  forEachRowOfGaps(pattern, columns, Math.ceil(probes / columns), (y, distances) => {
    tally.add(distances, sides, Math.min(y, pattern.height - y));
  });
  return tally.distribution();
}

/** J(r) = (1 − G(r)) / (1 − F(r)). Where F is 1, J keeps its last value. */
export function jFunction(g: Float64Array, f: Float64Array): Float64Array {
  let value = 1;
  return g.map((share, k) => {
    if (f[k]! < 1) value = (1 - share) / (1 - f[k]!);
    return value;
  });
}

/** The inverse of the share of the circle around (x, y) that lies in the window (Ripley, 1977). */
function ripleyWeight(x: number, y: number, radius: number, pattern: Pattern): number {
  if (radius <= edgeDistance(x, y, pattern)) return 1;
  const hidden = (gap: number) => (gap < radius ? Math.acos(gap / radius) : 0);
  const left = hidden(x);
  const right = hidden(pattern.width - x);
  const top = hidden(y);
  const bottom = hidden(pattern.height - y);
  const quadrant = (a: number, b: number) => Math.max(Math.PI / 2 - a - b, 0);
  const inside =
    quadrant(left, top) + quadrant(left, bottom) + quadrant(right, top) + quadrant(right, bottom);
  return Math.min((2 * Math.PI) / inside, MAX_WEIGHT);
}

/** K from only the points that are at least r from the edge. With none left it keeps its value. */
function borderK(pattern: Pattern, radii: Radii): Float64Array {
  const { x, y, width, height } = pattern;
  const leaves = Int32Array.from(x, (_, i) =>
    binOf(edgeDistance(x[i]!, y[i]!, pattern), radii.max, radii.steps),
  );
  const leaving = new Float64Array(radii.steps + 2);
  for (const bin of leaves) leaving[bin]!++;
  const change = new Float64Array(radii.steps + 2);
  const count = (i: number, bin: number) => {
    if (bin >= leaves[i]!) return;
    change[bin]!++;
    change[leaves[i]!]!--;
  };
  forEachPair(pattern, radii.max, (i, j, distance) => {
    count(i, binOf(distance, radii.max, radii.steps));
    count(j, binOf(distance, radii.max, radii.steps));
  });
  let points = x.length;
  let pairs = 0;
  let value = 0;
  return change.slice(0, -1).map((gain, k) => {
    pairs += gain;
    points -= leaving[k]!;
    if (points > 0) value = (pairs * width * height) / (points * x.length);
    return value;
  });
}

/**
 * K(r): the mean number of other points within r of a point, over the density of points. Zero for
 * fewer than two points.
 */
export function kFunction(
  given: Pattern,
  radii: Radii,
  correction: PairCorrection = "isotropic",
): Float64Array {
  const pattern = checked(given, radii);
  checkChoice("correction", correction, PAIR_CORRECTIONS);
  if (correction === "border") return borderK(pattern, radii);
  const { x, y, width, height } = pattern;
  const area = width * height;
  const bothWays = {
    none: () => 2,
    isotropic: (i: number, j: number, distance: number) =>
      ripleyWeight(x[i]!, y[i]!, distance, pattern) + ripleyWeight(x[j]!, y[j]!, distance, pattern),
    translation: (i: number, j: number) => {
      const overlap = (width - Math.abs(x[i]! - x[j]!)) * (height - Math.abs(y[i]! - y[j]!));
      return 2 * Math.min(area / overlap, MAX_WEIGHT);
    },
  }[correction];
  const weights = new Float64Array(radii.steps + 2);
  forEachPair(pattern, radii.max, (i, j, distance) => {
    weights[binOf(distance, radii.max, radii.steps)]! += bothWays(i, j, distance);
  });
  const scale = area / Math.max(x.length * (x.length - 1), 1);
  let sum = 0;
  return weights.slice(0, -1).map((weight) => {
    sum += weight;
    return sum * scale;
  });
}

/** L(r) = √(K(r) / π), which is r for points that fall independently. */
export function lFunction(k: Float64Array): Float64Array {
  return k.map((value) => Math.sqrt(value / Math.PI));
}

/**
 * All five functions, K and L with the isotropic correction and the rest by reduced sample.
 * @example summaries({ x, y, width: 850, height: 1100 }, { max: 150, steps: 60 }).G
 */
export function summaries(
  pattern: Pattern,
  radii: Radii,
  probes = PROBES,
): Record<Summary, Float64Array> {
  const K = kFunction(pattern, radii);
  const G = gFunction(pattern, radii);
  const F = fFunction(pattern, radii, "reduced-sample", probes);
  return { K, L: lFunction(K), G, F, J: jFunction(G, F) };
}
