import { PagesortError } from "../errors.js";
import { readCorpus } from "../model/corpus.js";
import type { Skipped } from "../model/dataset.js";
import { runAll } from "../model/job.js";
import type { Overrides, Settings } from "../model/settings.js";
import { groupBy } from "../stats/groups.js";
import { contrast, mean } from "../stats/metrics.js";
import type { Answer } from "./evaluate.js";
import { type Scores, scoresOf, spreadsOf } from "./scores.js";
import { fitKey, stackAndAnswer, viewTest } from "./stackings.js";
import {
  type Bench,
  checkCount,
  crossValidation,
  FOLDS,
  inTurn,
  type Material,
  readMaterial,
  type Specimen,
} from "./trial.js";

export interface TuneOptions {
  /** The values to try, by setting. Every combination is tried. */
  grid: Record<string, unknown[]>;
  /** By default 5. */
  folds?: number;
}

const MAX_CANDIDATES = 1000;

/** Ranks settings by cross-validation. All are scored on the same folds of the same documents. */
export async function tune(
  material: Material,
  settingsWith: (set: Overrides) => Settings,
  bench: Bench,
  { grid, folds = FOLDS }: TuneOptions,
) {
  checkCount("--folds", folds, 2, 20);
  const candidates = combinations(grid).map((set) => ({
    set,
    settings: settingsWith(set),
    folds: [] as (Scores & { seconds: number; parameters: number })[],
    answers: [] as Answer[],
  }));
  const sharing = groupBy(candidates, ({ settings }) => fitKey(settings));
  // Reading one document fetches what each fit needs, so a failed download does not end hours of work.
  const sample = { documents: material.data.documents.slice(0, 1), skipped: [] };
  for (const [first] of sharing.values())
    await readCorpus(sample, first!.settings, bench.executor, bench).catch((error) => {
      if (error.code !== "BAD_DATA") throw error;
    });

  let tests: Specimen[][] | undefined;
  let skipped: Skipped[] | undefined;
  for (const [index, alike] of [...sharing.values()].entries()) {
    const { settings } = alike[0]!;
    const read = await readMaterial(material, settings, bench);
    tests ??= crossValidation(read.specimens, folds, settings.seed).map(({ test }) => test);
    skipped ??= read.skipped;
    const byHash = new Map(read.specimens.map((specimen) => [specimen.sha256, specimen]));
    const run = async (fold: Specimen[], bench: Bench) => {
      // A document that these settings cannot read has no pages, and so counts as wrong.
      const test = fold.map(
        (specimen) => byHash.get(specimen.sha256) ?? { ...specimen, pages: [] },
      );
      const groups = new Set(test.flatMap(({ pages, group }) => (pages.length > 0 ? group : [])));
      const train = [
        ...read.specimens.filter(({ group }) => !groups.has(group)),
        ...read.validation,
      ];
      const viewing = await viewTest({ train, test }, settings, bench);
      const score = async (candidate: (typeof alike)[number]) => {
        const { answers, seconds, parameters } = await stackAndAnswer(
          viewing,
          candidate.settings,
          bench,
        );
        candidate.folds.push({
          ...scoresOf(answers),
          seconds: viewing.seconds + seconds,
          parameters,
        });
        candidate.answers = candidate.answers.concat(answers);
      };
      await runAll("stacking", alike, score, bench.executor, bench);
    };
    await inTurn(`folds of fit ${index + 1} of ${sharing.size}`, tests, run, bench);
  }

  const accuracy = ({ folds }: (typeof candidates)[number]) =>
    mean(folds.map((fold) => fold.accuracy));
  const ranked = candidates.toSorted((a, b) => accuracy(b) - accuracy(a));
  const best = ranked[0]!;
  const result = {
    best: best.set,
    documents: best.answers.length,
    candidates: ranked.map(({ set, folds, answers }) => ({
      set,
      ...spreadsOf(folds),
      againstBest: contrast(answers, best.answers),
      folds,
    })),
    skipped: skipped!,
  };
  return { result, answers: best.answers };
}

export type Tuning = Awaited<ReturnType<typeof tune>>;

function combinations(grid: TuneOptions["grid"]): Overrides[] {
  const count = Object.values(grid).reduce((product, { length }) => product * length, 1);
  if (count > MAX_CANDIDATES) {
    throw new PagesortError("BAD_OPTION", `the grid has ${count} combinations`, {
      remedy: `try at most ${MAX_CANDIDATES} at a time`,
    });
  }
  return Object.entries(grid).reduce<Overrides[]>(
    (sets, [key, values]) =>
      sets.flatMap((set) =>
        values.map((value) => Object.fromEntries([...Object.entries(set), [key, value]])),
      ),
    [{}],
  );
}
