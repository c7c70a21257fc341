import { bestGuess, type Failed, type Result } from "../model/classify.js";
import type { Dataset, Skipped } from "../model/dataset.js";
import { trimCache } from "../model/feature-cache.js";
import { type ClassifyOptions, classifyEach, type Engine } from "../model/sorter.js";
import { speller } from "../model/spelling.js";
import { type Metrics, measure, type Outcome } from "../stats/metrics.js";

export interface Evaluation extends Metrics {
  documents: number;
  /** Files that could not be read. They count as wrong. */
  failed: Failed[];
  /** Files and rows that have no label. They do not count. */
  skipped: Skipped[];
  /** Labels in the data that the model has no class for. Their documents count as wrong. */
  unknownClasses: string[];
}

/** Scores a model on labelled documents. `outcomes` and `results` are in the data set's order. */
export async function evaluate(
  engine: Engine,
  { documents, skipped }: Dataset,
  options: ClassifyOptions = {},
) {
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
    (result, i): Outcome => ({
      truth: respell(documents[i]!.label),
      guess: bestGuess(result),
      confidence: "error" in result ? 0 : result.confidence,
      accepted: !("error" in result) && result.label !== null,
    }),
  );
  const evaluation: Evaluation = {
    ...measure(outcomes),
    documents: documents.length,
    failed: results.filter((result) => "error" in result),
    skipped,
    unknownClasses: [...new Set(outcomes.map(({ truth }) => truth))].filter(
      (name) => !classes.includes(name),
    ),
  };
  return { evaluation, outcomes, results };
}
