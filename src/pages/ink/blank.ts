import type { Box, Grey } from "../page.js";
import { type Ink, linesOf, unitOf } from "./ink.js";
import { type Line, letterHeight } from "./lines.js";
import { findMarks, heightOf, type Mark, widthOf } from "./marks.js";

/** Punch holes lie within this share of the page from its edge. */
const MARGIN = 0.13;
/** A stretch of this many pixels is busy if `BUSY` of them differ in texture by `CONTRAST`. */
const [STRETCH, BUSY, CONTRAST] = [32, 14, 32];
const ENOUGH_STRETCHES = 6;

/**
 * Whether a glance shows print beyond doubt, so that no ink need be found. It counts mixed second
 * differences, which are nil for shadows and straight streaks, and lie too far apart for dust.
 */
export function showsPrint({ data, width, height }: Grey): boolean {
  const [left, top] = [Math.ceil(MARGIN * width), Math.ceil(MARGIN * height)];
  let stretches = 0;
  for (let y = top; y + 2 < height - top; y++) {
    for (let x = left; x + STRETCH + 2 <= width - left; x += STRETCH) {
      let busy = 0;
      for (let at = y * width + x, end = at + STRETCH; at < end; at++) {
        const below = at + 2 * width;
        const texture = data[at]! - data[at + 2]! - data[below]! + data[below + 2]!;
        if (Math.abs(texture) >= CONTRAST) busy++;
      }
      if (busy >= BUSY && ++stretches === ENOUGH_STRETCHES) return true;
    }
  }
  return false;
}

/** Whether all its ink is dust, punch holes, or the scanner's marks along the edges. */
export function isBlank({ image, runs }: Ink): boolean {
  const unit = unitOf(image);
  const inMargin = (box: Box, share: number) =>
    box.right < share * image.width ||
    box.left > (1 - share) * image.width ||
    box.bottom < share * image.height ||
    box.top > (1 - share) * image.height;
  const atEdge = (box: Box) =>
    Math.min(box.left, box.top, image.width - box.right, image.height - box.bottom) < unit;
  const isHole = (mark: Mark) =>
    inMargin(mark, MARGIN) &&
    mark.area > 0.6 * widthOf(mark) * heightOf(mark) &&
    mark.area > unit ** 2;
  const all = findMarks(runs);
  const marks = all.filter((mark) => !atEdge(mark) && !inMargin(mark, 0.015) && !isHole(mark));
  const isDrawing = (mark: Mark) => Math.min(widthOf(mark), heightOf(mark)) > 2.5 * unit;
  const isWriting = (line: Line) =>
    letterHeight(line) > 0.5 * unit &&
    widthOf(line) > 1.5 * letterHeight(line) &&
    line.marks.reduce((sum, mark) => sum + mark.area, 0) > 0.5 * unit ** 2;
  const inkArea = all.reduce((sum, mark) => sum + mark.area, 0);
  return (
    inkArea < 0.15 * image.width * image.height &&
    !marks.some(isDrawing) &&
    !([0, 1] as const).some((turn) => linesOf({ marks, image }, turn).some(isWriting))
  );
}
