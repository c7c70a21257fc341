import { basename } from "node:path";
import { PagesortError } from "../errors.js";
import type { DownloadProgress } from "../nn/download.js";
import { type Tensors, tensor } from "../nn/tensor.js";
import { isFaxCover } from "../pages/fax-cover.js";
import { lazyPage, prepareReading, READING_VERSION } from "../pages/lazy-page.js";
import type { Page } from "../pages/page.js";
import { hashSource, openScan, type Scan, type Source } from "../pages/scan.js";
import type { Stream } from "../streams/stream.js";
import { cacheLimit, featureKey, recall, store } from "./feature-cache.js";
import type { JobContext } from "./job.js";
import type { Settings } from "./settings.js";

/** What can be worked out from a page and cached. Every `Stream` is one. */
export type Extractor = Pick<Stream, "extractor" | "extract">;

/** A document as a job sees it: features by page, from the cache where that is allowed. */
export interface Document {
  /** For messages only. */
  name: string;
  sha256: string;
  pageCount: number;
  page(number: number): Promise<Page>;
  /** `key` is where the cache now holds the features, if it does. */
  extract(
    number: number,
    extractor: Extractor,
  ): Promise<{ features: Tensors | null; key?: string }>;
  is(number: number, fact: keyof typeof FACTS): Promise<boolean>;
}

export interface Opening {
  source: Source;
  password?: string;
  /** Whether the feature cache may be used. Nothing of an encrypted file is ever put in it. */
  cache: boolean;
}

const FACTS = {
  blank: (page: Page) => page.blank(),
  typed: (page: Page) => page.hasText(),
  pictured: async (page: Page) => page.pictured,
  cover: async (page: Page) => isFaxCover(await page.words()),
};

export const changedMeanwhile = (name: string) =>
  new PagesortError("UNREADABLE", `${name} changed while it was read`, {
    remedy: "try again when it is whole",
  });

/** Lends `use` the document. A file whose features are all cached is hashed, and never decoded. */
export async function withDocument<Result>(
  { source, password, cache }: Opening,
  { languages, ocr, turn }: Settings,
  context: JobContext,
  use: (document: Document) => Promise<Result>,
): Promise<Result> {
  const reading = { languages, ocr, turn };
  if (cache) cacheLimit();
  let scan: Scan | undefined;
  let current: Page | undefined;
  const open = async () => (scan ??= await openScan(source, { password }));
  try {
    context.startPage();
    const sha256 = cache ? await hashSource(source) : (await open()).sha256;

    const remember = async (what: unknown[], compute: () => Promise<Tensors | null>) => {
      if (!cache) return { features: await compute() };
      const key = featureKey(sha256, reading, READING_VERSION, ...what);
      const known = recall(key);
      if (known) return { features: Object.keys(known).length > 0 ? known : null, key };
      const features = await compute();
      if (scan?.sha256 !== sha256) throw changedMeanwhile(source.name);
      return !scan.encrypted && (await store(key, features ?? {}))
        ? { features, key }
        : { features };
    };
    const rememberNumber = async (what: unknown[], compute: () => Promise<number | boolean>) => {
      const wrapped = async () => ({ value: tensor(Int32Array.of(Number(await compute()))) });
      return (await remember(what, wrapped)).features!.value!.data[0]!;
    };
    const page = async (number: number) => {
      if (current?.number !== number) {
        context.startPage();
        current = lazyPage(await (await open()).sheet(number), number, reading);
      }
      return current;
    };

    return await use({
      name: source.name,
      sha256,
      pageCount: await rememberNumber(["pageCount"], async () => (await open()).pageCount),
      page,
      extract: (number, { extractor, extract }) =>
        remember([number, extractor], async () => extract(await page(number))),
      is: async (number, fact) =>
        (await rememberNumber([number, fact], async () => FACTS[fact](await page(number)))) === 1,
    });
  } finally {
    scan?.close();
  }
}

/**
 * The pages that a document is judged by, in training and in use: not blank ones, nor a fax cover that
 * has content behind it. Without `mayOcr`, only a cover with a text layer is known for one.
 */
export async function* contentPages(document: Document, mayOcr: boolean): AsyncGenerator<number> {
  let first: number | undefined;
  let found = false;
  for (let number = 1; number <= document.pageCount; number++) {
    if (await document.is(number, "blank")) continue;
    first ??= number;
    const mayBeCover =
      number === first &&
      number < document.pageCount &&
      (mayOcr || (await document.is(number, "typed")));
    if (mayBeCover && (await document.is(number, "cover"))) continue;
    found = true;
    yield number;
  }
  if (!found && first) yield first;
}

const prepared = new Set<string>();

/** Fetches and builds what these streams need, before any page's time limit starts. */
export async function prepare(streams: Stream[], settings: Settings, context: JobContext) {
  const key = JSON.stringify([settings.languages, streams.map(({ extractor }) => extractor)]);
  if (prepared.has(key)) return;
  const onProgress = ({ url, done, total }: DownloadProgress) => {
    const megabytes = (bytes: number) => Math.ceil(bytes / 1e6);
    const task = `downloading ${/[^/]+(?=\/resolve\/)/.exec(url)?.[0] ?? basename(url)} (MB)`;
    context.report({ task, done: megabytes(done), total: total && megabytes(total) });
  };
  await prepareReading(settings, { onProgress });
  for (const stream of streams) await stream.prepare?.({ onProgress });
  prepared.add(key);
}
