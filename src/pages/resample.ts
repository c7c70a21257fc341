import type { Grey, Size } from "./page.js";

/** Pixels, and where the page lies in them: its edges need not fall between two pixels. */
export interface Raster extends Grey {
  frame: Size & { left: number; top: number };
}

/** The raster of a page that fills these pixels exactly. */
export function framed(grey: Grey): Raster {
  return { ...grey, frame: { left: 0, top: 0, width: grey.width, height: grey.height } };
}

/** Interleaved samples as grey: luma by ITU-R BT.601, and any alpha flattened on white. */
export function toGrey(samples: Uint8Array, channels: number): Uint8Array {
  if (channels === 1) return samples;
  const grey = new Uint8Array(samples.length / channels);
  if (channels === 2) for (let i = 0; i < grey.length; i++) grey[i] = samples[2 * i]!;
  else {
    for (let i = 0, at = 0; i < grey.length; i++, at += channels) {
      grey[i] = (77 * samples[at]! + 150 * samples[at + 1]! + 29 * samples[at + 2]! + 128) >> 8;
    }
  }
  if (channels % 2 === 0) {
    for (let i = 0, at = channels - 1; i < grey.length; i++, at += channels) {
      grey[i] = 255.5 - ((255 - grey[i]!) * samples[at]!) / 255;
    }
  }
  return grey;
}

/** Means of 2×2 pixels. This aliases, so leave the last factor of two to `resample`. */
export function halve({ data, width, height, frame }: Raster): Raster {
  const across = (width + 1) >> 1;
  const down = (height + 1) >> 1;
  const half = new Uint8Array(across * down);
  for (let y = 0, to = 0; y < down; y++) {
    let above = 2 * y * width;
    let below = Math.min(2 * y + 1, height - 1) * width;
    for (const end = above + width - 1; above < end; above += 2, below += 2) {
      half[to++] = (data[above]! + data[above + 1]! + data[below]! + data[below + 1]! + 2) >> 2;
    }
    if (width & 1) half[to++] = (data[above]! + data[below]! + 1) >> 1;
  }
  const { left, top } = frame;
  return {
    data: half,
    width: across,
    height: down,
    frame: { left: left / 2, top: top / 2, width: frame.width / 2, height: frame.height / 2 },
  };
}

/**
 * The page stretched to `size`. Shrinking uses a triangle as wide as two new pixels, and enlarging
 * the cubic of Keys (1981) with a = -½. Both work on the stored values, not on linear light.
 */
export function resample({ data, width, height, frame }: Raster, size: Size): Grey {
  const rows = filter(height, frame.top, frame.height, size.height);
  const columns = filter(width, frame.left, frame.width, size.width);
  const result = new Uint8ClampedArray(size.width * size.height);
  const line = new Int32Array(width);
  for (let y = 0; y < size.height; y++) {
    line.fill(0);
    for (let tap = 0; tap < rows.taps; tap++) {
      const weight = rows.weights[y * rows.taps + tap]!;
      if (weight === 0) continue;
      const start = (rows.starts[y]! + tap) * width;
      for (let x = 0; x < width; x++) line[x] = (line[x]! + weight * data[start + x]!) | 0;
    }
    const { taps, starts, weights } = columns;
    for (let x = 0, at = 0, to = y * size.width; x < size.width; x++) {
      let sum = 1 << (2 * BITS - 1);
      for (let from = starts[x]!, end = from + taps; from < end; from++) {
        sum = (sum + Math.imul(weights[at++]!, line[from]!)) | 0;
      }
      result[to++] = sum >> (2 * BITS);
    }
  }
  return { data: new Uint8Array(result.buffer), width: size.width, height: size.height };
}

/** Fractional bits in a weight. Two passes and a cubic's overshoot still fit in 31. */
const BITS = 11;

const triangle = (x: number) => Math.max(0, 1 - x);
const cubic = (x: number) =>
  x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;

/** For each of `count` new pixels along one axis, the first old pixel and `taps` weights. */
function filter(length: number, offset: number, extent: number, count: number) {
  const step = extent / count;
  const [kernel, stretch, radius] = step > 1 ? [triangle, step, step] : [cubic, 1, 2];
  const taps = Math.min(length, Math.ceil(2 * radius));
  const starts = new Int32Array(count);
  const weights = new Int32Array(count * taps);
  const running = new Float64Array(taps);
  for (let i = 0; i < count; i++) {
    const centre = Math.max(0, Math.min(length - 1, offset + (i + 0.5) * step - 0.5));
    const start = Math.max(0, Math.min(length - taps, Math.floor(centre - radius) + 1));
    starts[i] = start;
    let total = 0;
    for (let tap = 0; tap < taps; tap++) {
      total += kernel(Math.abs(start + tap - centre) / stretch);
      running[tap] = total;
    }
    // Rounding the running sum makes the weights add up exactly, so that white stays white.
    for (let tap = 0, given = 0; tap < taps; tap++) {
      const due = Math.round((running[tap]! / total) * 2 ** BITS);
      weights[i * taps + tap] = due - given;
      given = due;
    }
  }
  return { taps, starts, weights };
}
