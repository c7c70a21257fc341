import { bestGuess, type Classified, modelOf, resultOf } from "../../model/classify.js";
import {
  changedMeanwhile,
  type Document,
  type Opening,
  prepare,
  withDocument,
} from "../../model/document.js";
import { toEvidence } from "../../model/evidence.js";
import { view } from "../../model/fit.js";
import type { Job } from "../../model/job.js";
import type { Model } from "../../model/model.js";
import {
  type ClassifyOptions,
  type Engine,
  type Input,
  judgingOf,
  toSource,
} from "../../model/sorter.js";
import type { Tensors } from "../../nn/tensor.js";
import { argmax, softmax } from "../../stats/calibration.js";
import { sum } from "../../stats/metrics.js";
import type { Stream } from "../../streams/stream.js";
import { timed } from "../cpu-time.js";
import { type Drawing, drawingOf } from "./drawing.js";
import { type CountedChain, type CountedWord, countedChains, countedWords } from "./words.js";

/** What one stream says of one page. */
export interface StreamOpinion {
  stream: string;
  /** Its best guess. */
  label: string;
  /** Every class, calibrated and summing to 1. */
  scores: Record<string, number>;
  /** By how many usual deviations the page lies further from that class than its examples do. */
  strangeness: number;
  /** Its share of the vote when every stream runs. */
  weight: number;
  /** Whether the cascade went as far as this stream for the document's answer. */
  used: boolean;
  /** CPU milliseconds, with the page decoded and read, and any network loaded. */
  ms: number;
}

/** A document's result, and the reasons for it on one of its pages. */
export interface Explanation extends Classified {
  /** The page that is explained. */
  page: number;
  /** CPU milliseconds that streams share: to decode the page and find its ink, and for its words. */
  shared: { decoding: number; words: number | null };
  /** In the cascade's order, for the streams that apply to the page. None if it is blank. */
  opinions: StreamOpinion[];
  /** The keyword chains of any class that are on the page, the best guess's first. */
  chains: CountedChain[];
  /** The words that most lead the `text` stream to the best guess. */
  words: CountedWord[];
  /** Only if asked for. */
  drawing?: Drawing;
}

export interface ExplainOptions extends ClassifyOptions {
  /** By default, the page that counted most for the document's answer. */
  page?: number;
  /** Whether to add the page's regions, points, curves and DD-plot. */
  drawing?: boolean;
}

/**
 * Classifies a document just as `classify` does, then asks every stream about one page.
 * @example const { label, opinions, words } = await explain(engine, "scan.pdf");
 */
export async function explain(
  { stored, executor }: Engine,
  input: Input,
  options: ExplainOptions = {},
): Promise<Explanation> {
  const { onProgress, signal, page, drawing } = options;
  const judging = judgingOf(options);
  const source = await toSource(input);
  return executor.run(
    explainJob,
    { ...judging, page, drawing, source, cache: false, model: stored.hash },
    { subject: source.name, attachment: stored.bytes, onProgress, signal },
  );
}

/** The streams that have run in this process, so that loading them is not timed. */
const warm = new WeakSet<Stream>();

export const explainJob: Job<Opening & ExplainOptions & { model: string }, Explanation> = {
  name: "explain",
  async run(input, context) {
    const { model, streams } = await modelOf(input.model, context);
    await prepare(streams, model.settings, context);
    const open = <Result>(use: (document: Document) => Promise<Result>) =>
      withDocument(input, model.settings, context, use);

    const { result, page, asked } = await open(async (document) => {
      if (input.page !== undefined) await document.page(input.page);
      const result = await resultOf(document, model, streams, input);
      const page =
        input.page ?? result.pages[argmax(result.pages.map((read) => read.confidence))]!.page;
      const mayRead = input.effort !== "fast" || (await document.is(page, "typed"));
      const asked = (await document.is(page, "blank"))
        ? []
        : streams.filter(({ readsWords }) => mayRead || !readsWords);
      for (const stream of asked.filter((stream) => !warm.has(stream))) {
        if (!result.streams.includes(stream.name)) await ask(stream, document, page, model);
        warm.add(stream);
      }
      return { result, page, asked };
    });

    // Opened afresh, since a page remembers the work that is to be timed.
    return open(async (document) => {
      if (document.sha256 !== result.sha256) throw changedMeanwhile(result.file);
      const { features, ...heard } = await hear(document, page, asked, model, result.streams);
      const label = model.classes.indexOf(bestGuess(result) ?? "");
      const sheet = await document.page(page);
      const explanation: Explanation = {
        ...result,
        page,
        ...heard,
        chains: features.keywords ? countedChains(features.keywords, model, label) : [],
        words: features.text ? countedWords(await sheet.words(), model, label) : [],
      };
      if (input.drawing)
        explanation.drawing = drawingOf((await sheet.size()) !== null, features, model, result);
      return explanation;
    });
  },
};

async function ask(stream: Stream, document: Document, page: number, model: Model) {
  const { features } = await document.extract(page, stream);
  if (!features) return null;
  const seen = await view(stream, features, model.learned[stream.name]!);
  return { features, ...toEvidence(seen, model.streams[stream.name]!.calibration) };
}

/** Runs these streams on one page, and times each. */
async function hear(
  document: Document,
  number: number,
  streams: Stream[],
  model: Model,
  used: string[],
) {
  const { classes } = model;
  const { value: page, ms: decoding } = await timed(async () => {
    const page = await document.page(number);
    await page.boxes();
    return page;
  });
  const readsWords = streams.some((stream) => stream.readsWords);
  const shared = { decoding, words: readsWords ? (await timed(() => page.words())).ms : null };

  const { stages } = model.cascades.full;
  const { weights } = stages.at(-1)!;
  const features: Record<string, Tensors> = {};
  const opinions: StreamOpinion[] = [];
  for (const [s, { stream: name }] of stages.entries()) {
    const stream = streams.find((candidate) => candidate.name === name);
    const { value, ms } = await timed(async () => stream && ask(stream, document, number, model));
    if (!value) continue;
    features[name] = value.features;
    const scores = softmax(value.logProbabilities);
    const best = argmax(scores);
    opinions.push({
      stream: name,
      label: classes[best]!,
      scores: Object.fromEntries(classes.map((label, c) => [label, scores[c]!])),
      strangeness: Math.min(value.strangeness[best]!, value.strangeness[classes.length + best]!),
      weight: weights[s]! / (sum(weights) || 1),
      used: used.includes(name),
      ms,
    });
  }
  return { shared, opinions, features };
}
