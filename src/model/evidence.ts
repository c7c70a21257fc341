import { fitBlend, softmax } from "../stats/calibration.js";
import { mean, quantile, sum } from "../stats/metrics.js";
import type { View } from "./fit.js";

/** Puts one stream's views on the scale that all streams share. */
export interface Calibration {
  /** Multiplies the logits: the inverse of a temperature. */
  sharpness: number;
  /** For each of a view's distances, the logarithm of its median among the class's own pages. */
  typical: number[];
  /** How far those logarithms scatter: for distances to centres, and to nearest exemplars. */
  spread: [number, number];
}

/** A calibrated view. */
export interface Evidence {
  logProbabilities: Float32Array;
  /** For each of the view's distances, by how many spreads it exceeds the typical one. */
  strangeness: Float32Array;
  /** How far the stream's distances scatter within a class. */
  spread: number;
  embedding?: Float32Array | undefined;
}

/** A view from a fit that had not seen the page. */
export interface HeldOut {
  view: View;
  label: number;
  weight: number;
}

/** No stream may rule a class out on its own: none is given less than this chance, shared out. */
const FLOOR = 0.003;
const MAX_STRANGENESS = 30;
/** Exact copies lie at distance 0, which has no logarithm; distances count from this share of the usual. */
const NEAREST = 0.3;
/** Median distances, to the centre and to the nearest exemplar, under which pages are all alike. */
const ALIKE = { centre: 0.1, nearest: 0.02 };
/** The scale then taken: about one keyword chain of a class's 24, with a wide spread. */
const UNMEASURED = { distance: 0.25, spread: 0.5 };

export function fitCalibration(pages: HeldOut[], classes: number, calibrate: boolean): Calibration {
  const byCentre = fitDistances(pages, classes, 0);
  const byNearest = fitDistances(pages, classes, classes);
  const sharpness = calibrate ? fitSharpness(pages) : 1;
  const typical = [...byCentre.typical, ...byNearest.typical];
  // Clean copies of one form all have the same chains. That shows nothing of how far a page may lie,
  // and by their scale one misread word would make a stranger.
  if (byCentre.median < ALIKE.centre && byNearest.median < ALIKE.nearest) {
    const { distance, spread } = UNMEASURED;
    return {
      sharpness,
      typical: typical.map((log) => Math.max(log, Math.log(distance))),
      spread: [spread, spread],
    };
  }
  return { sharpness, typical, spread: [byCentre.spread, byNearest.spread] };
}

export function toEvidence(
  { logits, distances, embedding }: View,
  calibration: Calibration,
): Evidence {
  const { sharpness, typical, spread } = calibration;
  const probabilities = softmax(logits.map((logit) => logit * sharpness));
  return {
    embedding,
    logProbabilities: Float32Array.from(probabilities, (p) => Math.log(p + FLOOR / logits.length)),
    spread: mean(spread),
    strangeness: distances.map((distance, i) => {
      const excess = Math.max(Math.log(distance) - typical[i]!, Math.log(NEAREST));
      return Math.min(excess / spread[i < logits.length ? 0 : 1], MAX_STRANGENESS);
    }),
  };
}

function fitSharpness(pages: HeldOut[]): number {
  const leads = pages.map(
    ({ view: { logits } }) => Math.max(...logits) - sum(logits) / logits.length,
  );
  const unit = mean(leads) || 1;
  const cases = pages.map(({ view, label, weight }) => ({
    terms: [view.logits.map((logit) => logit / unit)],
    label,
    weight,
  }));
  return fitBlend(cases, { mean: [3], precision: [0.01] })[0]! / unit;
}

/**
 * Medians, so that a few misfiled examples do not move them. A class's own is drawn towards that of all
 * classes, and the spread towards a usual one, as far as there are too few pages to tell.
 */
function fitDistances(pages: HeldOut[], classes: number, offset: number) {
  const own = Array.from({ length: classes }, (): number[] => []);
  for (const { view, label } of pages) {
    const distance = view.distances[offset + label]!;
    if (Number.isFinite(distance)) own[label]!.push(Math.log(distance + 1e-6));
  }
  const overall = own.flat().length > 0 ? quantile(own.flat(), 0.5) : 0;
  const typical = own.map((logs) =>
    logs.length === 0 ? overall : (logs.length * quantile(logs, 0.5) + overall) / (logs.length + 1),
  );
  // Only the far side matters, and a near-copy would widen the near one.
  const excesses = own
    .flatMap((logs, c) => logs.map((log) => log - typical[c]!))
    .filter((e) => e > 0);
  const measured = excesses.length > 0 ? quantile(excesses, 0.68) : 0;
  const spread = (excesses.length * measured + 3 * 0.2) / (excesses.length + 3);
  return { typical, spread: Math.max(spread, 0.05), median: Math.exp(overall) };
}
