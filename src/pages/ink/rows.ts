import { type Line, letterHeight, MIN_LETTER, quantile } from "./lines.js";
import { heightOf, type Mark } from "./marks.js";

/** A line as a recogniser needs it: where it stands and how tall it is. In pixels. */
export interface Row {
  left: number;
  right: number;
  /** At `left`. */
  baseline: number;
  /** How far the baseline falls for each pixel to the right. */
  slope: number;
  /** From the baseline to the top of the tall letters. */
  ascent: number;
  letters: number;
  /** How many more letters line up by their feet than by their heads. Upside down, fewer do. */
  footing: number;
  /** The log-odds that it is type that can be read, and not handwriting, a picture or noise. */
  legibility: number;
  /** Light on dark. */
  reversed?: boolean;
}

/** A row's length in ascents, which is about its number of characters. */
export const lengthOf = (row: Row): number => (row.right - row.left) / row.ascent;

/** Going through the rows in turn, those that still fit in this total length. */
export function firstRows(rows: Row[], length: number): Row[] {
  let left = length;
  return rows.filter((row) => {
    const fits = lengthOf(row) + 1 <= left;
    if (fits) left -= lengthOf(row) + 1;
    return fits;
  });
}

const centre = (mark: Mark) => (mark.left + mark.right) / 2;

/** The mean between two quantiles of sorted values, which is finer than the pixels they are in. */
function midmean(sorted: number[], from: number, to: number): number {
  const middle = sorted.slice(Math.floor(from * sorted.length), Math.ceil(to * sorted.length));
  return middle.reduce((sum, value) => sum + value, 0) / middle.length;
}

const rising = (values: number[]) => values.sort((a, b) => a - b);

/** The most sorted values that lie within `span` of one another. */
function crowd(sorted: number[], span: number): number {
  let most = 0;
  for (let end = 0; end < sorted.length; end++) {
    if (sorted[end]! - sorted[end - most]! <= span) most++;
  }
  return most;
}

/** The typical slope between letters half a line apart (Theil, 1950), mostly by their feet. */
function slopeOf(letters: Mark[]): number {
  const half = letters.length >> 1;
  const slopes: number[] = [];
  for (let i = 0; i < half; i++) {
    const a = letters[i]!;
    const b = letters[i + half]!;
    const run = Math.max(1, centre(b) - centre(a));
    slopes.push((b.bottom - a.bottom) / run, (b.bottom - a.bottom) / run, (b.top - a.top) / run);
  }
  return midmean(rising(slopes), 0.3, 0.7);
}

function fitRow({ left, right, marks }: Line, letters: Mark[], slope: number): Row {
  const feet = rising(letters.map((mark) => mark.bottom - slope * (centre(mark) - left)));
  const heads = rising(letters.map((mark) => mark.top - slope * (centre(mark) - left)));
  const baseline = midmean(feet, 0.2, 0.6);
  const ascent = baseline - midmean(heads, 0.05, 0.25);
  const tolerance = Math.max(1, 0.12 * ascent);
  const standing = feet.filter((y) => Math.abs(y - baseline) <= tolerance).length;
  const sized = letters.filter(
    (mark) => heightOf(mark) > 0.55 * ascent && heightOf(mark) < 1.4 * ascent,
  ).length;
  // A logistic regression on whether the recogniser was sure of the rows of RVL-CDIP pages.
  const legibility =
    (4.1 * standing) / (letters.length + 1) +
    (7.4 * sized) / (marks.length + 1) +
    0.7 * Math.log((right - left) / ascent) -
    2.4 * Math.max(0, 7 - ascent) -
    9.6;
  const footing = crowd(feet, 1.2 * tolerance) - crowd(heads, 1.2 * tolerance);
  return { left, right, baseline, slope, ascent, letters: letters.length, footing, legibility };
}

/** Fits each line's baseline and height. Short lines take the page's skew. */
export function findRows(lines: Line[]): Row[] {
  const letters = lines.map((line) => {
    const least = 0.5 * letterHeight(line);
    return line.marks.filter((mark) => heightOf(mark) >= least);
  });
  const slopes = letters.map((marks) => (marks.length >= 12 ? slopeOf(marks) : undefined));
  const skew = quantile(
    slopes.filter((slope) => slope !== undefined),
    0.5,
  );
  return lines
    .map((line, i) => fitRow(line, letters[i]!, slopes[i] ?? skew))
    .filter((row) => row.ascent >= MIN_LETTER && (lengthOf(row) >= 1.2 || row.letters > 1));
}

/** The same row in an image that is larger by these factors. */
export function scaleRow(row: Row, across: number, down: number): Row {
  return {
    ...row,
    left: row.left * across,
    right: row.right * across,
    baseline: row.baseline * down,
    slope: (row.slope * down) / across,
    ascent: row.ascent * down,
  };
}
