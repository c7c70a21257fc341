import type { Grey, Raster, Size } from "./page.js";

export type { Raster };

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

/** Whether red, green and blue are equal in every pixel. */
export function isGrey(rgb: Uint8Array): boolean {
  for (let at = 0; at < rgb.length; at += 3) {
    if (rgb[at] !== rgb[at + 1] || rgb[at] !== rgb[at + 2]) return false;
  }
  return true;
}

/** Means of 2×2 pixels. This aliases, so leave the last factor of two to `resample`. */
export function halve({ data, width, height, frame }: Raster): Raster {
  const across = (width + 1) >> 1;
  const down = (height + 1) >> 1;
  const half = new Uint8Array(across * down);
  const source = new DataView(data.buffer, data.byteOffset, data.length);
  for (let y = 0, to = 0; y < down; y++) {
    let above = 2 * y * width;
    let below = Math.min(2 * y + 1, height - 1) * width;
    const end = above + width - 1;
    // Two pixels at once, as a pair of 16-bit sums.
    for (; above + 2 < end; above += 4, below += 4) {
      const upper = source.getInt32(above, true);
      const lower = source.getInt32(below, true);
      const left = (upper & 0xff00ff) + (lower & 0xff00ff);
      const sums = left + ((upper >> 8) & 0xff00ff) + ((lower >> 8) & 0xff00ff) + 0x20002;
      half[to++] = sums >> 2;
      half[to++] = sums >> 18;
    }
    for (; above < end; above += 2, below += 2) {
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
export function resample(raster: Raster, size: Size): Grey {
  const { left, top, width, height } = raster.frame;
  const fills = left === 0 && top === 0 && width === raster.width && height === raster.height;
  if (fills && width === size.width && height === size.height) {
    return { data: raster.data, width, height };
  }
  const turned = resampleDown(raster, filter(raster.height, top, height, size.height));
  return resampleDown(turned, filter(raster.width, left, width, size.width));
}

/**
 * Resamples each column and transposes the result, so that twice does both axes. Eight columns go
 * at once, as four pairs of 16-bit sums, each raised by `bias` so that a cubic's dip stays positive.
 */
function resampleDown({ data, width }: Grey, { taps, starts, weights, bits }: Filter): Grey {
  const count = starts.length;
  // In a narrower image the eight pass the edge. What they read there is written past the end.
  const padded = width < 8 ? Buffer.concat([data], data.length + 7) : data;
  const source = new DataView(padded.buffer, padded.byteOffset, padded.length);
  const result = new Uint8ClampedArray(Math.max(width, 8) * count);
  const bias = bits < 8 ? 64 : 0;
  const start = (((bias << bits) + (1 << (bits - 1))) * 0x10001) | 0;
  const write = (to: number, even: number, odd: number) => {
    result[to] = ((even & 0xffff) >> bits) - bias;
    result[to + count] = ((odd & 0xffff) >> bits) - bias;
    result[to + 2 * count] = (even >>> (16 + bits)) - bias;
    result[to + 3 * count] = (odd >>> (16 + bits)) - bias;
  };
  for (let first = 0; first < count; first += BLOCK) {
    const end = Math.min(count, first + BLOCK);
    for (let left = 0; left < width; left += 8) {
      const x = Math.max(0, Math.min(left, width - 8));
      for (let y = first, tap = first * taps; y < end; y++) {
        let even = start;
        let odd = start;
        let nextEven = start;
        let nextOdd = start;
        for (let at = starts[y]! * width + x, last = tap + taps; tap < last; at += width) {
          const four = source.getInt32(at, true);
          const next = source.getInt32(at + 4, true);
          const weight = weights[tap++]!;
          even = (even + Math.imul(four & 0xff00ff, weight)) | 0;
          odd = (odd + Math.imul((four >> 8) & 0xff00ff, weight)) | 0;
          nextEven = (nextEven + Math.imul(next & 0xff00ff, weight)) | 0;
          nextOdd = (nextOdd + Math.imul((next >> 8) & 0xff00ff, weight)) | 0;
        }
        write(x * count + y, even, odd);
        write((x + 4) * count + y, nextEven, nextOdd);
      }
    }
  }
  return { data: new Uint8Array(result.buffer, 0, width * count), width: count, height: width };
}

/** Rows made together, so that what they read and write stays in the cache. */
const BLOCK = 64;

type Filter = ReturnType<typeof filter>;

const triangle = (x: number) => Math.max(0, 1 - x);
const cubic = (x: number) =>
  x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;

/** For each of `count` new pixels along one axis, the first old pixel and `taps` weights. */
function filter(length: number, offset: number, extent: number, count: number) {
  const step = extent / count;
  const [kernel, stretch, radius, bits] = step > 1 ? [triangle, step, step, 8] : [cubic, 1, 2, 7];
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
      const due = Math.round((running[tap]! / total) * 2 ** bits);
      weights[i * taps + tap] = due - given;
      given = due;
    }
  }
  return { taps, starts, weights, bits };
}
