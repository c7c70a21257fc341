import { mean, quantile, sum } from "../stats/metrics.js";
import type { Evidence } from "./evidence.js";

/** Tells a page of a known class from a stranger, by what several streams say of its distance. */
export interface Familiarity {
  /** How much each stream counts. */
  weights: number[];
  /** For each class, the strangeness at which a page is as likely a stranger as not. */
  cutoffs: number[];
  /** The strangeness over which the odds change by a factor of e. */
  softness: number;
}

/** One held-out page, as each stream of a stage saw it; null where a stream does not apply. */
export interface Sighting {
  evidence: (Evidence | null)[];
  label: number;
  weight: number;
}

/** In spreads of a class's own pages, from their median. Chosen by leaving classes out of training sets. */
const CUTOFF = { least: 4.1, most: 7 };
const SOFTNESS = 0.8;

/**
 * How strange a page is for each class. It is enough to lie near the class's centre, which suits a
 * kind of many templates, or near one exemplar, which suits a rare template within it.
 */
function strangeness(
  evidence: Sighting["evidence"],
  weights: number[],
  classes: number,
): Float32Array {
  const sums = new Float32Array(2 * classes);
  const total = sum(evidence.map((seen, s) => (seen ? weights[s]! : 0)));
  evidence.forEach((seen, s) => {
    if (!seen) return;
    for (let i = 0; i < sums.length; i++) sums[i]! += (weights[s]! / total) * seen.strangeness[i]!;
  });
  return sums.slice(0, classes).map((byCentre, c) => Math.min(byCentre, sums[classes + c]!));
}

/** For each class, the chance that the page is no stranger to it. */
export function familiarities(
  evidence: Sighting["evidence"],
  familiarity: Familiarity,
): Float32Array {
  const { weights, cutoffs, softness } = familiarity;
  return strangeness(evidence, weights, cutoffs.length).map(
    (value, c) => 1 / (1 + Math.exp((value - cutoffs[c]!) / softness)),
  );
}

/**
 * The cut-off comes from how far a class's own held-out pages lie. No "other" class is needed: to each
 * class, the pages of the rest are strangers. Where even those lie far off, the user's classes are
 * broad kinds, and the cut-off moves halfway out to them.
 */
export function fitFamiliarity(pages: Sighting[], streams: number, classes: number): Familiarity {
  const weights = Array.from({ length: streams }, (_, s) => separation(pages, s, classes));
  const own: number[] = [];
  const others = Array.from({ length: classes }, (): number[] => []);
  for (const { evidence, label } of pages) {
    strangeness(evidence, weights, classes).forEach((value, c) => {
      (c === label ? own : others[c]!).push(value);
    });
  }
  const middle = own.length > 0 ? quantile(own, 0.5) : 0;
  const measured = own.length > 0 ? quantile(own, 0.84) - middle : 0;
  const spread = (own.length * measured + 5 * 0.8) / (own.length + 5);
  const within = middle + CUTOFF.least * spread;
  const cutoffs = others.map((values) => {
    const nearest = values.length > 0 ? quantile(values, 0.05) : within;
    return Math.min(
      Math.max(within, middle + (nearest - middle) / 2),
      middle + CUTOFF.most * spread,
    );
  });
  return { weights, cutoffs, softness: SOFTNESS * spread };
}

/**
 * How much stranger, in this stream, the nearest other class finds a page than its own class does. With
 * no other class, a stream counts as far as the class's pages keep together in it.
 */
function separation(pages: Sighting[], stream: number, classes: number): number {
  const gaps = pages.flatMap(({ evidence: { [stream]: seen }, label }) => {
    if (!seen) return [];
    if (classes === 1) return 1 / seen.spread;
    const values = strangeness([seen], [1], classes);
    return Math.min(...values.filter((_, c) => c !== label)) - values[label]!;
  });
  return Math.max(mean(gaps), 0) + 0.25;
}
