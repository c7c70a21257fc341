import type { Grey } from "../page.js";

/** Paper and ink levels are taken as constant within tiles of this many pixels a side. */
const TILE = 16;
/** A mark is ink if it is at least this much darker than its paper; show-through is fainter. */
const MIN_CONTRAST = 48;
/** Where the threshold lies from ink (0) to paper (1). Thin strokes are pale once scaled down. */
const LEVEL = 0.62;

/** Horizontal runs of ink in raster order, three numbers each: row, first column, end column. */
export type Runs = number[];

/** Replaces each tile's value by `pick` of it and its eight neighbours. */
function spread(tiles: Uint8Array, columns: number, pick: typeof Math.max): Uint8Array {
  const across = tiles.map((value, i) => {
    const x = i % columns;
    return pick(value, tiles[x > 0 ? i - 1 : i]!, tiles[x < columns - 1 ? i + 1 : i]!);
  });
  return across.map((value, i) =>
    pick(value, across[i - columns] ?? value, across[i + columns] ?? value),
  );
}

/**
 * Each tile's threshold, or 0 where it has no ink: Bernsen's (1986) local contrast, with paper
 * found by a morphological closing so that the edge of a shadow is not taken for ink.
 */
function thresholds({ data, width, height }: Grey, columns: number): Uint8Array {
  const lightest = new Uint8Array(columns * Math.ceil(height / TILE));
  const darkest = new Uint8Array(lightest.length).fill(255);
  for (let y = 0; y < height; y++) {
    let tile = Math.floor(y / TILE) * columns;
    for (let start = y * width, rowEnd = start + width; start < rowEnd; start += TILE, tile++) {
      let light = lightest[tile]!;
      let dark = darkest[tile]!;
      for (let i = start + (y & 1), end = Math.min(start + TILE, rowEnd); i < end; i += 2) {
        const value = data[i]!;
        if (value > light) light = value;
        if (value < dark) dark = value;
      }
      lightest[tile] = light;
      darkest[tile] = dark;
    }
  }
  const paper = spread(spread(lightest, columns, Math.max), columns, Math.min);
  return spread(darkest, columns, Math.min).map((ink, i) => {
    const threshold = ink + LEVEL * (paper[i]! - ink);
    return paper[i]! - ink < MIN_CONTRAST || darkest[i]! > threshold + 24 ? 0 : threshold;
  });
}

/** Tells ink from paper, under uneven light too. The inside of a large dark area is not ink. */
export function findRuns(image: Grey): Runs {
  const { data, width, height } = image;
  const columns = Math.ceil(width / TILE);
  const levels = thresholds(image, columns);
  const runs: Runs = [];
  for (let y = 0; y < height; y++) {
    let tile = Math.floor(y / TILE) * columns;
    const row = y * width;
    let start = -1;
    for (let left = 0; left < width; left += TILE, tile++) {
      const level = levels[tile]!;
      if (level === 0 && start < 0) continue;
      for (let x = left, end = Math.min(left + TILE, width); x < end; x++) {
        if (data[row + x]! < level) {
          if (start < 0) start = x;
        } else if (start >= 0) {
          runs.push(y, start, x);
          start = -1;
        }
      }
    }
    if (start >= 0) runs.push(y, start, width);
  }
  return runs;
}

/** Takes out straight strokes of `length` pixels or more, which frees the letters they touch. */
export function withoutRules(runs: Runs, width: number, length: number): Runs {
  // For each ink pixel in turn, the number of its vertical stroke.
  const strokeAt = new Int32Array(width);
  const nextRow = new Int32Array(width).fill(-1);
  let pixels = 0;
  for (let r = 0; r < runs.length; r += 3) pixels += runs[r + 2]! - runs[r + 1]!;
  const strokes = new Int32Array(pixels);
  const lengths = new Int32Array(pixels);
  for (let r = 0, pixel = 0; r < runs.length; r += 3) {
    const y = runs[r]!;
    for (let x = runs[r + 1]!; x < runs[r + 2]!; x++, pixel++) {
      if (nextRow[x] !== y) strokeAt[x] = pixel;
      nextRow[x] = y + 1;
      strokes[pixel] = strokeAt[x]!;
      lengths[strokeAt[x]!]!++;
    }
  }
  const kept: Runs = [];
  for (let r = 0, pixel = 0; r < runs.length; r += 3) {
    let start = runs[r + 1]!;
    const end = runs[r + 2]!;
    if (end - start >= length) {
      pixel += end - start;
      continue;
    }
    for (let x = start; x < end; x++, pixel++) {
      if (lengths[strokes[pixel]!]! < length) continue;
      if (x > start) kept.push(runs[r]!, start, x);
      start = x + 1;
    }
    if (end > start) kept.push(runs[r]!, start, end);
  }
  return kept;
}
