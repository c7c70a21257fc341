import { argmax } from "../stats/calibration.js";
import { mean, measure, type Outcome } from "../stats/metrics.js";
import { seeded, shuffled } from "../stats/random.js";
import type { Run, Stream } from "../streams/stream.js";
import { type Cascade, type Effort, judgeDocument, judgePage, type Stage } from "./cascade.js";
import type { Example } from "./corpus.js";
import { fitCalibration, toEvidence } from "./evidence.js";
import type { Learned, View } from "./fit.js";
import type { Job } from "./job.js";
import { fitMeta, type Meta, type Witnessed } from "./meta.js";
import type { Model, Summary } from "./model.js";
import { orderStreams, PRICE, placeExits, type Trial } from "./plan.js";
import { type Settings, streamsOf } from "./settings.js";
import { cautiousThreshold, chooseThreshold, FEW_MISTAKES } from "./threshold.js";

/** An example with what each stream said of each page, through a fit that had not seen it. */
export interface Viewed {
  example: Example;
  label: number;
  views: Record<string, View>[];
  /** Whether any views that it has are only to fit a meta-classifier on, and not to measure by. */
  forMeta?: boolean;
}

export interface Fitted {
  classes: string[];
  learned: Record<string, Learned>;
  viewed: Viewed[];
  /** By stream, for those that trained a network. */
  runs?: Record<string, Run[]>;
  heldOut?: Summary["heldOut"];
  leftOut?: string[];
}

/** `assemble` in a worker, as it takes seconds and would hold up a server. */
export const assembleJob: Job<{ fitted: Fitted; settings: Settings }, Model> = {
  name: "assemble",
  run: ({ fitted, settings }) => assemble(fitted, settings),
};

/** More held-out pages than this would not change a stack's few weights. */
const MAX_TRIALS = 2000;
const MIN_MEASURED = 10;

/** Calibrates each stream, stacks them into cascades, and sets thresholds: all on held-out views. */
export async function assemble(
  { classes, learned, viewed, runs = {}, heldOut = "folds", leftOut = [] }: Fitted,
  settings: Settings,
): Promise<Model> {
  const streams = streamsOf(settings).filter(({ name }) => learned[name]);
  const taught = viewed.filter(({ example }) => !example.validation);
  const sizes = classes.map((_, c) => taught.filter(({ label }) => label === c).length);
  const held = viewed.filter(({ forMeta }) => !forMeta);
  const recorded: Model["streams"] = {};
  const streamAccuracy: Summary["streamAccuracy"] = {};
  for (const { name, extractor } of streams) {
    const pages = held.flatMap(({ views, label }) =>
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

  const tried = (chosen: Viewed[]) =>
    chosen
      .map((document): Tried => ({ ...document, trials: trialsOf(document, recorded) }))
      .filter(({ trials }) => trials.length > 0);
  const documents = tried(held);
  const trials = documents.flatMap((document) => document.trials);
  const sample = shuffled(trials, seeded(settings.seed)).slice(0, MAX_TRIALS);
  const order = (chosen: Stream[]) => orderStreams(chosen, sample, sizes, settings);
  const steps = order(streams);
  const stacked =
    settings.meta &&
    (await fitMeta(
      witnessed(tried(viewed.filter(({ forMeta }) => forMeta)), steps),
      witnessed(documents, steps),
      settings.meta,
      { ...settings, classes: classes.length },
    ));

  // Pages that the networks have seen would make them look surer than they are.
  const fixed =
    settings.threshold ?? (heldOut === "none" ? cautiousThreshold(settings.precision) : null);
  const settle = async (steps: Steps, price: number | null, metas?: typeof stacked) => {
    const judgeAll = async (cascade: Cascade) => {
      const outcomes: Outcome[] = [];
      for (const [d, { trials }] of documents.entries()) {
        const used = topped(cascade, metas?.fair[d]);
        const { scores, ...outcome } = await judgeTrials(trials, used, classes, settings);
        outcomes.push(outcome);
      }
      return outcomes;
    };
    const stagesAt = (at: number) => placeExits(steps, settings.cascade ? price : null, at);
    const cascade = await settleThreshold(stagesAt, judgeAll, { ...settings, threshold: fixed });
    return { cascade: topped(cascade, metas?.meta), outcomes: await judgeAll(cascade) };
  };
  const wordless = streams.filter(({ readsWords }) => !readsWords);
  const { cascade: balanced, outcomes } = await settle(steps, PRICE.balanced, stacked);
  const full = settings.cascade ? (await settle(steps, null, stacked)).cascade : balanced;
  const fast = wordless.length > 0 ? (await settle(order(wordless), PRICE.fast)).cascade : null;

  const measurable =
    heldOut !== "none" && outcomes.length >= Math.max(MIN_MEASURED, 2.5 * classes.length);
  return {
    classes,
    // A model names no file.
    settings: { ...settings, from: null, streams: streams.map(({ name }) => name) },
    streams: recorded,
    learned: Object.fromEntries(streams.map(({ name }) => [name, learned[name]!])),
    cascades: { fast, balanced, full },
    summary: {
      examples: Object.fromEntries(classes.map((name, c) => [name, sizes[c]!])),
      crossValidation: measurable ? measure(outcomes) : null,
      streamAccuracy,
      cautious:
        settings.threshold === null &&
        (heldOut === "none" ||
          outcomes.filter(({ truth, guess }) => truth !== guess).length < FEW_MISTAKES),
      heldOut,
      leftOut,
      runs: Object.fromEntries([
        ...streams.flatMap(({ name }) => (runs[name] ? [[name, runs[name]]] : [])),
        ...(stacked ? [["meta", [stacked.run]]] : []),
      ]),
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

type Steps = ReturnType<typeof orderStreams>;
type Tried = Viewed & { trials: Trial[] };

function witnessed(documents: Tried[], steps: Steps): Witnessed[] {
  return documents.map(({ trials, label, example: { group } }) => {
    const pages = trials.map(({ evidence }) => steps.map(({ stream }) => evidence[stream.name]!));
    return { pages: pages.filter((page) => page.every(Boolean)), label, group };
  });
}

/** The cascade with a meta-classifier at its last stage. */
function topped(cascade: Cascade, meta: Meta | undefined): Cascade {
  const { stages } = cascade;
  return meta ? { ...cascade, stages: stages.with(-1, { ...stages.at(-1)!, meta }) } : cascade;
}

/** The threshold decides exits and how many pages are read, which decide the threshold: two rounds. */
async function settleThreshold(
  stagesAt: (threshold: number) => Stage[],
  judgeAll: (cascade: Cascade) => Promise<Outcome[]>,
  settings: Settings,
): Promise<Cascade> {
  let threshold = settings.threshold ?? cautiousThreshold(settings.precision);
  let stages = stagesAt(threshold);
  for (let round = 0; round < 2 && settings.threshold === null; round++) {
    if (round > 0) stages = stagesAt(threshold);
    const answers = (await judgeAll({ stages, threshold })).map(({ truth, guess, confidence }) => ({
      confidence,
      right: truth === guess,
    }));
    threshold = chooseThreshold(answers, settings.precision);
  }
  return { stages, threshold };
}

/** `scores` is null where no stream saw any page. */
type Rehearsed = Outcome & { scores: Float64Array | null };

/** Judges a document by its views, just as `classify` would by its pages. */
export async function rehearse(
  { classes, streams, cascades, settings }: Model,
  document: Viewed,
  effort: Effort = "balanced",
): Promise<Rehearsed> {
  const cascade = cascades[effort] ?? cascades.balanced;
  const outcome = await judgeTrials(trialsOf(document, streams), cascade, classes, settings);
  return { ...outcome, truth: document.example.label };
}

async function judgeTrials(
  trials: Trial[],
  { stages, threshold }: Cascade,
  classes: string[],
  { maxPages }: Settings,
): Promise<Rehearsed> {
  async function* verdicts() {
    for (const { evidence } of trials)
      yield judgePage(async (name) => evidence[name] ?? null, stages);
  }
  const { best, confidence, scores } = (await judgeDocument(verdicts(), threshold, maxPages)) ?? {
    best: -1,
    scores: null,
    confidence: 0,
  };
  return {
    truth: classes[trials[0]?.label ?? 0]!,
    guess: classes[best] ?? null,
    confidence,
    accepted: confidence >= threshold,
    scores,
  };
}
