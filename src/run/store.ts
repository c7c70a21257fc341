import { randomUUID } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, readdir, readFile, realpath, rm, stat } from "node:fs/promises";
import { isAbsolute, join, relative, sep } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { causeOf, PagesortError, readError } from "../errors.js";
import { stopped } from "../model/job.js";
import { endingOf, inBucket } from "../model/walk.js";
import { cacheFolder, writeWhole } from "../nn/cache.js";

/** Bytes, or a local file that messages call `name`. */
export type Content = Uint8Array | { name: string; path: string; size: number };

/** A folder or bucket that every machine can reach. Keys are paths below its root, with `/`. */
export interface Store {
  name: string;
  /** The path or `s3://` address of a key on this machine. */
  locate(key: string): string;
  /** The key of a file that is in the store already, and so needs no copy. */
  keyOf(path: string): Promise<string | null>;
  has(key: string, signal?: AbortSignal): Promise<boolean>;
  read(key: string, signal?: AbortSignal): Promise<Uint8Array>;
  put(key: string, content: Content, signal?: AbortSignal): Promise<void>;
  /** Never fails: what stays behind is cleared once it is old. */
  remove(key: string): Promise<void>;
}

interface Place extends Omit<Store, "name" | "put"> {
  write(key: string, body: Uint8Array | Readable, size: number, stop: AbortSignal): Promise<void>;
  list(folder: string): AsyncIterable<{ name: string; modified: number }>;
}

/** How long what a killed submitter left behind waits for it, in the store and in Redis. */
export const KEEP_SECONDS = 86_400;
/** Hidden, so that a walk of the store passes over it. pagesort writes and removes nothing else. */
const OWN = ".pagesort";
export const ownKey = (name: string) => `${OWN}/${name}`;
/** A store's own files start with a hash or a UUID. `sort` keeps its journal in a folder of the same name. */
const OWN_FILE = /^[\da-f-]{32,}\.(model|output|document|probe)\b/;

/**
 * Opens a store, fails if it cannot be written, and clears old leftovers. Later trouble is
 * `UNAVAILABLE`, for the caller to wait out. The default serves workers on this machine only.
 */
export async function openStore(name = cacheFolder("store")): Promise<Store> {
  const unavailable = (error: unknown) => {
    const { code } = error as { code?: string };
    if (code === "ABORTED" || code === "UNAVAILABLE") return Promise.reject(error);
    const remedy = "check that it is there and writable, and is the --store of every machine";
    // Without the key, all jobs that wait give one reason.
    const problem = `the store ${name} cannot be used (${code ?? causeOf(error)})`;
    return Promise.reject(new PagesortError("UNAVAILABLE", problem, { remedy, cause: error }));
  };
  const place = await (inBucket(name) ? bucketPlace(name) : folderPlace(name)).catch(unavailable);
  const checked = (key: string) => {
    if (!key.split(/[/\\]/).includes("..")) return key;
    throw new PagesortError("FORBIDDEN", `${key} is outside the store`, { remedy: "see --store" });
  };
  const store: Store = {
    name,
    locate: (key) => place.locate(checked(key)),
    keyOf: place.keyOf,
    has: (key, signal) => place.has(checked(key), signal).catch(unavailable),
    read: (key, signal) => place.read(checked(key), signal).catch(unavailable),
    async put(key, content, signal) {
      const stop = new AbortController();
      const abort = () => stop.abort(stopped());
      signal?.addEventListener("abort", abort);
      const isBytes = content instanceof Uint8Array;
      const body = isBytes ? content : Readable.from(chunksOf(content, stop));
      try {
        await place.write(checked(key), body, isBytes ? content.length : content.size, stop.signal);
      } catch (error) {
        await (stop.signal.aborted ? Promise.reject(stop.signal.reason) : unavailable(error));
      } finally {
        signal?.removeEventListener("abort", abort);
        if (body instanceof Readable) body.destroy();
      }
    },
    remove: async (key) => place.remove(checked(key)).catch(() => {}),
  };

  const probe = ownKey(`${randomUUID()}.probe`);
  await store.put(probe, new Uint8Array(1));
  try {
    const entries = [];
    for await (const entry of place.list(OWN)) entries.push(entry);
    // Ages go by the store's own clock.
    const now = entries.find((entry) => ownKey(entry.name) === probe)?.modified ?? 0;
    for (const entry of entries) {
      const isOld = now - entry.modified > KEEP_SECONDS * 1000;
      if (isOld && OWN_FILE.test(entry.name)) await store.remove(ownKey(entry.name));
    }
  } catch (error) {
    await unavailable(error);
  } finally {
    await store.remove(probe);
  }
  return store;
}

/** A file that cannot be read stops the copy with its own error, as the store is not at fault. */
async function* chunksOf(file: Exclude<Content, Uint8Array>, stop: AbortController) {
  const { name, path, size } = file;
  try {
    let read = 0;
    for await (const chunk of size > 0 ? createReadStream(path, { end: size - 1 }) : []) {
      read += chunk.length;
      yield chunk;
    }
    if (read < size) throw new Error("it changed while it was read");
  } catch (error) {
    if ((error as Error).name !== "AbortError") stop.abort(readError(error, name));
  }
}

async function folderPlace(folder: string): Promise<Place> {
  const root = await realpath(folder);
  const locate = (key: string) => join(root, key);
  const modified = async (key: string) => (await stat(locate(key)).catch(() => null))?.mtimeMs;
  // Copies of documents pass through it, whoever else may read the folder around it.
  const makeOwn = () => mkdir(locate(OWN), { recursive: true, mode: 0o700 });
  return {
    locate,
    async keyOf(path) {
      const key = relative(root, await realpath(path).catch(() => path));
      const outside = isAbsolute(key) || key.split(/[/\\]/).includes("..");
      return outside || endingOf(key) !== endingOf(path) ? null : key.replaceAll(sep, "/");
    },
    has: async (key) => (await modified(key)) !== undefined,
    read: (key) => readFile(locate(key)),
    async write(key, body, _, signal) {
      await makeOwn();
      const chunks = body instanceof Readable ? body : [body];
      await writeWhole(locate(key), async (draft) => {
        await pipeline(chunks, createWriteStream(draft), { signal });
        signal.throwIfAborted();
      }).catch((error) => Promise.reject(error.cause));
    },
    remove: (key) => rm(locate(key), { force: true }),
    async *list(parent) {
      for (const name of await readdir(locate(parent))) {
        yield { name, modified: (await modified(`${parent}/${name}`)) ?? Number.NaN };
      }
    },
  };
}

async function bucketPlace(url: string): Promise<Place> {
  const bucket = await import("../model/bucket.js");
  const locate = (key: string) => url.replace(/\/?$/, "/") + key;
  return {
    locate,
    keyOf: async () => null,
    has: (key, signal) =>
      bucket.statObject(locate(key), signal).then(
        () => true,
        (error) => (error.code === "NOT_FOUND" ? false : Promise.reject(error)),
      ),
    read: (key, signal) => bucket.readObject(locate(key), signal),
    write: (key, body, size, signal) => bucket.putObject(locate(key), body, size, signal),
    remove: (key) => bucket.removeObject(locate(key), AbortSignal.timeout(10_000)),
    list: (parent) => bucket.listObjects(locate(parent)),
  };
}
