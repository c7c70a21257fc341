import { PagesortError } from "../errors.js";
import type { Settings } from "../model/settings.js";
import type { Stored } from "../model/stored.js";
import { measure } from "../stats/metrics.js";
import { seeded } from "../stats/random.js";
import { scoresOf, spreadsOf } from "./scores.js";
import {
  type Bench,
  checkCount,
  inTurn,
  type Material,
  readMaterial,
  type Specimen,
  shuffledClasses,
  trial,
  unscored,
} from "./trial.js";

export interface ProtocolOptions {
  /** Documents drawn from each class. By default 100; if a class is too small for that, half of it. */
  perClass?: number;
  /** How many of those are for validation. By default none: training makes its own folds. */
  validate?: number;
  /** By default 10. */
  draws?: number;
}

export const MAX_DRAWS = 1000;

/**
 * Draws N documents of each class to train on, scores on all the rest, and repeats (Harley et al., 2015).
 * Unlike in the papers, a copy or near-duplicate of a drawn document is not among the rest.
 */
export async function protocol(
  material: Material,
  settings: Settings,
  bench: Bench,
  { perClass: wanted, validate = 0, draws: count = 10 }: ProtocolOptions = {},
) {
  checkCount("--draws", count, 1, MAX_DRAWS);
  checkCount("--validate", validate, 0);
  if (wanted !== undefined) checkCount("--per-class", wanted, validate + (validate > 0 ? 1 : 2));
  if (validate > 0 && material.validation) {
    throw new PagesortError("BAD_OPTION", "there are two validation sets", {
      remedy: "give --val or --validate, not both",
    });
  }
  const { specimens, validation, skipped } = await readMaterial(material, settings, bench);
  const random = seeded(settings.seed);
  const orders = Array.from({ length: count }, () => shuffledClasses(specimens, random));
  const size = drawSize(orders[0]!, wanted, validate, Boolean(material.test));

  let last: Stored | undefined;
  const run = async (classes: Specimen[][], bench: Bench) => {
    const drawn = classes.flatMap((members) =>
      members
        .slice(0, size)
        .map((member, i) => (i < validate ? { ...member, validation: true } : member)),
    );
    const train = [...drawn, ...validation];
    const groups = new Set(train.map(({ group }) => group));
    const seen = material.test
      ? []
      : [...specimens, ...validation].filter(({ group }) => groups.has(group));
    const [files, hashes] = [
      new Set(seen.map(({ file }) => file)),
      new Set(seen.map(({ sha256 }) => sha256)),
    ];
    const { documents } = material.test ?? material.data;
    const test = documents.filter(({ source }) => !files.has(source.name));
    const { outcomes, results, stored, evaluation, trainingSeconds, seconds } = await trial(
      { train, test },
      settings,
      bench,
    );
    // Reading keeps one of several copies, so the others are known only once they have been classified.
    const answers = outcomes.filter(
      (_, i) => "error" in results[i]! || !hashes.has(results[i]!.sha256),
    );
    if (answers.length === 0) {
      throw new PagesortError(
        "BAD_DATA",
        "all that is left to score are near-duplicates of the drawn documents",
        {
          remedy: "draw fewer with --per-class, or pass --test",
        },
      );
    }
    last = stored;
    const duplicates = material.test ? 0 : documents.length - drawn.length - answers.length;
    const scores = {
      trained: drawn.length,
      ...scoresOf(answers),
      duplicates,
      trainingSeconds,
      scoringSeconds: seconds,
    };
    return { answers, scores, failed: evaluation.failed };
  };
  const done = await inTurn("draws", orders, run, bench);

  const answers = done.flatMap((draw) => draw.answers);
  const draws = done.map(({ scores }) => scores);
  const { perClass, confusion } = measure(answers);
  const result = {
    examplesPerClass: size,
    validationPerClass: validate,
    ...spreadsOf(draws),
    draws,
    perClass,
    confusion,
    skipped: [...skipped, ...unscored(material, done[0]!.failed)],
  };
  return { result, answers, last: last! };
}

export type Protocol = Awaited<ReturnType<typeof protocol>>;

function drawSize(
  classes: Specimen[][],
  wanted: number | undefined,
  validate: number,
  tested: boolean,
) {
  const smallest = classes.reduce((a, b) => (b.length < a.length ? b : a));
  const most = smallest.length - (tested ? 0 : 1);
  const size =
    wanted ?? (most >= 100 ? 100 : Math.max(validate + 2, Math.floor(smallest.length / 2)));
  if (size <= most) return size;
  const problem = `the class ${smallest[0]!.label} has ${smallest.length} usable, too few to draw ${size}`;
  throw new PagesortError("BAD_DATA", tested ? problem : `${problem} and score on the rest`, {
    remedy:
      most >= validate + 2
        ? `use --per-class ${most} or fewer`
        : "add documents to it, or take it out",
  });
}
