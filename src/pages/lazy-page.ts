import { PagesortError } from "../errors.js";
import { isBlank, showsPrint } from "./ink/blank.js";
import { findInk, inkSize, wordBoxes } from "./ink/ink.js";
import { type Turn, turnBox, turnImage, turnSize } from "./ink/turn.js";
import { looksUpright, runsRightwards } from "./ink/upright.js";
import { type Fetching, languageFile } from "./ocr/languages.js";
import type { Recogniser } from "./ocr/recogniser.js";
import { GLANCE, type Grey, type Page, type Sheet, type Size } from "./page.js";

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
export const READING_VERSION = { pixels: 2, words: 2 };

/** Fetches the language data that is not on this machine yet. Call it before workers start. */
export async function prepareReading(reading: Reading, options: Fetching = {}): Promise<void> {
  for (const code of reading.languages) await languageFile(code, options);
}

function once<T>(work: () => Promise<T>): () => Promise<T> {
  let answer: Promise<T> | undefined;
  return () => (answer ??= work());
}

/** The networks of those languages that the `lines` engine can read. */
async function readersOf({ languages }: Reading): Promise<Recogniser[]> {
  const { recogniser } = await import("./ocr/recogniser.js");
  return (await Promise.all(languages.map(recogniser))).filter((reader) => reader !== undefined);
}

/** The sheet after a turn. Each size is rendered once, however many ways it is looked at. */
function views(sheet: Sheet, size: Size) {
  const renders = new Map<string, Promise<Grey>>();
  const render = ({ width, height }: Size) => {
    const key = `${width}x${height}`;
    if (!renders.has(key)) renders.set(key, sheet.render({ width, height }));
    return renders.get(key)!;
  };
  return (turn: Turn) => {
    const pixels = async (wanted: Size) => turnImage(await render(turnSize(wanted, turn)), turn);
    const turned = turnSize(size, turn);
    const ink = once(async () => findInk(await pixels(inkSize(turned))));
    return { turn, size: turned, pixels, ink };
  };
}

/** Plain text has words and nothing to look at. */
function textPage(text: Sheet["text"], number: number): Page {
  const words = async () => (await text()) ?? [];
  return {
    number,
    pictured: false,
    glance: async () => null,
    size: async () => null,
    pixels: () => Promise.reject(new PagesortError("NO_STREAM", "plain text has no pixels")),
    band: async () => null,
    boxes: async () => [],
    hasText: async () => true,
    words,
    blank: async () => (await words()).length === 0,
  };
}

/** A page that works out each answer when first asked. No answer depends on the order of asking. */
export function lazyPage(sheet: Sheet, number: number, reading: Reading): Page {
  const text = once(() => sheet.text());
  if (!sheet.size) return textPage(text, number);
  const view = views(sheet, sheet.size);
  const asItIs = view(0);
  const glance = () => asItIs.pixels(GLANCE);
  const upright = once(async () => {
    if (!reading.turn || runsRightwards((await text()) ?? [])) return asItIs;
    if (looksUpright(await asItIs.pixels(inkSize(asItIs.size)))) return asItIs;
    const { findTurn } = await import("./ocr/orientation.js");
    const turn = await findTurn(await asItIs.ink(), () => readersOf(reading));
    return turn === 0 ? asItIs : view(turn);
  });
  return {
    number,
    pictured: true,
    glance,
    size: async () => (await upright()).size,
    pixels: async (size) => (await upright()).pixels(size),
    band: async (level) => (sheet.band && (await upright()) === asItIs ? sheet.band(level) : null),
    boxes: once(async () => wordBoxes(await (await upright()).ink())),
    hasText: async () => (await text()) !== null,
    words: once(async () => {
      const page = await upright();
      const own = await text();
      if (own) return own.map((word) => turnBox(word, page.turn, { width: 1, height: 1 }));
      const readers = reading.ocr === "lines" ? await readersOf(reading) : [];
      if (readers.length === reading.languages.length) {
        return (await import("./ocr/read-lines.js")).readLines(page, await page.ink(), readers);
      }
      const { readWithTesseract, tesseractSize } = await import("./ocr/tesseract.js");
      return readWithTesseract(await page.pixels(tesseractSize(page.size)), reading.languages);
    }),
    blank: once(async () => {
      if ((await text()) || showsPrint(await glance()) || !isBlank(await asItIs.ink()))
        return false;
      await sheet.verify?.();
      return true;
    }),
  };
}
