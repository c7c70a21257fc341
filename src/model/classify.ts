import { type ErrorReport, PagesortError } from "../errors.js";
import type { Stream } from "../streams/stream.js";
import { type Effort, judgeDocument, judgePage } from "./cascade.js";
import { contentPages, type Document, type Opening, prepare, withDocument } from "./document.js";
import { toEvidence } from "./evidence.js";
import { view } from "./fit.js";
import type { Job, JobContext } from "./job.js";
import type { Model } from "./model.js";
import { decodeModel } from "./model-file.js";
import { streamsOf } from "./settings.js";
import type { Verdict } from "./stack.js";

export interface PageResult {
  page: number;
  label: string | null;
  confidence: number;
}

export interface Classified {
  file: string;
  /** The best guess if `confidence` reaches the threshold, else null. */
  label: string | null;
  /** Why `label` is null. */
  reason: "low-confidence" | "unfamiliar" | "blank" | null;
  /** The chance that the best guess is right, allowing that the document may be of no known class. */
  confidence: number;
  /** Every class, summing to 1. The largest is the best guess, accepted or not. */
  scores: Record<string, number>;
  /** The pages that were read, or all with `perPage`. */
  pages: PageResult[];
  sha256: string;
  pageCount: number;
  /** The SHA-256 of the model's file. */
  model: string;
  /** The streams that ran. */
  streams: string[];
}

export interface Failed {
  file: string;
  error: ErrorReport;
}

export type Result = Classified | Failed;

/** How a model is used. What is left out is as the model was trained. */
export interface Judging {
  /** `fast` never runs OCR, `balanced` (the default) stops when it is sure, `full` runs every stream. */
  effort?: Effort;
  /** The confidence from which an answer is accepted. */
  threshold?: number;
  /** How many pages with content are read while a document is in doubt. */
  maxPages?: number;
  /** Labels every page as well. It never changes the document's label. */
  perPage?: boolean;
}

const loaded = new Map<string, { model: Model; streams: Stream[] }>();

/** The model of this hash, ready to run. A worker keeps the last two, so a swap costs nothing more. */
export async function modelOf(hash: string, context: JobContext) {
  if (!loaded.has(hash)) {
    const model = decodeModel(await context.attachment(), "the model");
    if (loaded.size > 1) loaded.delete(loaded.keys().next().value!);
    loaded.set(hash, { model, streams: streamsOf(model.settings) });
  }
  return loaded.get(hash)!;
}

export const classifyJob: Job<Opening & Judging & { model: string }, Classified> = {
  name: "classify",
  async run(input, context) {
    const { model, streams } = await modelOf(input.model, context);
    const { stages } = model.cascades[input.effort ?? "balanced"] ?? model.cascades.balanced;
    const reachable = streams.filter(({ name }) => stages.some(({ stream }) => stream === name));
    await prepare(reachable, model.settings, context);
    return withDocument(input, model.settings, context, (document) =>
      resultOf(document, model, streams, input),
    );
  },
};

/** `classifyDocument`'s answer, with the file and the model's hash that it is about. */
export async function resultOf(
  document: Document,
  model: Model,
  streams: Stream[],
  input: Judging & { model: string },
): Promise<Classified> {
  return {
    file: document.name,
    ...(await classifyDocument(document, model, streams, input)),
    sha256: document.sha256,
    pageCount: document.pageCount,
    model: input.model,
  };
}

export async function classifyDocument(
  document: Document,
  model: Model,
  streams: Stream[],
  judging: Judging,
) {
  const { classes, cascades, settings } = model;
  const { effort = "balanced", maxPages = settings.maxPages } = judging;
  // Plain text needs no OCR, so at any effort it goes to the streams that read words.
  const wordsOnly = effort === "fast" && !(cascades.fast && (await document.is(1, "pictured")));
  const cascade = cascades[wordsOnly ? "balanced" : effort]!;
  const threshold = judging.threshold ?? cascade.threshold;
  // A stricter threshold must not refuse a page that further streams would have made sure of.
  const stages = cascade.stages.map((stage) =>
    threshold > cascade.threshold ? { ...stage, exit: Math.max(stage.exit, threshold) } : stage,
  );

  const ran = new Set<string>();
  const verdicts = new Map<number, Verdict | null>();
  const judge = async (number: number) => {
    if (wordsOnly && !(await document.is(number, "typed"))) {
      const problem = `${document.name} needs OCR for this model, which --effort fast never runs`;
      throw new PagesortError("NO_STREAM", problem, { remedy: "use --effort balanced" });
    }
    const ask = async (name: string) => {
      const stream = streams.find((candidate) => candidate.name === name)!;
      const { features } = await document.extract(number, stream);
      if (!features) return null;
      ran.add(name);
      return toEvidence(
        await view(stream, features, model.learned[name]!),
        model.streams[name]!.calibration,
      );
    };
    verdicts.set(number, await judgePage(ask, stages));
    return verdicts.get(number)!;
  };
  async function* content() {
    const mayOcr = effort !== "fast" && streams.some(({ readsWords }) => readsWords);
    for await (const number of contentPages(document, mayOcr)) yield judge(number);
  }

  const whole = await judgeDocument(content(), threshold, maxPages);
  if (!whole && verdicts.size > 0) {
    throw new PagesortError("NO_STREAM", `no stream of this model can read ${document.name}`);
  }
  const labelOf = (verdict?: Verdict | null) =>
    verdict && verdict.confidence >= threshold ? classes[verdict.best]! : null;
  const pages: PageResult[] = [];
  const read = whole && !judging.perPage ? Math.max(...verdicts.keys()) : document.pageCount;
  for (let page = 1; page <= read; page++) {
    if (whole && judging.perPage && !verdicts.has(page) && !(await document.is(page, "blank")))
      await judge(page);
    const verdict = verdicts.get(page);
    pages.push({ page, label: labelOf(verdict), confidence: verdict?.confidence ?? 0 });
  }
  return {
    label: labelOf(whole),
    reason: reasonFor(whole, threshold),
    confidence: whole?.confidence ?? 0,
    scores: Object.fromEntries(
      classes.map((name, c) => [name, whole?.scores[c] ?? 1 / classes.length]),
    ),
    pages,
    streams: [...ran],
  };
}

function reasonFor(verdict: Verdict | null, threshold: number): Classified["reason"] {
  if (!verdict) return "blank";
  if (verdict.confidence >= threshold) return null;
  const sureOfClass = verdict.scores[verdict.best]! >= threshold;
  return verdict.known < 0.5 || (sureOfClass && verdict.known < 0.95)
    ? "unfamiliar"
    : "low-confidence";
}

/** The class with the highest score, accepted or not. A blank or unreadable document has none. */
export function bestGuess(result: Result): string | null {
  if ("error" in result || result.reason === "blank") return null;
  return Object.entries(result.scores).reduce((a, b) => (b[1] > a[1] ? b : a))[0];
}
