import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import envPaths from "env-paths";
import { asError } from "../errors.js";

/** A folder in the user's cache (or in `PAGESORT_CACHE`), made for its owner's eyes only. */
export function cacheFolder(name: string): string {
  const root = process.env.PAGESORT_CACHE || envPaths("pagesort", { suffix: "" }).cache;
  const folder = resolve(join(root, name));
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw asError(error, "WRITE_FAILED", `the cache (PAGESORT_CACHE) cannot be made at ${folder}`);
  }
  return folder;
}

/** Has `write` make a file under another name, which becomes `path` only once it is whole. */
export async function writeWhole<T>(path: string, write: (draft: string) => Promise<T>) {
  const draft = `${path}.${randomUUID()}.part`;
  try {
    await mkdir(dirname(path), { recursive: true });
    const result = await write(draft);
    await rename(draft, path);
    return result;
  } catch (error) {
    throw asError(error, "WRITE_FAILED", `${path} cannot be written`);
  } finally {
    await rm(draft, { force: true }).catch(() => {});
  }
}
