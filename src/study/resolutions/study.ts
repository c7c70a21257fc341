// The experiments of Bisen et al. (2023) on any data set.
import { PagesortError } from "../../errors.js";
import type { Skipped } from "../../model/dataset.js";
import { resolveSettings, type Settings } from "../../model/settings.js";
import { mapValues } from "../../nn/network.js";
import type { Size } from "../../pages/page.js";
import { mean, type Outcome } from "../../stats/metrics.js";
import { seeded, shuffled } from "../../stats/random.js";
import { FULL_RESOLUTION, inputSize } from "../../streams/wavelet/published.js";
import type { Answer } from "../evaluate.js";
import {
  type Bench,
  checkCount,
  crossValidation,
  FOLDS,
  type Material,
  readMaterial,
  trial,
  unscored,
} from "../trial.js";
import { RESOLUTIONS, timeResolutions } from "./timing.js";

export interface ResolutionOptions {
  /** Those to train a network at; by default all four. Every one is timed. */
  resolutions?: number[];
  /** Never ends training early. */
  allEpochs?: boolean;
  /** The page sizes to time; by default the paper's two, and US Letter at 300 dpi. */
  sizes?: Size[];
  /** How many pages to time; by default 25, as in the paper. */
  pages?: number;
  /** Times lossless pages instead of lossy ones. */
  lossless?: boolean;
}

/** Fine enough that nothing visible is lost. */
const STEP = 0.01;

const SIZES = [
  { width: 762, height: 1000 },
  { width: 1200, height: 1575 },
  { width: 2550, height: 3300 },
];

export async function studyResolutions(
  material: Material,
  settings: Settings,
  bench: Bench,
  {
    resolutions = RESOLUTIONS,
    sizes = SIZES,
    pages = 25,
    lossless,
    allEpochs,
  }: ResolutionOptions = {},
) {
  checkCount("--pages", pages, 1, 1000);
  for (const resolution of resolutions)
    checkCount("each of --resolutions", resolution, 1, FULL_RESOLUTION);
  for (const side of sizes.flatMap(Object.values))
    checkCount("each side in --sizes", side, 256, 4000);
  if (settings.wavelet.network !== "published" || `${settings.streams}` !== "wavelet") {
    throw new PagesortError("BAD_OPTION", "this study is of the recipe dwt-compcnn alone", {
      remedy: "leave out --recipe and --streams",
    });
  }

  const { documents } = material.data;
  const classes = new Set(documents.map(({ label }) => label)).size;
  const sources = shuffled(documents, seeded(settings.seed)).map(({ source }) => source);
  const step = lossless ? undefined : STEP;
  const timings = await timeResolutions(sources, { sizes, pages, classes, step }, bench);
  if (timings.length < sizes.length)
    throw new PagesortError(
      "BAD_DATA",
      `none of the ${documents.length} documents has a page to look at`,
    );

  const accuracies = [];
  const answers: Answer[][] = [];
  let skipped: Skipped[] = material.data.skipped;
  for (const resolution of RESOLUTIONS.toReversed().filter((r) => resolutions.includes(r))) {
    const patience = allEpochs ? settings.wavelet.epochs : undefined;
    const overrides = { "wavelet.resolution": resolution, "wavelet.patience": patience };
    const chosen = resolveSettings(overrides, "default", settings);
    const found = await trainAt(resolution, material, chosen, bench);
    accuracies.push(found.accuracy);
    answers.push(found.answers);
    skipped = found.skipped;
  }
  return { result: { accuracies, timings, skipped }, answers };
}

export type Resolutions = Awaited<ReturnType<typeof studyResolutions>>;

/** Trains on four fifths, of which a fifth is for validation, and scores on the rest or on `test`. */
async function trainAt(resolution: number, material: Material, settings: Settings, bench: Bench) {
  const { specimens, validation, skipped } = await readMaterial(material, settings, bench);
  const { train, test } = material.test
    ? { train: specimens, test: material.test.documents }
    : crossValidation(specimens, FOLDS, settings.seed)[0]!;
  const split = { train: [...train, ...validation], test };
  const { evaluation, outcomes, stored, trainingSeconds } = await trial(split, settings, bench);
  const { curve, kept, parameters } = stored.model.summary.runs.wavelet![0]!;
  const accuracy = {
    resolution,
    band: inputSize({ ...settings.wavelet, resolution }),
    tested: test.length,
    accuracy: evaluation.accuracy,
    oneAgainstRest: oneAgainstRest(outcomes, stored.model.classes),
    perClass: mapValues(evaluation.perClass, (scores, name) => ({
      ...scores,
      oneAgainstRest: rightAbout(name, outcomes),
    })),
    confusion: evaluation.confusion,
    curve,
    kept,
    parameters: parameters.total,
    trainingSeconds,
  };
  const unread = unscored(material, evaluation.failed);
  return { accuracy, answers: outcomes, skipped: [...skipped, ...unread] };
}

/**
 * Equation 6: the mean over classes of the accuracy of "this class or not". A mistake counts against
 * two classes only, so with N classes it is 1 − 2 × errors / N, far above plain accuracy.
 */
export function oneAgainstRest(outcomes: Outcome[], learned: string[]): number {
  const classes = new Set([...learned, ...outcomes.map(({ truth }) => truth)]);
  return mean([...classes].map((name) => rightAbout(name, outcomes)));
}

const rightAbout = (name: string, outcomes: Outcome[]) =>
  mean(outcomes.map(({ truth, guess }) => Number((truth === name) === (guess === name))));
