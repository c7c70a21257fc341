import { ascending, type Pattern } from "./pattern.js";

/** The points, sorted into square cells. Cell c holds `order[starts[c]]` up to `starts[c + 1]`. */
function cells({ x, y, width, height }: Pattern, side: number) {
  const columns = Math.floor(width / side) + 1;
  const rows = Math.floor(height / side) + 1;
  const cellOf = (i: number) => Math.floor(y[i]! / side) * columns + Math.floor(x[i]! / side);
  const starts = new Int32Array(columns * rows + 1);
  for (let i = 0; i < x.length; i++) starts[cellOf(i)]!++;
  for (let c = 1; c < starts.length; c++) starts[c]! += starts[c - 1]!;
  const order = new Int32Array(x.length);
  for (let i = x.length - 1; i >= 0; i--) order[--starts[cellOf(i)]!] = i;
  return { columns, rows, starts, order };
}

/** The side of a cell that holds about one point. */
function spacing({ x, width, height }: Pattern): number {
  const count = x.length + 1;
  return Math.max(Math.sqrt((width * height) / count), Math.max(width, height) / count);
}

/**
 * Visits each pair of points no more than `reach` apart, once. A grid keeps the time in proportion
 * to the number of points and of such pairs.
 */
export function forEachPair(
  pattern: Pattern,
  reach: number,
  visit: (i: number, j: number, distance: number) => void,
): void {
  const { x, y } = pattern;
  const side = Math.max(reach / 2, spacing(pattern));
  const span = Math.ceil(reach / side);
  const { columns, rows, starts, order } = cells(pattern, side);
  for (let a = 0; a < order.length; a++) {
    const i = order[a]!;
    const column = Math.floor(x[i]! / side);
    const row = Math.floor(y[i]! / side);
    for (let r = row; r <= Math.min(row + span, rows - 1); r++) {
      const from = r === row ? a + 1 : starts[r * columns + Math.max(column - span, 0)]!;
      const to = starts[r * columns + Math.min(column + span + 1, columns)]!;
      for (let b = from; b < to; b++) {
        const j = order[b]!;
        const squared = (x[i]! - x[j]!) ** 2 + (y[i]! - y[j]!) ** 2;
        if (squared <= reach * reach) visit(i, j, Math.sqrt(squared));
      }
    }
  }
}

/** How far each point is from the nearest other; infinite for a lone point. */
export function nearestDistances(pattern: Pattern): Float64Array {
  const { x, y } = pattern;
  const side = spacing(pattern);
  const { columns, rows, starts, order } = cells(pattern, side);
  return Float64Array.from(x, (_, i) => {
    const column = Math.floor(x[i]! / side);
    const row = Math.floor(y[i]! / side);
    let least = Infinity;
    // A block of cells holds every point within `span` sides, so it doubles until one is that near.
    for (let span = 1; ; span *= 2) {
      for (let r = Math.max(row - span, 0); r <= Math.min(row + span, rows - 1); r++) {
        const from = starts[r * columns + Math.max(column - span, 0)]!;
        const to = starts[r * columns + Math.min(column + span + 1, columns)]!;
        for (let b = from; b < to && least > 0; b++) {
          const j = order[b]!;
          if (j !== i) least = Math.min(least, (x[i]! - x[j]!) ** 2 + (y[i]! - y[j]!) ** 2);
        }
      }
      if (least <= (span * side) ** 2 || span >= Math.max(columns, rows)) return Math.sqrt(least);
    }
  });
}

/**
 * Visits each row of a `columns`×`rows` grid with the exact distance from each cell's centre to the
 * nearest point. Along a row, squared distances to the points are parabolas, and the least of them is
 * their lower envelope (Felzenszwalb and Huttenlocher, 2012), so a row takes linear time.
 */
export function forEachRowOfGaps(
  { x, y, width, height }: Pattern,
  columns: number,
  rows: number,
  visit: (y: number, distances: Float64Array) => void,
): void {
  const order = Int32Array.from(ascending(x));
  const centres = new Float64Array(x.length + 1);
  const lifts = new Float64Array(x.length + 1).fill(Infinity);
  const takesOver = new Float64Array(x.length + 1);
  const distances = new Float64Array(columns);
  const across = cellCentres(width, columns);
  for (const v of cellCentres(height, rows)) {
    let last = -1;
    for (let a = 0; a < order.length; a++) {
      const centre = x[order[a]!]!;
      const lift = (y[order[a]!]! - v) ** 2;
      if (last >= 0 && centre === centres[last] && lift >= lifts[last]!) continue;
      let crossing = -Infinity;
      for (; last >= 0; last--) {
        const rival = centres[last]!;
        crossing = ((lift - lifts[last]!) / (centre - rival) + centre + rival) / 2;
        if (crossing > takesOver[last]!) break;
      }
      last++;
      centres[last] = centre;
      lifts[last] = lift;
      takesOver[last] = last === 0 ? -Infinity : crossing;
    }
    for (let column = 0, k = 0; column < columns; column++) {
      const u = across[column]!;
      while (k < last && takesOver[k + 1]! < u) k++;
      distances[column] = Math.sqrt((u - centres[k]!) ** 2 + lifts[k]!);
    }
    visit(v, distances);
  }
}

/** The middles of `count` equal parts of a length. */
export function cellCentres(length: number, count: number): Float64Array {
  return new Float64Array(count).map((_, i) => ((i + 0.5) * length) / count);
}
