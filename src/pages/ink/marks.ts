import type { Box } from "../page.js";
import type { Runs } from "./runs.js";

/** A connected patch of ink: a letter, a few that touch, or a speck. Its box is in pixels. */
export interface Mark extends Box {
  /** How many pixels of ink it has. */
  area: number;
}

export const widthOf = (box: Box): number => box.right - box.left;
export const heightOf = (box: Box): number => box.bottom - box.top;

/** Grows `box` to hold `other`. */
export function extend(box: Box, other: Box): void {
  box.left = Math.min(box.left, other.left);
  box.top = Math.min(box.top, other.top);
  box.right = Math.max(box.right, other.right);
  box.bottom = Math.max(box.bottom, other.bottom);
}

/** The 8-connected components of the ink, by union-find over runs (He, Chao and Suzuki, 2008). */
export function findMarks(runs: Runs): Mark[] {
  const count = runs.length / 3;
  const parent = new Int32Array(count);
  const root = (run: number): number => {
    let at = run;
    while (parent[at] !== at) {
      parent[at] = parent[parent[at]!]!;
      at = parent[at]!;
    }
    return at;
  };
  for (let run = 0, above = 0; run < count; run++) {
    const row = runs[3 * run]! - 1;
    const start = runs[3 * run + 1]!;
    const end = runs[3 * run + 2]!;
    parent[run] = run;
    while (runs[3 * above]! < row || (runs[3 * above] === row && runs[3 * above + 2]! < start)) {
      above++;
    }
    for (let other = above; runs[3 * other] === row && runs[3 * other + 1]! <= end; other++) {
      const a = root(run);
      const b = root(other);
      parent[Math.max(a, b)] = Math.min(a, b);
    }
  }
  const marks: Mark[] = [];
  const markOf = new Int32Array(count);
  for (let run = 0; run < count; run++) {
    const top = runs[3 * run]!;
    const left = runs[3 * run + 1]!;
    const right = runs[3 * run + 2]!;
    const first = root(run);
    if (first === run) markOf[run] = marks.push({ left, top, right, bottom: 0, area: 0 }) - 1;
    const mark = marks[markOf[first]!]!;
    if (left < mark.left) mark.left = left;
    if (right > mark.right) mark.right = right;
    mark.bottom = top + 1;
    mark.area += right - left;
  }
  return marks;
}
