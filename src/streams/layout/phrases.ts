import type { Box, Size } from "../../pages/page.js";
import { ascending } from "../../stats/spatial/pattern.js";

/** A word or a phrase, by its centre and its extent. */
export interface Span extends Size {
  x: number;
  y: number;
}

/** The widest gap within a phrase, in word heights. */
const MAX_GAP = 2.5;
/** A word's neighbour is sought among this many on either side of it, from top to bottom. */
const NEARBY = 48;

export const leftOf = (span: Span): number => span.x - span.width / 2;
const rightOf = (span: Span): number => span.x + span.width / 2;

/** The mean of the values between two quantiles, by weight. It moves smoothly as items come and go. */
function meanBetween<T>(
  items: T[],
  value: (item: T) => number,
  weight: (item: T) => number,
  [low, high]: [number, number],
): number {
  const values = items.map(value);
  const total = items.reduce((sum, item) => sum + weight(item), 0);
  let below = 0;
  let sum = 0;
  for (const i of ascending(values)) {
    const from = Math.max(below, low);
    below += weight(items[i]!) / total;
    if (below > from && from < high) sum += values[i]! * (Math.min(below, high) - from);
  }
  return sum / (high - low);
}

/** The first and last word of each phrase. */
function phraseEnds(words: Span[]): [Span, Span][] {
  const down = words.toSorted((a, b) => a.y - b.y);
  const next = new Map<Span, Span>();
  const taken = new Set<Span>();
  down.forEach((word, i) => {
    let nearest: Span | undefined;
    for (let j = Math.max(i - NEARBY, 0); j < Math.min(i + NEARBY, down.length); j++) {
      const other = down[j]!;
      const height = Math.max(word.height, other.height);
      const follows =
        other.x > word.x &&
        Math.abs(other.y - word.y) < 0.6 * height &&
        leftOf(other) - rightOf(word) < MAX_GAP * height;
      if (follows && other.x < (nearest?.x ?? Infinity)) nearest = other;
    }
    if (!nearest || taken.has(nearest)) return;
    next.set(word, nearest);
    taken.add(nearest);
  });
  return down
    .filter((word) => !taken.has(word))
    .map((first) => {
      let last = first;
      while (next.has(last)) last = next.get(last)!;
      return [first, last];
    });
}

/** The words, turned so that their phrases are level, less the rules and frames that skew let in. */
function levelled(words: Span[]): Span[] {
  const slope = meanBetween(
    phraseEnds(words).filter(([first, last]) => first !== last),
    ([first, last]) => (last.y - first.y) / (last.x - first.x),
    ([first, last]) => (last.x - first.x) ** 2,
    [0.4, 0.6],
  );
  const cos = 1 / Math.hypot(1, slope);
  const sin = slope * cos;
  const turned = words
    .map(({ x, y, width, height }) => ({
      x: cos * x + sin * y,
      y: cos * y - sin * x,
      width,
      height: height - Math.abs(sin) * width,
    }))
    .filter(({ height }) => height > 0);
  const usual = meanBetween(
    turned,
    ({ height }) => height,
    ({ width, height }) => Math.min(width, 6 * height),
    [0.3, 0.5],
  );
  return turned.filter(
    ({ width, height }) => height > 0.45 * usual && (height < 2.5 * usual || width < 12 * usual),
  );
}

/**
 * The runs of words on one line, up to a column gap, with skew, margins and resolution taken out.
 * The bulk of the text runs from 0 to 1 in x and y, so a stamp or a note in the margin moves little.
 * Widths and heights are in units of x. Phrases hold where small print runs its words together.
 */
export function phrasesOf(boxes: Box[], size: Size): Span[] {
  const words = levelled(
    boxes.map(({ left, top, right, bottom }) => ({
      x: ((left + right) / 2) * size.width,
      y: ((top + bottom) / 2) * size.height,
      width: Math.max((right - left) * size.width, 1),
      height: Math.max((bottom - top) * size.height, 1),
    })),
  );
  const phrases = phraseEnds(words).map(([first, last]) => ({
    x: (leftOf(first) + rightOf(last)) / 2,
    y: (first.y + last.y) / 2,
    width: Math.max(rightOf(last) - leftOf(first), first.width),
    height: first.height,
  }));
  const edge = (value: (word: Span) => number, range: [number, number]) =>
    meanBetween(words, value, ({ width }) => width, range);
  const left = edge(leftOf, [0.03, 0.15]);
  const top = edge(({ y }) => y, [0.02, 0.12]);
  const across = Math.max(edge(rightOf, [0.85, 0.97]) - left, 1);
  const down = Math.max(edge(({ y }) => y, [0.88, 0.98]) - top, 0.05 * across);
  return phrases.map(({ x, y, width, height }) => ({
    x: (x - left) / across,
    y: (y - top) / down,
    width: width / across,
    height: height / across,
  }));
}
