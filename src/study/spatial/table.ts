// Slavin and Janiszewski's table 2: each classifier on each summary function.
import { PagesortError } from "../../errors.js";
import { judgeDocument, NO_EXIT } from "../../model/cascade.js";
import type { Skipped } from "../../model/dataset.js";
import { type Executor, type Job, runAll, type Watching } from "../../model/job.js";
import { settingsFor } from "../../model/learn.js";
import { speller } from "../../model/spelling.js";
import { toVerdict } from "../../model/stack.js";
import { argmax } from "../../stats/calibration.js";
import { type ClassifierOptions, fitClassifier } from "../../stats/depth/classifiers.js";
import type { DepthName } from "../../stats/depth/depth.js";
import {
  byClass,
  type Curves,
  chooseSpace,
  locationSlope,
  type Space,
} from "../../stats/depth/location-slope.js";
import { dealFolds } from "../../stats/folds.js";
import { mean } from "../../stats/metrics.js";
import { seeded } from "../../stats/random.js";
import { SUMMARIES, type Summary } from "../../stats/spatial/summaries.js";
import { partsOf } from "../trial.js";
import { classesOf, readPatterns } from "./patterns.js";

/** The table's rows, under the paper's names. */
export const ROWS = { "dd-alpha": "DDα", "max-depth": "maxDepth", knn: "kNN", lda: "LDA" };
type Row = keyof typeof ROWS;

export interface TableOptions extends Watching {
  /** Documents to test on, in place of half of the data. */
  test?: string;
  points?: "ink" | "words";
  depth?: DepthName;
  /** By default each cell's is chosen by cross-validation on the training half. */
  space?: Space;
  /** How many of a document's pages with content are read; by default as the recipe does. */
  maxPages?: number;
  lang?: string;
  seed?: number;
  password?: string;
}

export interface Cell {
  classifier: Row;
  function: Summary;
  space: Space;
  accuracy: number;
}

export interface SpatialTable {
  classes: string[];
  /** How many documents are in each half. */
  train: number;
  test: number;
  points: "ink" | "words";
  depth: DepthName;
  cells: Cell[];
  /** Picked on the test half, so it flatters a little. */
  best: Cell;
  skipped: Skipped[];
}

interface Trial extends ClassifierOptions {
  train: Curves;
  /** Documents, each with a curve a page. */
  test: { curves: ArrayLike<number>[]; label: number }[];
  space?: Space;
}

export const cellJob: Job<Trial, Pick<Cell, "space" | "accuracy">> = {
  name: "spatial-cell",
  async run({ train, test, space: given, ...options }) {
    const space = given ?? chooseSpace(train, options);
    const points = train.curves.map((curve) => locationSlope(curve, space));
    const classify = fitClassifier(byClass(points, train.labels, train.classes), options);
    const isRight = async ({ curves, label }: Trial["test"][number]) => {
      async function* verdicts() {
        for (const curve of curves)
          yield toVerdict(Float64Array.from(classify(locationSlope(curve, space))), 1);
      }
      return Number((await judgeDocument(verdicts(), NO_EXIT, curves.length))!.best === label);
    };
    return { space, accuracy: mean(await Promise.all(test.map(isRight))) };
  },
};

/**
 * Trains on half of each class and tests on the rest. Near-duplicates stay in one half. A folder
 * that holds `train` and `test` is already split.
 */
export async function spatialTable(
  given: string,
  executor: Executor,
  options: TableOptions = {},
): Promise<SpatialTable> {
  const { data, test: apart } = await partsOf(given, options.test);
  const { lang, maxPages, space, signal } = options;
  const set = { "layout.points": options.points, "layout.depth": options.depth };
  const settings = settingsFor({
    recipe: "point-process",
    lang,
    maxPages,
    seed: options.seed,
    set,
  });
  const { seed, layout } = settings;
  const { documents, skipped } = await readPatterns(data, settings, executor, options);
  const classes = classesOf(documents, data);
  const respell = speller(classes);
  const labelOf = ({ label }: { label: string }) => classes.indexOf(respell(label));

  let [train, test] = [documents, documents];
  if (apart === undefined) {
    const groups = documents.map(({ group }) => group);
    const halves = dealFolds(documents.map(labelOf), groups, 2, seeded(seed));
    train = documents.filter((_, i) => halves[i] !== 1);
    test = documents.filter((_, i) => halves[i] === 1);
  } else {
    const read = await readPatterns(apart, settings, executor, options);
    test = read.documents;
    skipped.push(...read.skipped);
  }
  if (test.length === 0) {
    throw new PagesortError("BAD_DATA", `${data} leaves nothing to test on`, {
      remedy: "give each class two different documents or more",
    });
  }

  const pages = train.flatMap(({ patterns, label, group }) =>
    patterns.map((pattern) => ({ pattern, label, group })),
  );
  const fill = async ([classifier, name]: [Row, Summary]): Promise<Cell> => {
    const trial = {
      train: {
        curves: pages.map(({ pattern }) => pattern[name]),
        labels: pages.map(labelOf),
        groups: pages.map(({ group }) => group),
        classes: classes.length,
      },
      test: test.map((document) => ({
        curves: document.patterns.map((pattern) => pattern[name]),
        label: labelOf(document),
      })),
      space,
    };
    const method = { classifier, depth: layout.depth, outsiders: layout.outsiders, seed };
    const run = { subject: `${classifier} on ${name}`, signal };
    const scored = await executor.run(cellJob, { ...trial, ...method }, run);
    return { classifier, function: name, ...scored };
  };
  const places = (Object.keys(ROWS) as Row[]).flatMap((classifier) =>
    SUMMARIES.map((name): [Row, Summary] => [classifier, name]),
  );
  const cells = await runAll("classifying", places, fill, executor, options);
  return {
    classes,
    train: train.length,
    test: test.length,
    points: layout.points,
    depth: layout.depth,
    cells,
    best: cells[argmax(cells.map(({ accuracy }) => accuracy))]!,
    skipped,
  };
}
