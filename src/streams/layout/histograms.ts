import { concatenate, normalise } from "../../stats/vectors.js";
import { leftOf, type Span } from "./phrases.js";

/** A measure of a phrase, and the centres of the first and last of its bins. */
interface Axis {
  of(phrase: Span): number;
  from: number;
  to: number;
  bins: number;
}

const start: Axis = { of: leftOf, from: -0.05, to: 0.95, bins: 8 };
const band: Axis = { of: ({ y }) => y, from: -0.05, to: 1.05, bins: 5 };
const row: Axis = { of: ({ y }) => y, from: -0.25, to: 1.25, bins: 12 };
const length: Axis = { of: ({ width }) => Math.log(width), from: -3.5, to: 0, bins: 12 };
const typeSize: Axis = { of: ({ height }) => Math.log(height), from: -4.8, to: -2.4, bins: 8 };

/**
 * Each phrase is shared among the nearest bins, so that a small move makes a small change. Counts
 * are square-rooted, which makes the Euclidean distance between two histograms Hellinger's.
 */
function histogram(phrases: Span[], axes: Axis[], weigh = (_: Span) => 1): Float32Array {
  const counts = new Float32Array(axes.reduce((size, { bins }) => size * bins, 1));
  const share = (phrase: Span, weight: number, axis: number, cell: number): void => {
    if (axis === axes.length) {
      counts[cell]! += weight;
      return;
    }
    const { of, from, to, bins } = axes[axis]!;
    const at = Math.min(Math.max((of(phrase) - from) / (to - from), 0), 1) * (bins - 1);
    const bin = Math.min(Math.floor(at), bins - 2);
    share(phrase, weight * (bin + 1 - at), axis + 1, cell * bins + bin);
    share(phrase, weight * (at - bin), axis + 1, cell * bins + bin + 1);
  };
  for (const phrase of phrases) share(phrase, weigh(phrase), 0, 0);
  return normalise(counts.map(Math.sqrt));
}

/** Where phrases of each length and size lie: a vector of length 1, or 0 for a page with no text. */
export function histograms(phrases: Span[]): Float32Array {
  return normalise(
    concatenate([
      histogram(phrases, [start, { ...length, bins: 8 }, band], ({ width }) => Math.sqrt(width)),
      histogram(phrases, [length, row]),
      histogram(phrases, [length, typeSize]),
    ]),
  );
}
