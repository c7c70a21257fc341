import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { PagesortError, readError } from "../errors.js";
import { below } from "../filing/names.js";
import { expand } from "../model/sorter.js";

const isUrl = (path: string) => /^[a-z][a-z\d+.-]+:\/\//i.test(path);

const isWithin = (folder: string, path: string) => below(folder, path) !== null;

/** The folders and bucket prefixes in which clients may name files. */
export async function openRoots(roots: string[]) {
  const prefixes = roots.filter(isUrl).map((url) => url.replace(/\/*$/, "/"));
  const named = roots.filter((root) => !isUrl(root)).map((root) => resolve(root));
  const real = await Promise.all(
    named.map((root) => realpath(root).catch((error) => Promise.reject(readError(error, root)))),
  );

  async function allows(path: string): Promise<boolean> {
    if (isUrl(path)) {
      const climbs = path.split(/[\\/]/).includes("..");
      return !climbs && prefixes.some((prefix) => `${path}/`.startsWith(prefix));
    }
    // By name first, so that no answer tells what exists elsewhere.
    if (path.includes("\0") || ![...named, ...real].some((root) => isWithin(root, path)))
      return false;
    return leadsInside(path);
  }

  /** A path that does not exist is judged by the nearest folder above it that does. */
  async function leadsInside(path: string): Promise<boolean> {
    const target = await realpath(path).catch(() => null);
    if (target) return real.some((root) => isWithin(root, target));
    const above = resolve(path, "..");
    return above !== path && leadsInside(above);
  }

  return {
    /** The path in full; a relative one starts at the first folder. Throws if it leads outside. */
    async check(path: string): Promise<string> {
      const full = isUrl(path) ? path : resolve(named[0] ?? "", path);
      if (await allows(full)) return full;
      throw new PagesortError("FORBIDDEN", `${path} is outside the folders that may be read`, {
        remedy: "upload it, or start the service with --root",
      });
    },
    /** The files at these paths, less any that a link leads to outside the roots. */
    async *files(paths: string[], signal: AbortSignal) {
      for await (const file of expand(paths, signal)) {
        if (await allows(file)) yield file;
      }
    },
  };
}

export type Roots = Awaited<ReturnType<typeof openRoots>>;
