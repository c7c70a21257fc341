import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { PagesortError } from "../errors.js";
import type { Failed } from "../model/classify.js";
import { type Example, readCorpus } from "../model/corpus.js";
import { type Dataset, type Labelled, readDataset, type Skipped } from "../model/dataset.js";
import type { Executor, Watching } from "../model/job.js";
import type { Settings } from "../model/settings.js";
import { speller } from "../model/spelling.js";
import { storeModel } from "../model/stored.js";
import { trainModel } from "../model/train.js";
import { dealFolds, NO_FOLD } from "../stats/folds.js";
import { groupBy } from "../stats/groups.js";
import { type Random, seeded, shuffled } from "../stats/random.js";
import { evaluate } from "./evaluate.js";

/** The folds of a study. Each training within it makes folds of its own. */
export const FOLDS = 5;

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
  bench: Bench & { validation?: Dataset },
): Promise<{ specimens: Specimen[]; skipped: Skipped[] }> {
  const { examples, skipped } = await readCorpus(dataset, settings, bench.executor, bench);
  const sources = new Map(
    [...dataset.documents, ...(bench.validation?.documents ?? [])].map(({ source }) => [
      source.name,
      source,
    ]),
  );
  const specimens = examples.map((example) => ({ ...example, source: sources.get(example.file)! }));
  return { specimens, skipped };
}

/** What a study is given. The labels of `test` and `validation` are spelled as those of `data` are. */
export interface Material {
  data: Dataset;
  /** Scored on, in place of a part of `data`. */
  test?: Dataset;
  /** Given to every training, in place of its folds. */
  validation?: Dataset;
}

/** A folder whose `train` and `test` both hold folders is a data set in two parts, not two classes. */
export async function partsOf(data: string, test?: string) {
  const parts = { data: join(data, "train"), test: join(data, "test") };
  for (const part of Object.values(parts)) {
    const entries = await readdir(part, { withFileTypes: true }).catch(() => []);
    if (!entries.some((entry) => entry.isDirectory() || entry.isSymbolicLink()))
      return { data, test };
  }
  return { ...parts, test: test ?? parts.test };
}

export async function listMaterial(paths: {
  data: string;
  test?: string;
  val?: string;
}): Promise<Material> {
  const data = await readDataset(paths.data);
  const respell = speller(data.documents.map(({ label }) => label));
  const beside = async (path?: string) => {
    if (path === undefined) return undefined;
    const dataset = await readDataset(path);
    for (const document of dataset.documents) document.label = respell(document.label);
    return dataset;
  };
  return { data, test: await beside(paths.test), validation: await beside(paths.val) };
}

/** Reads what may be trained on. No validation document is among the `specimens`. */
export async function readMaterial(
  { data, validation }: Material,
  settings: Settings,
  bench: Bench,
) {
  const { specimens, skipped } = await readSpecimens(data, settings, { ...bench, validation });
  return {
    specimens: specimens.filter((specimen) => !specimen.validation),
    validation: specimens.filter((specimen) => specimen.validation),
    skipped,
  };
}

/** The order in which `train` has its examples. The same order gives the same fits, and finds their checkpoints. */
export const byHash = <Item extends Example>(examples: Item[]) =>
  examples.toSorted((a, b) => (a.sha256 < b.sha256 ? -1 : 1));

/**
 * Trains on some examples just as `train` does, and scores the model on other documents just as `eval`
 * does. Features come from the cache.
 */
export async function trial(
  { train, test }: { train: Example[]; test: Labelled[] },
  settings: Settings,
  { executor, ...options }: Bench,
) {
  const start = performance.now();
  const stored = storeModel(await trainModel(byHash(train), settings, executor, options));
  const trainingSeconds = (performance.now() - start) / 1000;
  const dataset = { documents: test, skipped: [] };
  const scored = await evaluate({ stored, executor }, dataset, options);
  return { ...scored, stored, trainingSeconds };
}

/** What was wrong with the test set, if there is one. Its unreadable files counted as wrong. */
export function unscored({ test }: Material, failed: Failed[]): Skipped[] {
  const unread = failed.map(({ file, error }) => ({
    file,
    reason: error.message,
    code: error.code,
  }));
  return test ? [...test.skipped, ...unread] : [];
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

/** Each class's examples in a random order, so that the first N of each are a draw of N a class. */
export function shuffledClasses<Item extends Example>(examples: Item[], random: Random): Item[][] {
  return [...groupBy(shuffled(examples, random), ({ label }) => label).values()];
}

/**
 * Runs trials one by one, as each has work for every worker. The first shows its own steps, since it
 * may have pages to read and nothing yet tells how long it will take. Then trials are counted off.
 */
export async function inTurn<Item, Result>(
  task: string,
  items: Item[],
  work: (item: Item, bench: Bench) => Promise<Result>,
  bench: Bench,
): Promise<Result[]> {
  const results: Result[] = [];
  const { onProgress, ...quiet } = bench;
  for (const item of items) {
    results.push(await work(item, results.length === 0 ? bench : quiet));
    onProgress?.({ task, done: results.length, total: items.length });
  }
  return results;
}

/** Refuses an option that is not a whole number in its range. */
export function checkCount(name: string, value: number, least: number, most = 1e6): void {
  if (Number.isInteger(value) && value >= least && value <= most) return;
  const range = `from ${least} to ${most.toLocaleString("en")}`;
  throw new PagesortError("BAD_OPTION", `${name} must be a whole number ${range}, not ${value}`);
}
