import { PagesortError } from "../errors.js";
import { findInk, inkSize, isBlank, scaled, within, wordBoxes } from "./ink/ink.js";
import { type Fetching, languageFile } from "./ocr/languages.js";
import { readWithTesseract } from "./ocr/tesseract.js";
import type { Grey, Page, Sheet, Size } from "./page.js";

/** How pages are read. A model records it, so that it sees in use what it saw in training. */
export interface Reading {
  /** Tesseract's codes, such as `["deu", "eng"]`. */
  languages: string[];
  /** `lines` is our own fast engine on Tesseract's networks; `tesseract` is the whole of it. */
  ocr: "lines" | "tesseract";
  /** Whether a page that is surely sideways or upside down is turned upright. */
  turn: boolean;
}

/** Raised when a page's answers change: `words` for its words and boxes, `pixels` for the rest. */
export const READING_VERSION = { pixels: 1, words: 1 };

/** Fetches the language data that is not on this machine yet. Call it before workers start. */
export async function prepareReading(reading: Reading, options: Fetching = {}): Promise<void> {
  for (const code of reading.languages) await languageFile(code, options);
}

function once<T>(work: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  return () => (answer ??= work());
}

/** A page that works out each answer when first asked. No answer depends on the order of asking. */
export function lazyPage(sheet: Sheet, number: number, reading: Reading): Page {
  const renders = new Map<string, Promise<Grey>>();
  const pixels = async ({ width, height }: Size): Promise<Grey> => {
    if (!sheet.size) throw new PagesortError("NO_STREAM", "plain text has no pixels");
    const key = `${width}x${height}`;
    if (!renders.has(key)) renders.set(key, sheet.render({ width, height }));
    return renders.get(key)!;
  };
  const text = once(() => sheet.text());
  const ink = once(async () => findInk(await pixels(inkSize(sheet.size!))));
  return {
    number,
    size: async () => sheet.size,
    pixels,
    boxes: once(async () => (sheet.size ? wordBoxes(await ink()) : [])),
    hasText: async () => !sheet.size || (await text()) !== null,
    words: once(async () => {
      const own = await text();
      if (own || !sheet.size) return own ?? [];
      const size = within(scaled(sheet.size, 1.5), 4_000_000);
      return readWithTesseract(await pixels(size), reading.languages);
    }),
    blank: once(async () => !(await text())?.length && (!sheet.size || isBlank(await ink()))),
  };
}
