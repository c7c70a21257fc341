import { isFileFault, PagesortError } from "../errors.js";
import { type Tensors, tensor } from "../nn/tensor.js";
import type { Dataset, Skipped } from "./dataset.js";
import { contentPages, type Extractor, type Opening, prepare, withDocument } from "./document.js";
import { trimCache } from "./feature-cache.js";
import { fingerprint, nearDuplicates } from "./fingerprint.js";
import { type Executor, type Job, runAll, type Watching } from "./job.js";
import { type Settings, streamsOf } from "./settings.js";

/** A key to the feature cache, or the features themselves where they could not be cached. */
export type Held = string | Tensors;

export interface ReadPage {
  number: number;
  /** Whether its words come without OCR. */
  typed: boolean;
  fingerprint: Uint8Array;
  /** By stream, for those that apply. */
  features: Record<string, Held>;
}

/** A labelled document whose features have been extracted. */
export interface Example {
  /** For messages only. */
  file: string;
  sha256: string;
  label: string;
  /** Shared with its near-duplicates. */
  group: number;
  pages: ReadPage[];
  /** Never trained on: it stops training early, and stands in for folds. */
  validation?: boolean;
}

/** Examples in the order of their hashes, so that no file's name or place can sway a model. */
export interface Corpus {
  examples: Example[];
  skipped: Skipped[];
}

const FINGERPRINT: Extractor = {
  extractor: { fingerprint: 1 },
  extract: async (page) => ({ bits: tensor(await fingerprint(page)) }),
};

export const readJob: Job<Opening & { settings: Settings }, Pick<Example, "sha256" | "pages">> = {
  name: "read",
  async run({ settings, ...opening }, context) {
    const streams = streamsOf(settings);
    await prepare(streams, settings, context);
    return withDocument(opening, settings, context, async (document) => {
      const pages: ReadPage[] = [];
      const mayOcr = streams.some(({ readsWords }) => readsWords);
      for await (const number of contentPages(document, mayOcr)) {
        const features: ReadPage["features"] = {};
        for (const stream of streams) {
          const extracted = await document.extract(number, stream);
          if (extracted.features) features[stream.name] = extracted.key ?? extracted.features;
        }
        const bits = (await document.extract(number, FINGERPRINT)).features!.bits!.data;
        const typed = await document.is(number, "typed");
        pages.push({ number, typed, fingerprint: Uint8Array.from(bits), features });
        if (pages.length === settings.maxPages) break;
      }
      return { sha256: document.sha256, pages };
    });
  },
};

/** Extracts every document's features. What cannot be an example is listed with its reason. */
export async function readCorpus(
  dataset: Dataset,
  settings: Settings,
  executor: Executor,
  options: Watching & { password?: string; validation?: Dataset } = {},
): Promise<Corpus> {
  const { password, onProgress, signal, validation = { documents: [], skipped: [] } } = options;
  const documents = [...dataset.documents, ...validation.documents];
  const read = ({ source }: Dataset["documents"][number]) =>
    executor
      .run(
        readJob,
        { source, password, cache: true, settings },
        { subject: source.name, onProgress, signal },
      )
      .catch((error: PagesortError) => (isFileFault(error) ? error : Promise.reject(error)));
  const results = await runAll("reading", documents, read, executor, options);
  await trimCache().catch(() => {});

  const skipped = [...dataset.skipped, ...validation.skipped];
  const skip = (file: string, why: string) => skipped.push({ file, reason: `${file} ${why}` });
  const copies = new Map<string, Example[]>();
  for (const [index, result] of results.entries()) {
    const { source, label } = documents[index]!;
    const file = source.name;
    if (result instanceof PagesortError) {
      skipped.push({ file, reason: result.message, code: result.code });
      continue;
    }
    const pages = result.pages.filter(({ features }) => Object.keys(features).length > 0);
    const { sha256 } = result;
    if (result.pages.length === 0) skip(file, "is blank");
    else if (pages.length === 0) skip(file, "has nothing that the chosen streams can read");
    else {
      const part = index >= dataset.documents.length && { validation: true };
      const example = { file, sha256, label, group: 0, pages, ...part };
      copies.set(sha256, [...(copies.get(sha256) ?? []), example]);
    }
  }

  const examples: Example[] = [];
  for (const sha256 of [...copies.keys()].sort()) {
    const same = copies.get(sha256)!;
    const labels = [...new Set(same.map(({ label }) => label))];
    if (labels.length > 1) {
      for (const { file } of same) skip(file, `is filed under ${labels.join(" and ")}; keep one`);
    } else {
      examples.push(same[0]!);
      for (const { file } of same.slice(1)) skip(file, `is a copy of ${same[0]!.file}`);
    }
  }
  const unusable = (problem: string) =>
    new PagesortError("BAD_DATA", problem, { remedy: `for one, ${skipped.at(-1)?.reason}` });
  if (examples.every((example) => example.validation))
    throw unusable(`none of the ${dataset.documents.length} examples can be used`);
  if (options.validation && !examples.some((example) => example.validation))
    throw unusable("nothing in the validation set can be used");
  const groups = nearDuplicates(examples.map(({ pages }) => pages.map((page) => page.fingerprint)));
  return { examples: examples.map((example, i) => ({ ...example, group: groups[i]! })), skipped };
}
