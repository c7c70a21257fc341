import type { Failed } from "../model/classify.js";
import type { Labelled } from "../model/dataset.js";
import type { Settings } from "../model/settings.js";
import { mean } from "../stats/metrics.js";
import { seeded } from "../stats/random.js";
import { MAX_DRAWS } from "./protocol.js";
import { scoresOf, spreadsOf } from "./scores.js";
import {
  type Bench,
  checkCount,
  crossValidation,
  FOLDS,
  inTurn,
  type Material,
  readMaterial,
  type Specimen,
  shuffledClasses,
  trial,
  unscored,
} from "./trial.js";

export interface CurveOptions {
  /** Documents of each class, or all of a class that has fewer. By default 2, 5, 10, 20, 50, … and all. */
  sizes?: number[];
  /** By default 5. */
  draws?: number;
}

/**
 * Accuracy against training size. Within a draw, every size is scored on the same documents and each
 * training set holds the smaller ones, so that sizes differ by little but size.
 */
export async function curve(
  material: Material,
  settings: Settings,
  bench: Bench,
  { sizes: wanted, draws: count = FOLDS }: CurveOptions = {},
) {
  checkCount("--draws", count, 1, MAX_DRAWS);
  for (const size of wanted ?? []) checkCount("each of --sizes", size, 2);
  const { specimens, validation, skipped } = await readMaterial(material, settings, bench);
  const splits: { train: Specimen[]; test: Labelled[] }[] = [];
  for (let round = 0; splits.length < count; round++) {
    if (material.test) splits.push({ train: specimens, test: material.test.documents });
    else splits.push(...crossValidation(specimens, FOLDS, settings.seed + round));
  }
  const random = seeded(settings.seed);
  const draws = splits
    .slice(0, count)
    .map(({ train, test }) => ({ classes: shuffledClasses(train, random), test }));
  const largest = Math.max(
    ...draws.map(({ classes }) => Math.max(...classes.map(({ length }) => length))),
  );
  const sizes = [...new Set((wanted ?? ROUND_SIZES).map((size) => Math.min(size, largest)))].sort(
    (a, b) => a - b,
  );

  let failed: Failed[] = [];
  const plan = sizes.flatMap((size) => draws.map((draw) => ({ size, ...draw })));
  const run = async ({ size, classes, test }: (typeof plan)[number], bench: Bench) => {
    const drawn = new Set(classes.flatMap((members) => members.slice(0, size)));
    const train = [...specimens.filter((specimen) => drawn.has(specimen)), ...validation];
    const { outcomes, evaluation, trainingSeconds, seconds } = await trial(
      { train, test },
      settings,
      bench,
    );
    failed = evaluation.failed;
    return { trained: drawn.size, ...scoresOf(outcomes), trainingSeconds, scoringSeconds: seconds };
  };
  const done = await inTurn("trials", plan, run, bench);
  const points = sizes.map((size, s) => {
    const trials = done.slice(s * count, (s + 1) * count);
    return {
      examplesPerClass: size,
      trained: mean(trials.map(({ trained }) => trained)),
      ...spreadsOf(trials),
      draws: trials,
    };
  });
  return { points, skipped: [...skipped, ...unscored(material, failed)] };
}

export type Curve = Awaited<ReturnType<typeof curve>>;

const ROUND_SIZES = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((unit) => [2 * unit, 5 * unit, 10 * unit]);
