import type { Row } from "../ink/rows.js";
import type { Box, Grey } from "../page.js";

/** In a strip, the share of the height that the tall letters take, and where the baseline lies. */
const ASCENT = 0.46;
const BASELINE = 0.69;
/** How far a row's own ink may reach above its tall letters and below its baseline, in ascents. */
const HEADROOM = 0.3;
const DESCENT = 0.35;
/** Paper taken in before and after the row, in ascents. With more, the networks see ghosts. */
const MARGIN = 0.2;

const PHASES = 64;
/** Four weights a phase of Keys's (1981) cubic with a = -1, which sharpens coarse scans. */
const CUBIC = Float32Array.from({ length: 4 * PHASES }, (_, i) => {
  const t = Math.abs(((i >> 2) + 0.5) / PHASES + 1 - (i & 3));
  return t < 1 ? (t - 2) * t * t + 1 : ((5 - t) * t - 8) * t + 4;
});

/** The cubic through four values from `at` on, `fraction` of the way from the second to the third. */
function interpolate(values: Uint8Array | Float32Array, at: number, fraction: number): number {
  const k = 4 * ((fraction * PHASES) | 0);
  return (
    CUBIC[k]! * values[at]! +
    CUBIC[k + 1]! * values[at + 1]! +
    CUBIC[k + 2]! * values[at + 2]! +
    CUBIC[k + 3]! * values[at + 3]!
  );
}

/** The page's pixels to each of a strip's. */
const pitchOf = (row: Row, height: number) => row.ascent / (ASCENT * height);

/** How many columns a row's strip has. */
export function stripLength(row: Row, height: number): number {
  return Math.ceil((row.right - row.left + 2 * MARGIN * row.ascent) / pitchOf(row, height));
}

/** The part of the page that lies between two of a strip's columns. */
export function stripBox(row: Row, height: number, from: number, to: number): Box {
  const x = (column: number) => row.left - MARGIN * row.ascent + column * pitchOf(row, height);
  const left = Math.max(row.left, x(from));
  const right = Math.max(left + 1, Math.min(row.right, x(to)));
  const baseline = row.baseline + row.slope * ((left + right) / 2 - row.left);
  return { left, top: baseline - row.ascent, right, bottom: baseline + 0.2 * row.ascent };
}

/** The grey level below which `share` of a histogram's `total` lies. */
function levelAt(histogram: Int32Array, total: number, share: number): number {
  let level = 0;
  for (let count = histogram[0]!; count < share * total; count += histogram[level]!) level++;
  return level;
}

/**
 * Cuts a row out of the page, level and `height` pixels tall, into `strip` column by column: ink
 * is -1 and paper 1. Beyond the row's own reach, where its neighbours are, `strip` is untouched.
 */
export function cutStrip(image: Grey, row: Row, height: number, strip: Float32Array): void {
  const { data, width } = image;
  const pitch = pitchOf(row, height);
  const first = Math.round(height * (BASELINE - ASCENT * (1 + HEADROOM)));
  const count = Math.round(height * (BASELINE + ASCENT * DESCENT)) - first;
  const length = stripLength(row, height);
  const source = new Float32Array(Math.ceil(count * pitch) + 5);
  const histogram = new Int32Array(256);
  for (let column = 0; column < length; column++) {
    const offset = (column + 0.5) * pitch - MARGIN * row.ascent;
    const x = Math.min(Math.max(row.left + offset - 0.5, 1), width - 3);
    const top = row.baseline + row.slope * offset + (first + 0.5 - BASELINE * height) * pitch - 0.5;
    const topRow = Math.floor(top);
    for (let i = 0; i < source.length; i++) {
      const y = Math.min(Math.max(topRow - 1 + i, 0), image.height - 1);
      source[i] = interpolate(data, y * width + (x | 0) - 1, x - (x | 0));
    }
    for (let i = 0; i < count; i++) {
      const y = top - topRow + i * pitch;
      const value = Math.min(255, Math.max(0, interpolate(source, y | 0, y - (y | 0))));
      strip[column * height + first + i] = value;
      histogram[value | 0]!++;
    }
  }
  const black = levelAt(histogram, length * count, 0.02);
  const white = levelAt(histogram, length * count, 0.65);
  const middle = (black + white) / 2;
  const scale = 2 / Math.max(16, white - black);
  for (let column = 0; column < length; column++) {
    for (let i = column * height + first, end = i + count; i < end; i++) {
      strip[i] = Math.min(1, Math.max(-1, (strip[i]! - middle) * scale));
    }
  }
}
