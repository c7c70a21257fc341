import { PagesortError } from "../errors.js";
import type { Labelled } from "../model/dataset.js";
import type { Settings } from "../model/settings.js";
import { groupBy } from "../stats/groups.js";
import { mean } from "../stats/metrics.js";
import { seeded } from "../stats/random.js";
import type { Answer } from "./evaluate.js";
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
  /** In place of `sizes`: fractions of each class, and at least two of it. */
  shares?: number[];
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
  { sizes: wanted, shares, draws: count = FOLDS }: CurveOptions = {},
) {
  checkCount("--draws", count, 1, MAX_DRAWS);
  for (const size of wanted ?? []) checkCount("each of --sizes", size, 2);
  if ((shares ?? wanted)?.length === 0) throw new PagesortError("BAD_OPTION", "no size is given");
  const most = material.test ? 1 : 1 - 1 / FOLDS;
  if (shares?.some((share) => !(share > 0 && share <= most))) {
    const problem = `each of --shares must be above 0% and at most ${100 * most}%`;
    const remedy = `write them like 40%,80%${material.test ? "" : ", and pass --test for more"}`;
    throw new PagesortError("BAD_OPTION", problem, { remedy });
  }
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
  const sizes = [
    ...new Set(shares ?? (wanted ?? ROUND_SIZES).map((size) => Math.min(size, largest))),
  ].sort((a, b) => a - b);
  const whole = groupBy(specimens, ({ label }) => label);
  const take = (members: Specimen[], size: number) =>
    members.slice(
      0,
      shares ? Math.max(2, Math.round(size * whole.get(members[0]!.label)!.length)) : size,
    );

  let last!: Awaited<ReturnType<typeof trial>>;
  const answers: Answer[][] = [];
  const plan = sizes.flatMap((size) => draws.map((draw) => ({ size, ...draw })));
  const run = async ({ size, classes, test }: (typeof plan)[number], bench: Bench) => {
    const drawn = new Set(classes.flatMap((members) => take(members, size)));
    const train = [...specimens.filter((specimen) => drawn.has(specimen)), ...validation];
    last = await trial({ train, test }, settings, bench);
    if (size === sizes.at(-1)) answers.push(last.outcomes);
    const [only, ...others] = Object.values(last.stored.model.summary.runs).flat();
    return {
      trained: drawn.size,
      ...scoresOf(last.outcomes),
      trainingAccuracy: others.length === 0 ? (only?.curve[only.kept]?.accuracy ?? null) : null,
      trainingSeconds: last.trainingSeconds,
      scoringSeconds: last.seconds,
    };
  };
  const done = await inTurn("trials", plan, run, bench);
  const points = sizes.map((size, s) => {
    const trials = done.slice(s * count, (s + 1) * count);
    const trained = mean(trials.map(({ trained }) => trained));
    return {
      share: shares ? size : null,
      examplesPerClass: shares ? Math.round(trained / whole.size) : size,
      trained,
      ...spreadsOf(trials),
      draws: trials,
    };
  });
  const result = { points, skipped: [...skipped, ...unscored(material, last.evaluation.failed)] };
  return { result, answers: answers.flat(), last: last.stored };
}

export type Curve = Awaited<ReturnType<typeof curve>>;

const ROUND_SIZES = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((unit) => [2 * unit, 5 * unit, 10 * unit]);
