import { argmax } from "../stats/calibration.js";
import { mean, measure, type Outcome } from "../stats/metrics.js";
import { seeded, shuffled } from "../stats/random.js";
import type { Run, Stream } from "../streams/stream.js";
import { type Cascade, type Effort, judgeDocument, judgePage, type Stage } from "./cascade.js";
import type { Example } from "./corpus.js";
import { fitCalibration, toEvidence } from "./evidence.js";
import type { Learned, View } from "./fit.js";
import type { Job } from "./job.js";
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
      // Pages that the networks have seen would make them look surer than they are.
      heldOut === "none"
        ? { ...settings, threshold: settings.threshold ?? cautiousThreshold(settings.precision) }
        : settings,
    );

  const steps = order(streams);
  const wordless = streams.filter(({ readsWords }) => !readsWords);
  const { cascade: balanced, outcomes } = await settle(steps, PRICE.balanced);
  const full = (await settle(steps, null)).cascade;
  const fast = wordless.length > 0 ? (await settle(order(wordless), PRICE.fast)).cascade : null;

  const measurable =
    heldOut !== "none" && outcomes.length >= Math.max(MIN_MEASURED, 2.5 * classes.length);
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
        (heldOut === "none" ||
          outcomes.filter(({ truth, guess }) => truth !== guess).length < FEW_MISTAKES),
      heldOut,
      leftOut,
      runs: Object.fromEntries(
        streams.flatMap(({ name }) => (runs[name] ? [[name, runs[name]]] : [])),
      ),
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
    Promise.all(documents.map((trials) => judgeTrials(trials, cascade, classes, settings)));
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

/** Judges a document by its views, just as `classify` would by its pages. */
export async function rehearse(
  { classes, streams, cascades, settings }: Model,
  document: Viewed,
  effort: Effort = "balanced",
): Promise<Outcome> {
  const cascade = cascades[effort] ?? cascades.balanced;
  const outcome = await judgeTrials(trialsOf(document, streams), cascade, classes, settings);
  return { ...outcome, truth: document.example.label };
}

async function judgeTrials(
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
    truth: classes[trials[0]?.label ?? 0]!,
    guess: classes[best] ?? null,
    confidence,
    accepted: confidence >= threshold,
  };
}
