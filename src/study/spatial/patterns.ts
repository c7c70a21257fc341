import { PagesortError } from "../../errors.js";
import { type Example, type ReadPage, readCorpus } from "../../model/corpus.js";
import { readDataset } from "../../model/dataset.js";
import { loader } from "../../model/fit.js";
import type { Executor, Watching } from "../../model/job.js";
import type { Settings } from "../../model/settings.js";
import type { Summary } from "../../stats/spatial/summaries.js";

/** A page's word centres, on a square of `SIDE`, and their summary functions. */
export type PagePattern = Record<"x" | "y" | Summary, Float32Array>;

export interface Patterned extends Example {
  /** One for each of `pages`. */
  patterns: PagePattern[];
}

/** Reads a data set with these settings, whose one stream is `layout`. */
export async function readPatterns(
  data: string,
  settings: Settings,
  executor: Executor,
  options: Watching & { password?: string },
) {
  const dataset = await readDataset(data);
  const { examples, skipped } = await readCorpus(dataset, settings, executor, options);
  const load = loader();
  const patternOf = ({ features }: ReadPage) => {
    const named = Object.entries(load(features.layout!)).map(([name, { data }]) => [name, data]);
    return Object.fromEntries(named) as PagePattern;
  };
  const documents = examples.map(
    (example): Patterned => ({ ...example, patterns: example.pages.map(patternOf) }),
  );
  return { documents, skipped };
}

/** The documents' classes, in order. There must be two to tell apart. */
export function classesOf(documents: Example[], data: string): string[] {
  const classes = [...new Set(documents.map(({ label }) => label))].sort();
  if (classes.length >= 2) return classes;
  throw new PagesortError(
    "BAD_DATA",
    `${data} has too few pages with a layout to set side by side`,
    {
      remedy: "give two classes or more, each of two documents or more",
    },
  );
}
