import { PagesortError } from "../errors.js";
import { argmax } from "../stats/calibration.js";
import { dealFolds, NO_FOLD } from "../stats/folds.js";
import { mean, measure, type Outcome } from "../stats/metrics.js";
import { seeded, shuffled } from "../stats/random.js";
import type { Stream } from "../streams/stream.js";
import { type Cascade, judgeDocument, judgePage, type Stage } from "./cascade.js";
import type { Example } from "./corpus.js";
import { fitCalibration, toEvidence } from "./evidence.js";
import { fitJob, type Learned, type View } from "./fit.js";
import { type Executor, runAll, type Watching } from "./job.js";
import type { Model, Summary } from "./model.js";
import { orderStreams, PRICE, placeExits, type Trial } from "./plan.js";
import { type Settings, streamsOf } from "./settings.js";
import { cautiousThreshold, chooseThreshold, FEW_MISTAKES } from "./threshold.js";

/** An example with what each stream said of each page, through a fit that had not seen it. */
export interface Viewed {
  example: Example;
  label: number;
  views: Record<string, View>[];
}

export interface Fitted {
  classes: string[];
  learned: Record<string, Learned>;
  viewed: Viewed[];
}

/** Learns a model from examples whose features have been read. */
export async function trainModel(
  examples: Example[],
  settings: Settings,
  executor: Executor,
  watching: Watching = {},
) {
  return assemble(await fitStreams(examples, settings, executor, watching), settings);
}

/** Fits every stream that applies to any example, on folds and then on the whole. */
export async function fitStreams(
  examples: Example[],
  settings: Settings,
  executor: Executor,
  watching: Watching = {},
): Promise<Fitted> {
  const classes = [...new Set(examples.map(({ label }) => label))].sort();
  const viewed = examples.map(
    (example): Viewed => ({
      example,
      label: classes.indexOf(example.label),
      views: example.pages.map(() => ({})),
    }),
  );
  const folds = foldsOf(viewed, settings);
  const pages = viewed.flatMap(({ example: { pages, group }, label, views }, e) =>
    pages.map(({ features }, p) => ({
      features,
      into: views[p]!,
      label,
      group,
      weight: 1 / pages.length,
      fold: folds[e]!,
    })),
  );
  const fit = async (stream: string) => {
    const chosen = pages.filter(({ features }) => features[stream]);
    const input = chosen.map(({ into, ...page }) => ({
      ...page,
      features: page.features[stream]!,
    }));
    const options = { ...watching, subject: `the stream ${stream}` };
    const { learned, views } = await executor.run(
      fitJob,
      { stream, settings, classes, pages: input },
      options,
    );
    views.forEach((view, p) => {
      if (view) chosen[p]!.into[stream] = view;
    });
    return [stream, learned] as const;
  };
  const names = streamsOf(settings).map(({ name }) => name);
  const applicable = names.filter((name) => pages.some(({ features }) => features[name]));
  const learned = Object.fromEntries(await runAll("fitting", applicable, fit, executor, watching));
  return { classes, learned, viewed };
}

/** Near-duplicates share a fold, unless that would leave nothing to hold out. */
function foldsOf(viewed: Viewed[], { folds, seed }: Settings): number[] {
  const labels = viewed.map(({ label }) => label);
  if (new Set(labels).size === labels.length) {
    throw new PagesortError("BAD_DATA", "no class has more than one usable example", {
      remedy: "give two or more of each class; five is a good start",
    });
  }
  const groups = viewed.map(({ example }) => example.group);
  const dealt = dealFolds(labels, groups, folds, seeded(seed));
  return dealt.some((fold) => fold !== NO_FOLD)
    ? dealt
    : dealFolds(labels, [...groups.keys()], folds, seeded(seed));
}

/** More held-out pages than this would not change a stack's few weights. */
const MAX_TRIALS = 2000;
const MIN_MEASURED = 10;

/** Calibrates each stream, stacks them into cascades, and sets thresholds: all on held-out views. */
export async function assemble(
  { classes, learned, viewed }: Fitted,
  settings: Settings,
): Promise<Model> {
  const streams = streamsOf(settings).filter(({ name }) => learned[name]);
  const sizes = classes.map((_, c) => viewed.filter(({ label }) => label === c).length);
  const recorded: Model["streams"] = {};
  const streamAccuracy: Summary["streamAccuracy"] = {};
  for (const { name, extractor } of streams) {
    const pages = viewed.flatMap(({ views, label }) =>
      views.flatMap(({ [name]: view }) =>
        view ? [{ view, label, weight: 1 / views.length }] : [],
      ),
    );
    recorded[name] = {
      extractor,
      calibration: fitCalibration(pages, classes.length, settings.calibrate),
    };
    streamAccuracy[name] = mean(
      pages.map(({ view, label }) => Number(argmax(view.logits) === label)),
    );
  }

  const documents = viewed
    .map((document) => trialsOf(document, recorded))
    .filter((trials) => trials.length > 0);
  const sample = shuffled(documents.flat(), seeded(settings.seed)).slice(0, MAX_TRIALS);
  const order = (chosen: Stream[]) => orderStreams(chosen, sample, sizes, settings);
  const settle = (steps: ReturnType<typeof order>, price: number | null) =>
    settleThreshold(
      (at) => placeExits(steps, settings.cascade ? price : null, at),
      documents,
      classes,
      settings,
    );

  const steps = order(streams);
  const wordless = streams.filter(({ readsWords }) => !readsWords);
  const { cascade: balanced, outcomes } = await settle(steps, PRICE.balanced);
  const full = (await settle(steps, null)).cascade;
  const fast = wordless.length > 0 ? (await settle(order(wordless), PRICE.fast)).cascade : null;

  const measurable = outcomes.length >= MIN_MEASURED && outcomes.length >= 2.5 * classes.length;
  return {
    classes,
    settings: { ...settings, streams: streams.map(({ name }) => name) },
    streams: recorded,
    learned: Object.fromEntries(streams.map(({ name }) => [name, learned[name]!])),
    cascades: { fast, balanced, full },
    summary: {
      examples: Object.fromEntries(classes.map((name, c) => [name, sizes[c]!])),
      crossValidation: measurable ? measure(outcomes) : null,
      streamAccuracy,
      cautious:
        settings.threshold === null &&
        outcomes.filter(({ truth, guess }) => truth !== guess).length < FEW_MISTAKES,
    },
  };
}

function trialsOf({ example, label, views }: Viewed, streams: Model["streams"]): Trial[] {
  return views.flatMap((byStream, p) => {
    const evidence = Object.entries(streams).flatMap(([name, { calibration }]) =>
      byStream[name] ? [[name, toEvidence(byStream[name], calibration)] as const] : [],
    );
    if (evidence.length === 0) return [];
    const { typed } = example.pages[p]!;
    return [{ evidence: Object.fromEntries(evidence), label, weight: 1 / views.length, typed }];
  });
}

/** The threshold decides exits and how many pages are read, which decide the threshold: two rounds. */
async function settleThreshold(
  stagesAt: (threshold: number) => Stage[],
  documents: Trial[][],
  classes: string[],
  settings: Settings,
) {
  const run = (cascade: Cascade) =>
    Promise.all(documents.map((trials) => rehearse(trials, cascade, classes, settings)));
  let threshold = settings.threshold ?? cautiousThreshold(settings.precision);
  let stages = stagesAt(threshold);
  for (let round = 0; round < 2 && settings.threshold === null; round++) {
    if (round > 0) stages = stagesAt(threshold);
    const answers = (await run({ stages, threshold })).map(({ truth, guess, confidence }) => ({
      confidence,
      right: truth === guess,
    }));
    threshold = chooseThreshold(answers, settings.precision);
  }
  return { cascade: { stages, threshold }, outcomes: await run({ stages, threshold }) };
}

/** Judges a held-out document just as `classify` would. */
async function rehearse(
  trials: Trial[],
  { stages, threshold }: Cascade,
  classes: string[],
  { maxPages }: Settings,
): Promise<Outcome> {
  async function* verdicts() {
    for (const { evidence } of trials)
      yield judgePage(async (name) => evidence[name] ?? null, stages);
  }
  const { best, confidence } = (await judgeDocument(verdicts(), threshold, maxPages)) ?? {
    best: -1,
    confidence: 0,
  };
  return {
    truth: classes[trials[0]!.label]!,
    guess: classes[best] ?? null,
    confidence,
    accepted: confidence >= threshold,
  };
}
