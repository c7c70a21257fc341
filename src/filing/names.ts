import { extname, isAbsolute, relative, sep } from "node:path";
import { hashBytes } from "../model/hash.js";

/** The folders that pagesort keeps for itself in the output folder. */
export const FOLDERS = { review: "_review", failed: "_failed", split: "_originals" } as const;

const MAX_BYTES = 255;
const RESERVED = /^(_review|_failed|_originals|(con|prn|aux|nul|com\d|lpt\d)(\..*)?)$/i;
const UNSAFE = /[\p{Cc}/\\:*?"<>|]|^[. ]|[. ]$|%(?=[0-9a-f]{2})/giu;

const encoded = (text: string) =>
  Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "%$&");

/**
 * A label as one folder's name on any system. What would lead elsewhere, hide the folder or be refused
 * is written as in a URL, so two labels never share a folder.
 * @example folderOf("../tax") // "%2E.%2Ftax"
 */
export function folderOf(label: string): string {
  const safe = label.replace(UNSAFE, encoded) || "%FF";
  const name = RESERVED.test(safe) ? safe.replace(/^./, encoded) : safe;
  if (Buffer.byteLength(name) <= MAX_BYTES) return name;
  return fitted(name, `~${hashBytes(label).slice(0, 16)}`);
}

/** `stem`, shortened as far as a file system needs, and then `ending`. */
export function fitted(stem: string, ending: string): string {
  const room = new Uint8Array(MAX_BYTES - Buffer.byteLength(ending));
  return stem.slice(0, new TextEncoder().encodeInto(stem, room).read) + ending;
}

/** The name with `mark` before its extension. */
export function marked(name: string, mark: string): string {
  const extension = extname(name).length <= 12 ? extname(name) : "";
  return fitted(name.slice(0, name.length - extension.length), mark + extension);
}

/** `a.pdf`, `a (2).pdf`, `a (3).pdf`. */
export const numbered = (name: string, count: number) =>
  count === 1 ? name : marked(name, ` (${count})`);

/** `a.p003-004.pdf`, so that a batch's parts list in order. */
export function partName(name: string, pages: number[], pageCount: number): string {
  const digits = Math.max(3, String(pageCount).length);
  const ends = new Set([pages[0], pages.at(-1)].map((page) => String(page).padStart(digits, "0")));
  return marked(name, `.p${[...ends].join("-")}`);
}

/** The way down from `folder` to `path`, with forward slashes; null if it is not in there. */
export function below(folder: string, path: string): string | null {
  const way = relative(folder, path).split(sep);
  return way[0] === ".." || isAbsolute(way.join(sep)) ? null : way.join("/");
}
