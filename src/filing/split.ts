import { randomBytes } from "node:crypto";
import { rm } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { z } from "zod";
import { asError, PagesortError } from "../errors.js";
import type { Classified } from "../model/classify.js";
import { hashBytes } from "../model/hash.js";
import { runAll } from "../model/job.js";
import { resolveSettings } from "../model/settings.js";
import {
  type ClassifyOptions,
  classify,
  type Engine,
  type Input,
  judgingOf,
  toSource,
} from "../model/sorter.js";
import type { Source } from "../pages/scan.js";
import type { Look } from "./cues.js";
import { type Content, publish, writeDraft } from "./disk.js";
import { countJob, cutJob } from "./jobs.js";
import { lookJob } from "./look.js";
import { partName } from "./names.js";
import { splitModel } from "./split-model.js";
import { doubtsIn, type Range, rangesOf, startsByContent, startsBySeparator } from "./starts.js";

/** An engine that may have no model. Documents then get no labels. */
export type Filer = Omit<Engine, "stored"> & Partial<Engine>;

export interface CutOptions extends ClassifyOptions {
  /** Cuts at blank sheets, and nowhere else. */
  separator?: "blank";
  /** How many sides of each sheet were scanned. */
  sides?: 1 | 2;
  /** Whether a change of the model's class speaks for a cut. By default, unless it is built in. */
  useClasses?: boolean;
  /** Tesseract's codes for the pages' languages. By default the model's, or English. */
  languages?: string[];
}

export interface SplitOptions extends CutOptions {
  /** A folder to write the parts to. */
  output?: string;
  /** Writes the parts of an encrypted PDF unencrypted. */
  decrypt?: boolean;
}

export interface Split {
  file: string;
  sha256: string;
  pageCount: number;
  /** For each page, the chance that it starts a document. */
  starts: number[];
  /** The pages, counted from 1, where a cut or the lack of one is in doubt. */
  doubts: number[];
  documents: (Range & { label: string | null; confidence: number | null; output: string | null })[];
}

export interface Part extends Range {
  bytes: Uint8Array;
  result?: Classified;
}

const Choices = z.object({
  separator: z.literal("blank").optional(),
  sides: z.literal([1, 2]).optional(),
});
/** Fewer pages than this are not worth starting another worker for. */
const PAGES_A_WORKER = 6;

/**
 * Finds the documents in a scanned batch and, given `output`, writes each to a file of its own.
 * @example const { documents } = await split({ executor }, "batch.pdf", { output: "parts" });
 */
export async function split(
  engine: Filer,
  input: Input,
  options: SplitOptions = {},
): Promise<Split> {
  const { stored } = engine;
  const { output, decrypt } = options;
  const source = await toSource(input);
  const { sha256, format, pageCount, encrypted, starts } = await findStarts(
    engine,
    source,
    options,
  );
  const ranges = rangesOf(starts);
  // One document keeps its bytes, and with them its signatures and attachments.
  const whole = ranges.length === 1 && !(decrypt && encrypted);
  const parts =
    !whole && (stored || output)
      ? await cutParts(engine, source, sha256, ranges, options, decrypt)
      : [];
  const results =
    whole && stored
      ? [await classify({ ...engine, stored }, source, options)]
      : parts.map(({ result }) => result);

  const from = "path" in source ? { path: source.path } : {};
  const own =
    "text" in source ? Buffer.from(source.text) : "bytes" in source ? source.bytes : undefined;
  // Bytes and streams have no name that would tell a viewer what their parts are.
  const ending = !extname(source.name) && ["pdf", "tiff"].includes(format) ? `.${format}` : "";
  const files = (whole ? [own] : parts.map(({ bytes }) => bytes)).map((bytes, i) => ({
    name: partName(basename(source.name) + ending, ranges[i]!.pages, pageCount),
    content: { ...from, bytes, sha256: bytes ? hashBytes(bytes) : sha256 },
  }));
  const paths = output ? await writeAll(output, files) : [];
  const documents = ranges.map((range, i) => ({
    ...range,
    label: results[i]?.label ?? null,
    confidence: results[i]?.confidence ?? null,
    output: paths[i] ?? null,
  }));
  return { file: source.name, sha256, pageCount, starts, doubts: doubtsIn(starts), documents };
}

/** Reads the pages, shared out among the workers. */
export async function findStarts(engine: Filer, source: Source, options: CutOptions) {
  const { executor, stored, cache = false } = engine;
  const { separator, sides, signal, onProgress, useClasses = !stored?.builtIn } = options;
  const { password, ...judging } = judgingOf(options);
  const issue = Choices.safeParse(options).error?.issues[0];
  if (issue) throw new PagesortError("BAD_OPTION", `${issue.path}: ${issue.message}`);
  if (judging.effort === "fast" && !separator) {
    const problem = "finding documents by content needs OCR, which --effort fast never runs";
    throw new PagesortError("BAD_OPTION", problem, { remedy: "use --effort balanced" });
  }
  const run = { subject: source.name, attachment: stored?.bytes, signal };
  const counted = await executor.run(countJob, { source, password }, run);
  const { pageCount: total, sha256 } = counted;
  if (total === 1) return { ...counted, starts: [1] };

  const looking = {
    ...{ source, password, cache, judging },
    settings: resolveSettings({ languages: options.languages }, "default", stored?.model.settings),
    blanksOnly: separator === "blank",
    model: useClasses && !separator ? stored?.hash : undefined,
  };
  const share = Math.max(PAGES_A_WORKER, Math.ceil(total / executor.width));
  const numbers = Array.from({ length: total }, (_, index) => index + 1);
  const firsts = numbers.filter((number) => number % share === 1);
  let done = 0;
  const count: typeof onProgress = (progress) =>
    onProgress?.(progress.task === "splitting" ? { ...progress, done: ++done, total } : progress);
  const lookFrom = async (first: number) => {
    const pages = numbers.slice(first - 1, first - 1 + share);
    const read = await executor.run(lookJob, { ...looking, pages }, { ...run, onProgress: count });
    return unchanged(source, sha256, read).looks;
  };
  const looks = (await Promise.all(firsts.map(lookFrom))).flat();
  const starts = separator
    ? startsBySeparator(
        looks.map((look) => !look),
        sides,
      )
    : startsByContent(looks as (Look | null)[], splitModel().weights, sides);
  return { ...counted, starts };
}

/** Cuts out each range. With a model, a part gets the result that `classify` would give its file. */
export async function cutParts(
  engine: Filer,
  source: Source,
  sha256: string,
  ranges: Range[],
  options: ClassifyOptions,
  decrypt = false,
): Promise<Part[]> {
  const { executor, stored } = engine;
  const { password, signal } = options;
  const input = { source, password, decrypt, parts: ranges.map(({ pages }) => pages) };
  const cut = await executor.run(cutJob, input, { subject: source.name, signal });
  const { files } = unchanged(source, sha256, cut);
  const parts = ranges.map((range, i) => ({ ...range, bytes: files[i]! }));
  if (!stored) return parts;
  const label = async (part: Part) => {
    const name = `the part of ${source.name} from page ${part.pages[0]}`;
    // Decrypted pages must not reach the cache.
    const using = { ...engine, stored, cache: engine.cache && !decrypt };
    return { ...part, result: await classify(using, { name, bytes: part.bytes }, options) };
  };
  return runAll("labelling parts", parts, label, executor, options);
}

/** What a job read, if it read the file that has this hash. */
export function unchanged<Read extends { sha256: string }>(
  source: Source,
  sha256: string,
  read: Read,
) {
  if (read.sha256 === sha256) return read;
  const remedy = "try again when it is whole";
  throw new PagesortError("CONFLICT", `${source.name} changed while it was read`, { remedy });
}

/** No file gets its name until all are written, so a full disk leaves no half of a batch. */
async function writeAll(folder: string, files: { name: string; content: Content }[]) {
  const drafts = files.map(() => join(folder, `.pagesort-${randomBytes(6).toString("hex")}.new`));
  try {
    for (const [i, { content }] of files.entries()) await writeDraft(drafts[i]!, content);
    const paths: string[] = [];
    for (const [i, { name }] of files.entries())
      paths.push(await publish(drafts[i]!, join(folder, name)));
    return paths;
  } catch (error) {
    await Promise.allSettled(drafts.map((draft) => rm(draft)));
    throw asError(error, "WRITE_FAILED", `${folder} cannot be written`);
  }
}
