import { argmax, blend, fitBlend, softmax } from "../stats/calibration.js";
import { sum } from "../stats/metrics.js";
import { type Familiarity, familiarities, fitFamiliarity, type Sighting } from "./familiarity.js";
import { type Meta, metaLogits } from "./meta.js";

/** Combines the evidence of a fixed list of streams. */
export interface Stack {
  /** Each stream's weight in a sum of log-probabilities. */
  weights: number[];
  /** Added to each class's logit, for classes of unequal size. */
  bias: number[];
  familiarity: Familiarity;
  meta?: Meta | undefined;
}

/** What is believed of a page or a document. */
export interface Verdict {
  /** For each class, its chance if the page is of a known class at all. */
  scores: Float64Array;
  best: number;
  /** The chance that it is of a known class. */
  known: number;
  /** The chance that `best` is right. */
  confidence: number;
}

export function toVerdict(scores: Float64Array, known: number): Verdict {
  const best = argmax(scores);
  return { scores, best, known, confidence: scores[best]! * known };
}

/** Null if no stream applies. Where only some do, their weighted mean stands in for the fitted sum. */
export function judge(evidence: Sighting["evidence"], stack: Stack): Verdict | null {
  const present = evidence.flatMap((seen, s) =>
    seen ? [{ seen, weight: stack.weights[s]! }] : [],
  );
  if (present.length === 0) return null;
  const total = sum(present.map(({ weight }) => weight + 0.01));
  const whole = present.length === evidence.length;
  const scores = softmax(
    whole && stack.meta
      ? metaLogits(
          present.map(({ seen }) => seen),
          stack.meta,
        )
      : blend(
          [stack.bias, ...present.map(({ seen }) => seen.logProbabilities)],
          [1, ...present.map(({ weight }) => (whole ? weight : (weight + 0.01) / total))],
        ),
  );
  return toVerdict(scores, familiarities(evidence, stack.familiarity)[argmax(scores)]!);
}

/**
 * Fits the weights to held-out pages. With few of them the weights stay near a plain mean of
 * log-probabilities, and without `calibrate` they are one.
 */
export function fitStack(
  pages: Sighting[],
  streams: number,
  sizes: number[],
  calibrate: boolean,
): Stack {
  const logSizes = sizes.map((size) => Math.log(size));
  const cases = pages
    .filter(({ evidence }) => calibrate && evidence.every(Boolean))
    .map(({ evidence, label, weight }) => ({
      // A coefficient is never negative, so leaning to large classes and to small ones are two terms.
      terms: [
        logSizes,
        logSizes.map((size) => -size),
        ...evidence.map((seen) => seen!.logProbabilities),
      ],
      label,
      weight,
    }));
  const each = (value: number) => new Array<number>(streams).fill(value);
  const [large, small, ...weights] = fitBlend(cases, {
    mean: [0, 0, ...each(1 / streams)],
    precision: [4, 4, ...each(5 * streams)],
  });
  return {
    weights,
    bias: logSizes.map((size) => (large! - small!) * size),
    familiarity: fitFamiliarity(pages, streams, sizes.length),
  };
}
