import { z } from "zod";
import { PagesortError } from "../../errors.js";
import type { Skipped } from "../../model/dataset.js";
import { type Executor, type Job, runAll, type Watching } from "../../model/job.js";
import { settingsFor } from "../../model/learn.js";
import { fitStreams, type Viewed } from "../../model/train.js";
import { argmax } from "../../stats/calibration.js";
import { byClass } from "../../stats/depth/location-slope.js";
import { groupBy } from "../../stats/groups.js";
import { mean, sum } from "../../stats/metrics.js";
import {
  type PermutationOptions,
  type PermutationTest,
  permutationTest,
  type Replicate,
} from "../../stats/spatial/permutation.js";
import { SUMMARIES, type Summary } from "../../stats/spatial/summaries.js";
import { RADII } from "../../streams/layout/curves.js";
import { classesOf, type Patterned, readPatterns } from "./patterns.js";

export interface CompareOptions extends Watching {
  /** The summary function that is tested; by default G, as in the paper. */
  function?: Summary;
  points?: "ink" | "words";
  /** Whether a page counts in its class's mean by its number of words, as in the paper's formula. */
  weighted?: boolean;
  permutations?: number;
  lang?: string;
  seed?: number;
  password?: string;
}

export interface Difference extends PermutationTest {
  classes: string[];
  /**
   * How often the `layout` stream picks the right one of these classes for a document that it has not
   * seen, each class counting the same. Null where a class has fewer than five to try.
   */
  accuracy: number | null;
}

export interface Comparison {
  function: Summary;
  points: "ink" | "words";
  weighted: boolean;
  permutations: number;
  /** How many documents of each class were compared. */
  documents: Record<string, number>;
  all: Difference;
  pairs: Difference[];
  skipped: Skipped[];
}

const MIN_TRIED = 5;

const Choices = z.object({
  function: z.enum(SUMMARIES).default("G"),
  weighted: z.boolean().default(false),
  permutations: z.int().min(1).max(99_999).default(999),
});

export const permuteJob: Job<PermutationOptions & { tests: Replicate[][][] }, PermutationTest[]> = {
  name: "permute",
  run: async ({ tests, ...options }) => tests.map((groups) => permutationTest(groups, options)),
};

/**
 * Tests whether the classes' first pages differ in layout, all together and pair by pair. Since a
 * difference can be certain and yet too small to sort by, it also cross-validates the `layout` stream.
 */
export async function compare(
  data: string,
  executor: Executor,
  options: CompareOptions = {},
): Promise<{ comparison: Comparison; documents: Patterned[] }> {
  const { data: chosen, error } = Choices.safeParse(options);
  if (error)
    throw new PagesortError("BAD_OPTION", `${error.issues[0]!.path}: ${error.issues[0]!.message}`);
  const { function: name, weighted, permutations } = chosen;
  const { lang, signal } = options;
  const set = { "layout.points": options.points };
  const settings = settingsFor({ streams: ["layout"], lang, seed: options.seed, set });
  const { documents: read, skipped } = await readPatterns(data, settings, executor, options);
  const members = groupBy(read, ({ label }) => label);
  const isAlone = ({ label }: Patterned) => members.get(label)!.length === 1;
  for (const { file } of read.filter(isAlone))
    skipped.push({ file, reason: `${file} is the only document of its class` });
  const documents = read.filter((document) => !isAlone(document));
  const classes = classesOf(documents, data);
  const { viewed } = await fitStreams(documents, settings, executor, options);

  const curves = classes.map((label) =>
    members.get(label)!.map(({ patterns: [first] }) => ({
      curve: first![name],
      weight: weighted ? first!.x.length : 1,
    })),
  );
  const tried = viewed.filter(({ views }) => views[0]!.layout);
  const triedByClass = byClass(
    tried,
    tried.map(({ label }) => label),
    classes.length,
  );
  const test = async (sets: number[][]): Promise<Difference[]> => {
    const tests = sets.map((labels) => labels.map((label) => curves[label]!));
    const input = { tests, max: RADII.max, permutations, seed: settings.seed };
    const results = await executor.run(permuteJob, input, { subject: "the test", signal });
    return sets.map((labels, i) => ({
      classes: labels.map((label) => classes[label]!),
      ...results[i]!,
      accuracy: accuracyAmong(labels, triedByClass),
    }));
  };
  const labels = [...classes.keys()];
  // Each class's pairs with the later ones make one job.
  const rows = labels.slice(0, -1).map((a) => labels.slice(a + 1).map((b) => [a, b]));
  const [all, ...each] = (
    await runAll("permuting", [[labels], ...rows], test, executor, options)
  ).flat();
  const comparison: Comparison = {
    ...chosen,
    points: settings.layout.points,
    documents: Object.fromEntries(classes.map((label) => [label, members.get(label)!.length])),
    all: all!,
    pairs: each,
    skipped,
  };
  return { comparison, documents };
}

function accuracyAmong(labels: number[], tried: Viewed[][]): number | null {
  const hits = labels.map((own, place) =>
    tried[own]!.map(({ views }) => {
      const scores = labels.map((c) => sum(views.map(({ layout }) => layout!.logits[c]!)));
      return Number(argmax(scores) === place);
    }),
  );
  return hits.every(({ length }) => length >= MIN_TRIED) ? mean(hits.map(mean)) : null;
}
