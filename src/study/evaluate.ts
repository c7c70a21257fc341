import { bestGuess, type Failed, type Result } from "../model/classify.js";
import type { Dataset, Skipped } from "../model/dataset.js";
import { trimCache } from "../model/feature-cache.js";
import { type ClassifyOptions, classifyEach, type Engine } from "../model/sorter.js";
import { speller } from "../model/spelling.js";
import type { Source } from "../pages/scan.js";
import { type Interval, type Metrics, measure, type Outcome, wilson } from "../stats/metrics.js";

export interface Evaluation extends Metrics {
  documents: number;
  /** 95% intervals, which allow for the size of the data set alone. */
  intervals: Record<"accuracy" | "coverage" | "acceptedAccuracy", Interval>;
  /** Files that could not be read. They count as wrong. */
  failed: Failed[];
  /** Files and rows that have no label. They do not count. */
  skipped: Skipped[];
  /** Labels in the data that the model has no class for. Their documents count as wrong. */
  unknownClasses: string[];
}

/** What was said of a document that can be shown. */
export interface Answer extends Outcome {
  source: Source;
}

export interface Scored {
  evaluation: Evaluation;
  /** In the data set's order, as `results` are. */
  outcomes: Answer[];
  results: Result[];
  /** By the clock. */
  seconds: number;
}

/** Scores a model on labelled documents. */
export async function evaluate(
  engine: Engine,
  { documents, skipped }: Dataset,
  options: ClassifyOptions = {},
): Promise<Scored> {
  const start = performance.now();
  const { classes } = engine.stored.model;
  const respell = speller(classes);
  const sources = documents.map(({ source }) => source);
  const results: Result[] = [];
  for await (const result of classifyEach({ ...engine, cache: true }, sources, {
    ...options,
    unordered: false,
  })) {
    results.push(result);
    options.onProgress?.({ task: "classifying", done: results.length, total: sources.length });
  }
  await trimCache().catch(() => {});
  const outcomes = results.map(
    (result, i): Answer => ({
      source: sources[i]!,
      truth: respell(documents[i]!.label),
      guess: bestGuess(result),
      confidence: "error" in result ? 0 : result.confidence,
      accepted: !("error" in result) && result.label !== null,
    }),
  );
  const metrics = measure(outcomes);
  const evaluation: Evaluation = {
    ...metrics,
    documents: documents.length,
    intervals: intervalsOf(metrics, documents.length),
    failed: results.filter((result) => "error" in result),
    skipped,
    unknownClasses: [...new Set(outcomes.map(({ truth }) => truth))].filter(
      (name) => !classes.includes(name),
    ),
  };
  return { evaluation, outcomes, results, seconds: (performance.now() - start) / 1000 };
}

function intervalsOf({ accuracy, coverage, acceptedAccuracy }: Metrics, documents: number) {
  return {
    accuracy: wilson(accuracy, documents),
    coverage: wilson(coverage, documents),
    acceptedAccuracy: wilson(acceptedAccuracy ?? 0, Math.round(coverage * documents)),
  };
}
