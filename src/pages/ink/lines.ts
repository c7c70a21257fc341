import type { Box } from "../page.js";
import { extend, heightOf, type Mark, widthOf } from "./marks.js";

/** Marks that follow one another from left to right. A column gap ends it. In pixels. */
export interface Line extends Box {
  marks: Mark[];
}

/** A line that is still growing, with the band in which its latest letters lie. */
interface Chain {
  line: Line;
  top: number;
  bottom: number;
}

/** Anything lower than this many pixels cannot be a letter. */
export const MIN_LETTER = 4;
/** The widest gap within a line, in letter heights. */
const MAX_GAP = 2.5;
/** Growing lines are looked up in strips of this many rows. */
const STRIP = 8;

/** The value below which `share` of the values lie. */
export function quantile(values: number[], share: number): number {
  return Float64Array.from(values).sort()[Math.floor(share * (values.length - 1) + 0.5)] ?? 0;
}

/** How well a mark continues a chain; 0 or less if it does not. */
function fit(chain: Chain, mark: Mark): number {
  const band = chain.bottom - chain.top;
  const height = heightOf(mark);
  const gap = (mark.left - chain.line.right) / Math.max(band, Math.min(height, 1.5 * band));
  if (gap > MAX_GAP || height > (chain.line.marks.length < 3 ? 3 : 2.4) * band) return 0;
  const overlap = Math.min(chain.bottom, mark.bottom) - Math.max(chain.top, mark.top);
  if (overlap < 0.5 * Math.min(band, height)) return 0;
  if (band > 3 * height && gap > 0.5) return 0;
  return overlap / Math.max(band, height) + 0.1 * (MAX_GAP - Math.max(gap, 0));
}

/** Chains marks of like height into lines. A chain follows its letters, so skew does no harm. */
export function findLines(marks: Mark[], tallest: number): Line[] {
  const lines: Line[] = [];
  const strips: Set<Chain>[] = [];
  for (const mark of marks.toSorted((a, b) => a.left - b.left)) {
    const height = heightOf(mark);
    if (height > tallest || mark.area < 2) continue;
    let best: Chain | undefined;
    let bestFit = 0;
    for (let s = Math.floor(mark.top / STRIP); s * STRIP < mark.bottom; s++) {
      for (const chain of strips[s] ?? []) {
        if (mark.left - chain.line.right > 1.5 * MAX_GAP * (chain.bottom - chain.top)) {
          strips[s]!.delete(chain);
          continue;
        }
        const score = fit(chain, mark);
        if (score > bestFit) {
          best = chain;
          bestFit = score;
        }
      }
    }
    if (!best) {
      if (height < MIN_LETTER || height > 12 * widthOf(mark) + 8) continue;
      const { left, top, right, bottom } = mark;
      best = { line: { left, top, right, bottom, marks: [] }, top, bottom };
      lines.push(best.line);
    }
    best.line.marks.push(mark);
    extend(best.line, mark);
    if (height < Math.max(MIN_LETTER, 0.5 * (best.bottom - best.top))) continue;
    const pull = Math.max(0.25, 1 / best.line.marks.length);
    best.top += pull * (mark.top - best.top);
    best.bottom += pull * (mark.bottom - best.bottom);
    for (let s = Math.floor(best.top / STRIP); s * STRIP < best.bottom; s++) {
      strips[s] ??= new Set();
      strips[s]!.add(best);
    }
  }
  return lines;
}

/** The height of a line's taller letters. */
export const letterHeight = (line: Line): number => quantile(line.marks.map(heightOf), 0.8);

/** Cuts a line at the gaps that are wide for its type, and leaves out what is only a speck. */
export function splitWords(line: Line): Box[] {
  const height = letterHeight(line);
  const gaps = line.marks.slice(1).map((mark, i) => mark.left - line.marks[i]!.right);
  const space = Math.min(0.8 * height, Math.max(0.33 * height, 2 * quantile(gaps, 0.4) + 0.5));
  const words: Box[] = [];
  for (const { left, top, right, bottom } of line.marks) {
    const word = words.at(-1);
    if (word && left - word.right < space) extend(word, { left, top, right, bottom });
    else words.push({ left, top, right, bottom });
  }
  const narrowest = line.marks.length < 3 ? 1.2 * height : 2;
  return words.filter((word) => heightOf(word) >= 0.5 * height && widthOf(word) >= narrowest);
}
