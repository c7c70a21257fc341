import { readdir, realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";

const CLUTTER = /^(\.|~\$)|^((eh)?thumbs\.db|desktop\.ini|__macosx|@eadir|\$recycle\.bin|icon\r)$/i;

/** Hidden files, and what operating systems, file servers and editors leave in folders. */
export function isClutter(name: string): boolean {
  return CLUTTER.test(name);
}

export const inBucket = (path: string) => /^s3:\/\//i.test(path);

/** The extension for a copy of a file to keep, as plain text is known by it. */
export const endingOf = (name: string) => /\.\w{1,8}$/.exec(name)?.[0] ?? "";

/**
 * The path itself or, for a folder, every file below it, in name order. Links are followed, and each
 * folder is entered once; `entered` holds their real paths. What cannot be listed is yielded as it
 * is, so that reading it names the fault.
 */
export async function* walk(path: string, entered = new Set<string>()): AsyncGenerator<string> {
  const entries = await readdir(path, { withFileTypes: true }).catch(() => null);
  if (!entries) return yield path;
  const real = await realpath(path).catch(() => path);
  if (entered.has(real)) return;
  entered.add(real);
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (isClutter(entry.name)) continue;
    const child = join(path, entry.name);
    const target = entry.isSymbolicLink() ? await follow(child, real) : entry;
    if (target === "loop") continue;
    if (!target || target.isFile()) yield child;
    else if (target.isDirectory()) yield* walk(child, entered);
  }
}

/** A link to a folder above it is a loop, and would also bring in all that lies beside the walk. */
async function follow(link: string, parent: string) {
  try {
    const target = await realpath(link);
    return join(parent, sep).startsWith(join(target, sep)) ? "loop" : await stat(target);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ELOOP" ? "loop" : null;
  }
}
