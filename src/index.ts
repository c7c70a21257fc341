import { findInbox } from "./filing/inbox.js";
import { openJournal } from "./filing/journal.js";
import type { Outcome } from "./filing/outcome.js";
import { checkBuiltIn, type SortOptions as InboxOptions, sortInbox } from "./filing/sort.js";
import { type Split, type SplitOptions, split } from "./filing/split.js";
import type { Classified, Result } from "./model/classify.js";
import { readDataset, type Skipped } from "./model/dataset.js";
import type { Watching } from "./model/job.js";
import { type Choices, learn, settingsFor } from "./model/learn.js";
import type { Summary } from "./model/model.js";
import {
  type ClassifyOptions,
  classify,
  classifyEach,
  type Engine,
  expand,
  type Input,
} from "./model/sorter.js";
import { loadModel, saveFile } from "./model/stored.js";
import { type ExecutorOptions, openExecutor } from "./run/executor.js";
import { type Evaluation, evaluate } from "./study/evaluate.js";
import { type ExplainOptions, type Explanation, explain } from "./study/explain/explain.js";

export { type ErrorCode, type ErrorReport, PagesortError } from "./errors.js";
export type { Effort } from "./model/cascade.js";
export type { Classified, Failed, PageResult, Result } from "./model/classify.js";
export type { Progress } from "./model/job.js";
export type { Metrics } from "./stats/metrics.js";
export type {
  ClassifyOptions,
  Evaluation,
  ExecutorOptions,
  ExplainOptions,
  Explanation,
  Input,
  Outcome,
  Skipped,
  Split,
  SplitOptions,
  Summary,
};

export interface SortOptions extends InboxOptions {
  /** Tells what would be done, and writes nothing. */
  dryRun?: boolean;
}

/** A model, ready to use. Its worker processes start with the first document. */
export interface Sorter {
  classes: string[];
  /** The SHA-256 of the model's file. */
  hash: string;
  /** The confidence from which an answer is accepted at the default effort. */
  threshold: number;
  /** What training measured. */
  summary: Summary;
  /**
   * Classifies one document, or throws a `PagesortError` that says why it cannot be read.
   * @example const { label, confidence } = await sorter.classify("scan.pdf");
   */
  classify(input: Input, options?: ClassifyOptions): Promise<Classified>;
  /**
   * Classifies files and folders on all cores, in input order. An unreadable file gives `{ file, error }`.
   * @example for await (const result of sorter.classifyAll(["inbox/"])) console.log(result);
   */
  classifyAll(
    inputs: Iterable<Input> | AsyncIterable<Input>,
    options?: ClassifyOptions,
  ): AsyncGenerator<Result>;
  /**
   * Scores the model on a folder of class folders, a CSV manifest or an RVL-CDIP label file.
   * @example const { accuracy } = await sorter.evaluate("held-back/");
   */
  evaluate(data: string, options?: ClassifyOptions): Promise<Evaluation>;
  /**
   * Classifies one document, and tells what each stream said of it.
   * @example const { opinions, words } = await sorter.explain("scan.pdf");
   */
  explain(input: Input, options?: ExplainOptions): Promise<Explanation>;
  /**
   * Files a folder's documents under `out/<label>/`, as `pagesort sort` does, while it is iterated.
   * @example for await (const { file, output } of sorter.sort("inbox", "filed")) console.log(file, output);
   */
  sort(inbox: string, out: string, options?: SortOptions): AsyncGenerator<Outcome>;
  /**
   * Finds the documents in a scanned batch and, given `output`, writes each to a file there.
   * @example const { documents } = await sorter.split("batch.pdf", { output: "parts" });
   */
  split(input: Input, options?: SplitOptions): Promise<Split>;
  /** Writes the model's file, whole or not at all. */
  save(path: string): Promise<void>;
  /** Ends the workers and frees their memory. Without `redis`, a program may also just exit. */
  close(): Promise<void>;
}

export interface TrainOptions extends Choices, Watching, ExecutorOptions {
  /** For encrypted PDFs. */
  password?: string;
}

/**
 * Learns classes from a folder of class folders, a CSV manifest or an RVL-CDIP label file.
 * @example
 * const model = await train("examples/", { lang: "deu+eng" });
 * await model.save("office.pagesort");
 */
export async function train(
  data: string,
  options: TrainOptions = {},
): Promise<Sorter & { skipped: Skipped[] }> {
  const executor = await openExecutor(options);
  try {
    const { stored, skipped } = await learn(data, settingsFor(options), executor, options);
    return { ...sorterOf({ stored, executor: await openExecutor(options) }), skipped };
  } finally {
    await executor.close();
  }
}

/**
 * Opens a saved model or, with no path, the built-in one of RVL-CDIP's 16 classes.
 * @example const sorter = await load("office.pagesort", { jobs: 2 });
 */
export async function load(path?: string, options: ExecutorOptions = {}): Promise<Sorter> {
  const stored = await loadModel(path);
  return sorterOf({ stored, executor: await openExecutor(options) });
}

function sorterOf(engine: Engine): Sorter {
  const { model, bytes, hash } = engine.stored;
  return {
    classes: [...model.classes],
    hash,
    threshold: model.cascades.balanced.threshold,
    summary: model.summary,
    classify: (input, options) => classify(engine, input, options),
    classifyAll: (inputs, options) =>
      // A string is iterable too, by its letters.
      classifyEach(engine, expand(typeof inputs === "string" ? [inputs] : inputs), options),
    evaluate: async (data, options) =>
      (await evaluate(engine, await readDataset(data), options)).evaluation,
    explain: (input, options) => explain(engine, input, options),
    async *sort(inbox, out, options) {
      const found = await findInbox(inbox, out);
      const journal = await openJournal(out, { dryRun: options?.dryRun });
      checkBuiltIn(journal, engine.stored);
      yield* sortInbox(journal, found, engine, options);
    },
    split: (input, options) => split(engine, input, options),
    save: (path) => saveFile(path, bytes),
    close: () => engine.executor.close(),
  };
}
