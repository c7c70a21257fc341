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

/** Where in `CUBIC` the weights for a position are. */
const phaseOf = (position: number) => 4 * (((position - Math.floor(position)) * PHASES) | 0);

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

/** The grey levels of ink and of paper, from a sample of a row's pixels. */
function levelsOf(values: Float32Array): [number, number] {
  const step = 2 * (values.length >> 11) + 1;
  const sample = new Uint8ClampedArray(Math.ceil(values.length / step));
  for (let i = 0; i < sample.length; i++) sample[i] = values[i * step]!;
  sample.sort();
  return [sample[Math.floor(0.02 * sample.length)]!, sample[Math.floor(0.65 * sample.length)]!];
}

/** The page's columns from `left` on, each sampled at `count` points from `above` the baseline down. */
function levelled(
  image: Grey,
  row: Row,
  left: number,
  columns: number,
  above: number,
  count: number,
  pitch: number,
): Float32Array {
  const { data, width, height } = image;
  const flip = row.reversed ? 255 : 0;
  const result = new Float32Array(columns * count);
  const source = new Int32Array(Math.ceil(count * pitch) + 4);
  for (let column = 0, to = 0; column < columns; column++) {
    const x = Math.min(Math.max(left + column, 0), width - 1);
    const top = row.baseline + row.slope * (x - row.left) - above - 0.5;
    const topRow = Math.floor(top);
    for (let i = 0; i < source.length; i++) {
      source[i] = data[Math.min(Math.max(topRow - 1 + i, 0), height - 1) * width + x]! ^ flip;
    }
    for (let i = 0, y = top - topRow; i < count; i++, y += pitch) {
      const at = y | 0;
      const k = phaseOf(y);
      result[to++] =
        CUBIC[k]! * source[at]! +
        CUBIC[k + 1]! * source[at + 1]! +
        CUBIC[k + 2]! * source[at + 2]! +
        CUBIC[k + 3]! * source[at + 3]!;
    }
  }
  return result;
}

/**
 * Cuts a row out of the page, level and `height` pixels tall, into `strip` column by column: ink
 * is -1 and paper 1. Beyond the row's own reach, where its neighbours are, `strip` is untouched.
 */
export function cutStrip(image: Grey, row: Row, height: number, strip: Float32Array): void {
  const pitch = pitchOf(row, height);
  const length = stripLength(row, height);
  const first = Math.round(height * (BASELINE - ASCENT * (1 + HEADROOM)));
  const count = Math.round(height * (BASELINE + ASCENT * DESCENT)) - first;
  const start = row.left - MARGIN * row.ascent + 0.5 * pitch - 0.5;
  const left = Math.floor(start) - 1;
  const above = (BASELINE * height - first - 0.5) * pitch;
  const source = levelled(image, row, left, Math.ceil(length * pitch) + 4, above, count, pitch);
  const [ink, paper] = levelsOf(source);
  const scale = 2 / Math.max(16, paper - ink);
  const shift = 1 - paper * scale;
  for (let column = 0; column < length; column++) {
    const x = start + column * pitch;
    const k = phaseOf(x);
    const a = CUBIC[k]! * scale;
    const b = CUBIC[k + 1]! * scale;
    const c = CUBIC[k + 2]! * scale;
    const d = CUBIC[k + 3]! * scale;
    let at = (Math.floor(x) - 1 - left) * count;
    for (let to = column * height + first, end = to + count; to < end; to++, at++) {
      const value =
        a * source[at]! +
        b * source[at + count]! +
        c * source[at + 2 * count]! +
        d * source[at + 3 * count]! +
        shift;
      // Clamps to ±1 without a branch, which ink and paper would make unpredictable.
      strip[to] = (Math.abs(value + 1) - Math.abs(value - 1)) / 2;
    }
  }
}
