import { PagesortError } from "../../errors.js";
import { type Example, readCorpus } from "../../model/corpus.js";
import { readDataset } from "../../model/dataset.js";
import { loader } from "../../model/fit.js";
import type { Executor, Watching } from "../../model/job.js";
import type { Settings } from "../../model/settings.js";
import type { Summary } from "../../stats/spatial/summaries.js";

/** A document as the point pattern of its first page with content. */
export interface Patterned extends Example {
  /** Word centres, on a square of `SIDE`. */
  x: Float32Array;
  y: Float32Array;
  curves: Record<Summary, Float32Array>;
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
  if (examples.length === 0) {
    throw new PagesortError("BAD_DATA", `${data} has no page with a layout`, {
      remedy: `for one, ${skipped.at(-1)?.reason}`,
    });
  }
  const load = loader();
  const documents = examples.map((example): Patterned => {
    const { x, y, K, L, G, F, J } = Object.fromEntries(
      Object.entries(load(example.pages[0]!.features.layout!)).map(([name, { data }]) => [
        name,
        data as Float32Array,
      ]),
    ) as Record<Summary | "x" | "y", Float32Array>;
    return { ...example, x, y, curves: { K, L, G, F, J } };
  });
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
