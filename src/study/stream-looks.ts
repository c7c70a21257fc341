// Each stream on its own: chapter 6 of Duhan's thesis.
import type { Calibration } from "../model/evidence.js";
import { mapValues } from "../nn/network.js";
import { argmax, softmax } from "../stats/calibration.js";
import { isRight, measure, type Outcome } from "../stats/metrics.js";
import type { Viewing } from "./stackings.js";

/** What one stream says of the first page that it applies to. `outputs` is empty if there is none. */
export interface Look {
  truth: string;
  guess: string | null;
  /** The chance of each class. */
  outputs: Record<"uncalibrated" | "calibrated", Float64Array>;
}

export function looksOf(
  stream: string,
  { fitted, test }: Viewing,
  { sharpness }: Calibration,
): Look[] {
  return test.map(({ example, views }) => {
    const logits = views.find((page) => page[stream])?.[stream]?.logits ?? new Float32Array();
    return {
      truth: example.label,
      guess: fitted.classes[logits.length > 0 ? argmax(logits) : -1] ?? null,
      outputs: {
        uncalibrated: softmax(logits),
        calibrated: softmax(logits.map((logit) => logit * sharpness)),
      },
    };
  });
}

export const BINS = 20;
/** The lowest power of ten in a histogram of outputs. Its first bin holds all below that too. */
export const LEAST_POWER = -10;

/** `looks` are of the same documents, in the same order, for every stream. */
export function describeStreams(looks: Record<string, Look[]>) {
  const streams = mapValues(looks, (own) => {
    const { accuracy, perClass, confusion } = measure(outcomesOf(own, "calibrated"));
    const present = Object.entries(perClass).filter(([, { support }]) => support > 0);
    return {
      accuracy,
      perClass: Object.fromEntries(present.map(([name, { recall }]) => [name, recall])),
      confusion,
      uncalibrated: histograms(own, "uncalibrated"),
      calibrated: histograms(own, "calibrated"),
    };
  });
  // Table 6.2: of the documents that one stream gets right, those that another gets right too.
  const overlap = mapValues(looks, (own) =>
    mapValues(looks, (other) => {
      const both = own.filter((look, i) => isRight(look) && isRight(other[i]!)).length;
      return { both, share: both / Math.max(1, own.filter(isRight).length) };
    }),
  );
  return { streams, overlap };
}

function outcomesOf(looks: Look[], scale: keyof Look["outputs"]): Outcome[] {
  return looks.map(({ truth, guess, outputs }) => ({
    truth,
    guess,
    confidence: Math.max(0, ...outputs[scale]),
    accepted: true,
  }));
}

function histograms(looks: Look[], scale: keyof Look["outputs"]) {
  const outcomes = outcomesOf(looks, scale).filter(({ guess }) => guess !== null);
  const confidences = (right: boolean) =>
    histogram(
      outcomes.filter((outcome) => isRight(outcome) === right).map(({ confidence }) => confidence),
    );
  const powers = looks.flatMap(({ outputs }) => Array.from(outputs[scale], Math.log10));
  return {
    calibrationError: measure(outcomes).calibrationError,
    /** Counts of the best guess's chance, in equal bins from 0 to 1. */
    right: confidences(true),
    wrong: confidences(false),
    /** Figure 6.1: counts of every class's chance, in equal bins of its logarithm. */
    outputs: histogram(powers.map((power) => 1 - power / LEAST_POWER)),
  };
}

function histogram(shares: number[]): number[] {
  const counts = new Array<number>(BINS).fill(0);
  for (const share of shares) counts[Math.max(0, Math.min(BINS - 1, Math.floor(share * BINS)))]!++;
  return counts;
}
