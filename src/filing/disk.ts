// Steps on files that overwrite nothing, and that may be cut off at any instant and done again.
import { createReadStream } from "node:fs";
import { link, lstat, mkdir, open, rename, stat, unlink, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { PagesortError } from "../errors.js";
import { hashFile } from "../nn/download.js";
import { numbered } from "./names.js";

export const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code;

/** For `catch`: null if there is no such file. Any other failure says nothing of whether there is. */
export function ifMissing(error: unknown): null {
  if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return null;
  throw error;
}

export const exists = async (path: string) => (await lstat(path).catch(ifMissing)) !== null;

/** Null if there is no such file. */
export const hashOf = (path: string) => hashFile(path).catch(({ cause }) => ifMissing(cause));

async function sync(path: string): Promise<void> {
  const file = await open(path, "r");
  await file.sync().finally(() => file.close());
}

/** Makes a folder's names last, except on Windows and some shares, which cannot be asked to. */
export async function syncFolder(path: string): Promise<void> {
  await sync(path).catch((error) => {
    if (!["EISDIR", "EPERM", "EACCES", "EINVAL", "ENOTSUP"].includes(codeOf(error)!)) throw error;
  });
}

/** What a new file is to hold: bytes of its own, or those of `path`. */
export interface Content {
  /** The file whose permissions and time it takes. */
  path?: string;
  bytes?: Uint8Array;
  sha256: string;
}

/** Writes a new file and its folder, syncs it, and reads it back. */
export async function writeDraft(draft: string, { path, bytes, sha256 }: Content): Promise<void> {
  const changed = () => new PagesortError("CONFLICT", `${path ?? draft} has been moved or changed`);
  const like = path === undefined ? undefined : await stat(path).catch(ifMissing);
  if (like === null) throw changed();
  const made = await mkdir(dirname(draft), { recursive: true });
  if (made) await syncFolder(dirname(made));
  const file = await open(draft, "wx", like ? like.mode & 0o777 : 0o666);
  try {
    await writeFile(file, bytes ?? createReadStream(path!, { highWaterMark: 1 << 20 }));
    // Some shares let no client set a time.
    if (like) await file.utimes(like.atime, like.mtime).catch(() => {});
    await file.sync();
  } finally {
    await file.close();
  }
  if ((await hashOf(draft)) !== sha256) throw changed();
}

/** Renames `from`, or says that `to` is taken. */
async function renameIfFree(from: string, to: string): Promise<boolean> {
  try {
    await link(from, to);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") {
      // FAT and many shares have no hard links, and Node has no other rename that refuses.
      if (await exists(to)) return false;
      await rename(from, to);
      return true;
    }
    const [a, b] = await Promise.all([from, to].map((path) => lstat(path, { bigint: true })));
    if (a!.nlink < 2 || a!.ino !== b!.ino) return false;
  }
  await unlink(from);
  return true;
}

/** Renames `from` to `to` or, if that is taken, to `to (2)` and so on. */
export async function renameBeside(from: string, to: string): Promise<string> {
  for (let count = 1; ; count++) {
    const path = join(dirname(to), numbered(basename(to), count));
    if (await renameIfFree(from, path)) return path;
  }
}

/**
 * Gives a draft its name, or one beside it, and tells which. A draft that is gone or has a second name
 * was published by an earlier try, even if the file has since been moved.
 */
export async function publish(draft: string, path: string): Promise<string> {
  const info = await lstat(draft).catch(ifMissing);
  if (info && info.nlink > 1) await unlink(draft);
  const named = info && info.nlink <= 1 ? await renameBeside(draft, path) : path;
  await syncFolder(dirname(path)).catch(ifMissing);
  return named;
}

export interface Removal {
  path: string;
  sha256: string;
  /** A hidden name in the same folder. */
  aside: string;
  /** Where the same bytes must be. */
  copy?: string;
  /** Whether the copy was only just made, so that the file itself may take its place. */
  fresh: boolean;
}

/**
 * Removes a file, or says why it stays. A scanner may put its next scan under the same name at any
 * instant, so the file is first renamed, and only what was renamed is checked and removed.
 */
export async function remove({ path, sha256, aside, copy, fresh }: Removal) {
  const changed = "it has changed";
  const copyGone = `its copy is no longer at ${copy}`;
  const holds = async (file: string) => (await hashOf(file).catch(() => null)) === sha256;
  if (!(await exists(aside))) {
    try {
      const hash = await hashOf(path);
      if (hash !== sha256) return hash && changed;
      // Renamed and put back, the file would look changed, and be taken up again and again.
      if (copy && !fresh && !(await holds(copy))) return copyGone;
      await rename(path, aside);
    } catch (error) {
      return codeOf(error) === "ENOENT" ? null : `it cannot be removed (${codeOf(error)})`;
    }
  }
  const lacksCopy = copy !== undefined && !(await holds(copy));
  if (lacksCopy || !(await holds(aside))) {
    await renameBeside(aside, path);
    return lacksCopy ? copyGone : changed;
  }
  // On one file system the file keeps its owner and attributes, and all that a writer still adds.
  if (fresh) {
    await sync(aside)
      .then(() => rename(aside, copy!))
      .catch(() => unlink(aside));
  } else await unlink(aside);
  return null;
}
