import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { PagesortError } from "../errors.js";
import { cacheFolder, writeWhole } from "../nn/cache.js";
import { decodeTensors, encodeTensors } from "../nn/safetensors.js";
import type { Tensors } from "../nn/tensor.js";

const HOUR = 3_600_000;
/** Whatever was used this lately may belong to a run that is still going. */
const IN_USE = 48 * HOUR;
const DIGEST = 32;

let root: string | undefined;
const folder = () => (root ??= cacheFolder("features"));
const pathOf = (key: string) => join(folder(), key.slice(0, 2), key);
const sha256 = (data: string | Uint8Array) => createHash("sha256").update(data).digest();

/** The key of all that decides an entry: the content's hash, the page, the extractor. */
export function featureKey(...parts: unknown[]): string {
  return sha256(JSON.stringify(parts)).toString("hex", 0, 20);
}

/** Undefined for an entry that is missing or damaged. Reading an entry counts as using it. */
export function recall(key: string): Tensors | undefined {
  try {
    const path = pathOf(key);
    const bytes = readFileSync(path);
    const body = bytes.subarray(DIGEST);
    if (!sha256(body).equals(bytes.subarray(0, DIGEST))) return undefined;
    utimesSync(path, new Date(), new Date());
    return decodeTensors(body);
  } catch {
    return undefined;
  }
}

/** Whether the entry could be stored. A full or read-only cache only makes the next run slower. */
export async function store(key: string, features: Tensors): Promise<boolean> {
  const body = encodeTensors(features);
  try {
    await writeWhole(pathOf(key), (draft) =>
      writeFile(draft, [sha256(body), body], { mode: 0o600 }),
    );
    return true;
  } catch {
    return false;
  }
}

/** In megabytes. It is asked before the cache is used, so that a wrong value stops a run at its start. */
export function cacheLimit(): number {
  const typed = process.env.PAGESORT_CACHE_MB?.trim() || "2000";
  if (Number(typed) >= 0) return Number(typed);
  throw new PagesortError("BAD_OPTION", `PAGESORT_CACHE_MB is "${typed}"`, {
    remedy: "give a plain number of megabytes, such as 2000",
  });
}

/**
 * Evicts the entries longest unused, down to `PAGESORT_CACHE_MB` (2,000). It goes through the cache at
 * most once an hour, so that a small run does not pay for a large cache.
 */
export async function trimCache(): Promise<void> {
  const megabytes = cacheLimit();
  const stamp = join(folder(), "trimmed");
  if (existsSync(stamp) && Date.now() - statSync(stamp).mtimeMs < HOUR) return;
  await writeFile(stamp, "");
  const entries = [];
  for (const name of await readdir(folder(), { recursive: true })) {
    const path = join(folder(), name);
    const info = await stat(path).catch(() => null);
    if (info?.isFile()) entries.push({ path, size: info.size, used: info.mtimeMs });
  }
  let room = megabytes * 1e6;
  for (const { path, size, used } of entries.sort((a, b) => b.used - a.used)) {
    room -= size;
    if (room < 0 && Date.now() - used > IN_USE) await rm(path, { force: true });
  }
}
