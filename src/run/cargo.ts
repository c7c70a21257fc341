// What goes between machines through the store, since it is large or tells what is on a page.
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { deserialize, serialize } from "node:v8";
import { PagesortError } from "../errors.js";
import type { ReadPage } from "../model/corpus.js";
import { recall, store as remember } from "../model/feature-cache.js";
import { hashBytes } from "../model/hash.js";
import { endingOf, inBucket } from "../model/walk.js";
import type { Tensors } from "../nn/tensor.js";
import { openFile, type Source } from "../pages/formats/file.js";
import { checkLimit } from "../pages/limits.js";
import { type Content, ownKey, type Store } from "./store.js";

export const modelKey = (hash: string) => ownKey(`${hash}.model`);
export const outputKey = (id: string) => ownKey(`${id}.output`);

/** Where a worker finds a document: at its own address, in the store, or in a copy made for the job. */
export type Posted = { name: string } & (
  | { url: string }
  | { key: string }
  | { copy: { ending: string; isText?: boolean } }
);

export function copyKey(id: string, posted?: Posted): string | null {
  return posted && "copy" in posted ? ownKey(`${id}.document${posted.copy.ending}`) : null;
}

/**
 * How a document will travel, and the `content` to copy if it needs a copy. `identity` changes when
 * the document does. Throws what a local worker would for a file that cannot be opened.
 */
export async function post(
  source: Source,
  store: Store,
  signal: AbortSignal,
): Promise<{ posted: Posted; identity: unknown; content?: Content }> {
  const { name } = source;
  if (!("path" in source)) {
    const isText = "text" in source;
    const content = isText ? Buffer.from(source.text) : source.bytes;
    checkLimit(name, content.length, "bytes in a file");
    const copy = { ending: endingOf(name), isText };
    return { posted: { name, copy }, identity: hashBytes(content), content };
  }
  const { path } = source;
  if (inBucket(path)) {
    const { statObject } = await import("../model/bucket.js");
    return { posted: { name, url: path }, identity: await statObject(path, signal) };
  }
  const { size, close } = openFile(source);
  close();
  const info = await stat(path).catch(() => null);
  const identity = [resolve(path), size, info?.ino, info?.mtimeMs, info?.ctimeMs];
  const key = await store.keyOf(path);
  if (key !== null) return { posted: { name, key }, identity };
  const copy = { ending: endingOf(path) };
  return { posted: { name, copy }, identity, content: { name, path, size } };
}

/** The document as the worker's machine sees it. */
export async function collect(
  id: string,
  posted: Posted,
  store: Store,
  signal: AbortSignal,
): Promise<Source> {
  const { name } = posted;
  if ("url" in posted && inBucket(posted.url)) return { name, path: posted.url };
  const key = "key" in posted ? posted.key : copyKey(id, posted)!;
  if (!("copy" in posted && posted.copy.isText)) return { name, path: store.locate(key) };
  return { name, text: Buffer.from(await store.read(key, signal)).toString() };
}

/** How an output that must stay out of Redis is sent through the store. */
interface Packing {
  pack(output: never): Uint8Array;
  unpack(bytes: Uint8Array): Promise<unknown>;
}

/** The jobs that go to other machines, by name. With no packing, an output is JSON, and goes by Redis. */
export type Travelling = Record<string, Packing | null>;

/** A read document names its features by keys to one machine's cache, so the entries go with it. */
const features: Packing = {
  pack(output: { pages: ReadPage[] }) {
    const held = output.pages.flatMap((page) => Object.values(page.features));
    const entries = held.flatMap((key) => (typeof key === "string" ? [[key, recall(key)]] : []));
    if (entries.some(([, tensors]) => !tensors)) {
      throw new PagesortError("WRITE_FAILED", "the feature cache loses what is put in it");
    }
    return serialize({ output, entries: Object.fromEntries(entries) });
  },
  async unpack(bytes) {
    const { output, entries } = deserialize(bytes) as {
      output: { pages: ReadPage[] };
      entries: Record<string, Tensors>;
    };
    for (const page of output.pages) {
      for (const [stream, key] of Object.entries(page.features)) {
        if (typeof key !== "string") continue;
        const cached = /^\w+$/.test(key) && (await remember(key, entries[key]!));
        if (!cached) page.features[stream] = entries[key]!;
      }
    }
    return output;
  },
};

/** Other jobs need this machine's files or its feature cache, and so run here. */
export const TRAVELLING: Travelling = { classify: null, read: features };
