import { z } from "zod";
import { asError, isFileFault, PagesortError } from "../errors.js";
import { checkLimit } from "../pages/limits.js";
import type { Source } from "../pages/scan.js";
import { EFFORTS } from "./cascade.js";
import { type Classified, classifyJob, type Judging, type Result } from "./classify.js";
import { type Executor, inParallel, type Watching } from "./job.js";
import type { Stored } from "./stored.js";
import { inBucket, walk } from "./walk.js";

/** A path, a file's bytes, a stream of them, or any of these or plain text under a name. */
export type Input = string | Uint8Array | AsyncIterable<Uint8Array> | Source;

export interface ClassifyOptions extends Judging, Watching {
  /** For encrypted PDFs. */
  password?: string;
  /** Gives each result when it is ready, so that a slow file holds up no other. */
  unordered?: boolean;
}

/** A model and where it runs. */
export interface Engine {
  stored: Stored;
  executor: Executor;
  /** Whether features go through the cache, as they do for `eval`. */
  cache?: boolean;
}

const JudgingOptions = z.object({
  effort: z.enum(EFFORTS).optional(),
  threshold: z.number().min(0).max(1).optional(),
  maxPages: z.int().min(1).optional(),
  perPage: z.boolean().optional(),
  password: z.string().optional(),
});

/** The options that a job takes, checked. */
export function judgingOf(options: ClassifyOptions) {
  const { data, error } = JudgingOptions.safeParse(options);
  if (data) return data;
  throw new PagesortError("BAD_OPTION", `${error.issues[0]!.path}: ${error.issues[0]!.message}`);
}

/** Classifies one document. Throws if it cannot be read. */
export async function classify(
  engine: Engine,
  input: Input,
  options: ClassifyOptions = {},
): Promise<Classified> {
  const { stored, executor, cache = false } = engine;
  const judging = judgingOf(options);
  const source = await toSource(input);
  const { onProgress, signal } = options;
  const run = { subject: source.name, attachment: stored.bytes, onProgress, signal };
  return executor.run(classifyJob, { ...judging, source, cache, model: stored.hash }, run);
}

/** Classifies documents as they come. A file that cannot be read gives an error in its place. */
export function classifyEach(
  engine: Engine,
  inputs: Iterable<Input> | AsyncIterable<Input>,
  options: ClassifyOptions = {},
): AsyncGenerator<Result> {
  const attempt = (input: Input) =>
    classify(engine, input, options).catch((error: PagesortError): Result => {
      if (!isFileFault(error)) throw error;
      return { file: nameOf(input), error: error.toJSON() };
    });
  // One more than the workers, so that each finds its next file waiting.
  return inParallel(inputs, attempt, {
    width: () => engine.executor.width + 1,
    unordered: options.unordered,
  });
}

/** The same inputs, with each folder, or prefix in a bucket, replaced by the files in it. */
export async function* expand<Item extends Input>(
  inputs: Iterable<Item> | AsyncIterable<Item>,
  signal?: AbortSignal,
): AsyncGenerator<Item | string> {
  for await (const input of inputs) {
    if (typeof input !== "string") yield input;
    else if (inBucket(input)) yield* (await import("./bucket.js")).walkBucket(input, signal);
    else yield* walk(input);
  }
}

function nameOf(input: Input): string {
  if (typeof input === "string") return input;
  if (input instanceof Uint8Array) return "(bytes)";
  return "name" in Object(input) ? (input as Source).name : "(stream)";
}

export async function toSource(input: Input): Promise<Source> {
  const name = nameOf(input);
  if (typeof input === "string") return { name, path: input };
  if (input instanceof Uint8Array) return { name, bytes: input };
  if (!(Symbol.asyncIterator in Object(input))) {
    if (["path", "bytes", "text"].some((key) => key in Object(input))) return input as Source;
    throw new PagesortError("BAD_OPTION", `cannot classify ${String(input)}`, {
      remedy: "give a path, bytes or a stream",
    });
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of input as AsyncIterable<Uint8Array>) {
      size += chunk.length;
      checkLimit(name, size, "bytes in a file");
      chunks.push(chunk);
    }
    return { name, bytes: Buffer.concat(chunks) };
  } catch (error) {
    throw asError(error, "UNREADABLE", `${name} cannot be read`);
  }
}
