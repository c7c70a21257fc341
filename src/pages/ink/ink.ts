import type { Box, Grey, Size } from "../page.js";
import { findLines, type Line, splitWords } from "./lines.js";
import { findMarks, type Mark } from "./marks.js";
import { findRows, type Row } from "./rows.js";
import { findRuns, type Runs, withoutRules } from "./runs.js";
import { type Turn, turnBox } from "./turn.js";

/** What is printed on an image, in its pixels. */
export interface Ink {
  image: Grey;
  runs: Runs;
  /** Without rules and table lines. */
  marks: Mark[];
  lines: Line[];
  rows(): Row[];
}

/** Ink is looked for in at most this many pixels: A4 at about 115 dpi. */
const INK_PIXELS = 1_300_000;

/** `size`, scaled down if need be to about this many pixels. */
export function within(size: Size, pixels: number): Size {
  return scaled(size, Math.min(1, Math.sqrt(pixels / (size.width * size.height))));
}

export function scaled({ width, height }: Size, scale: number): Size {
  const side = (length: number) => Math.max(1, Math.round(length * scale));
  return { width: side(width), height: side(height) };
}

/** The size at which a sheet's ink is looked for. */
export const inkSize = (size: Size): Size => within(size, INK_PIXELS);

/** A length that grows with the image whatever its shape: a hundredth of a square page's side. */
export const unitOf = ({ width, height }: Size): number =>
  Math.max(7, Math.sqrt(width * height) / 100);

export function findInk(image: Grey): Ink {
  const runs = findRuns(image);
  const marks = findMarks(withoutRules(runs, image.width, 7 * unitOf(image)));
  const lines = linesOf({ marks, image }, 0);
  let rows: Row[] | undefined;
  return { image, runs, marks, lines, rows: () => (rows ??= findRows(lines)) };
}

/** The lines that the marks would make if the image were turned. */
export function linesOf({ marks, image }: Pick<Ink, "marks" | "image">, turn: Turn): Line[] {
  return findLines(
    marks.map((mark) => turnBox(mark, turn, image)),
    8 * unitOf(image),
  );
}

/** A box in pixels, as fractions of the image. */
export function fractions(box: Box, { width, height }: Size): Box {
  const share = (value: number, whole: number) => Math.min(1, Math.max(0, value / whole));
  return {
    left: share(box.left, width),
    top: share(box.top, height),
    right: share(box.right, width),
    bottom: share(box.bottom, height),
  };
}

export function wordBoxes({ lines, image }: Ink): Box[] {
  return lines.flatMap(splitWords).map((box) => fractions(box, image));
}
