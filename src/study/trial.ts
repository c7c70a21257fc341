import { PagesortError } from "../errors.js";
import { type Example, readCorpus } from "../model/corpus.js";
import type { Dataset, Labelled, Skipped } from "../model/dataset.js";
import type { Executor, Watching } from "../model/job.js";
import type { Settings } from "../model/settings.js";
import { storeModel } from "../model/stored.js";
import { trainModel } from "../model/train.js";
import { dealFolds, NO_FOLD } from "../stats/folds.js";
import { seeded } from "../stats/random.js";
import { evaluate } from "./evaluate.js";

/** Where a study runs, and who watches it. */
export interface Bench extends Watching {
  executor: Executor;
  /** For encrypted PDFs. */
  password?: string;
}

/** A document that can be both trained on and classified. */
export type Specimen = Example & Labelled;

/** Extracts a data set's features once, for any number of trials. */
export async function readSpecimens(
  dataset: Dataset,
  settings: Settings,
  bench: Bench,
): Promise<{ specimens: Specimen[]; skipped: Skipped[] }> {
  const { examples, skipped } = await readCorpus(dataset, settings, bench.executor, bench);
  if (examples.length === 0) {
    const problem = `none of the ${dataset.documents.length} documents can be used`;
    throw new PagesortError("BAD_DATA", problem, { remedy: `for one, ${skipped.at(-1)?.reason}` });
  }
  const sources = new Map(dataset.documents.map(({ source }) => [source.name, source]));
  const specimens = examples.map((example) => ({ ...example, source: sources.get(example.file)! }));
  return { specimens, skipped };
}

/**
 * Trains on some examples just as `train` does, and scores the model on other documents just as `eval`
 * does. Features come from the cache.
 */
export async function trial(
  { train, test }: { train: Example[]; test: Labelled[] },
  settings: Settings,
  { executor, password, signal }: Bench,
) {
  const start = performance.now();
  const stored = storeModel(await trainModel(train, settings, executor, { signal }));
  const trainingSeconds = (performance.now() - start) / 1000;
  const dataset = { documents: test, skipped: [] };
  const scored = await evaluate({ stored, executor }, dataset, { password, signal });
  return { ...scored, stored, trainingSeconds };
}

/** The splits of a cross-validation. Near-duplicates stay on one side. */
export function crossValidation<Item extends Example>(
  examples: Item[],
  count: number,
  seed: number,
): { train: Item[]; test: Item[] }[] {
  const classes = [...new Set(examples.map(({ label }) => label))];
  const folds = dealFolds(
    examples.map(({ label }) => classes.indexOf(label)),
    examples.map(({ group }) => group),
    count,
    seeded(seed),
  );
  const dealt = [...new Set(folds)].filter((fold) => fold !== NO_FOLD).sort((a, b) => a - b);
  if (dealt.length === 0) {
    throw new PagesortError("BAD_DATA", "no class has two different documents to hold one out", {
      remedy: "give five or more of each class",
    });
  }
  return dealt.map((fold) => ({
    train: examples.filter((_, i) => folds[i] !== fold),
    test: examples.filter((_, i) => folds[i] === fold),
  }));
}
