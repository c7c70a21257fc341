import type { Sheet, Size } from "../page.js";
import { halve, type Raster, resample } from "../resample.js";

/** A picture that can be decoded at levels: level n has 1/2ⁿ of its width and height. */
export interface Levels extends Size {
  /** The coarsest level worth decoding. Anything smaller is made from it. */
  coarsest: number;
  /** How many times larger than the result a level must be, if levels alias. */
  headroom?: number;
  decode(level: number): Raster | Promise<Raster>;
}

/** No level is decoded that has more pixels than this: A3 at 400 dpi, or A4 at 600. */
const MOST_PIXELS = 36e6;

const octaves = (ratio: number) => Math.floor(Math.log2(ratio));

export function atLevel({ width, height }: Size, level: number): Size {
  return { width: Math.ceil(width / 2 ** level), height: Math.ceil(height / 2 ** level) };
}

/** Renders from the coarsest level that is large enough, and decodes each level at most once. */
export function renderer(levels: Levels): Sheet["render"] {
  const { width, height, coarsest, headroom = 1, decode } = levels;
  const finest = Math.max(0, Math.ceil(Math.log2((width * height) / MOST_PIXELS) / 2));
  const rasters = new Map<string, Promise<Raster>>();
  const raster = (level: number, halvings: number): Promise<Raster> => {
    const key = `${level} ${halvings}`;
    if (!rasters.has(key)) {
      rasters.set(key, halvings ? raster(level, halvings - 1).then(halve) : start(level));
    }
    return rasters.get(key)!;
  };
  const start = async (level: number) => decode(level);
  return async (size) => {
    const ratio = Math.min(width / size.width, height / size.height);
    const level = Math.max(finest, Math.min(coarsest, octaves(ratio / headroom)));
    return resample(await raster(level, Math.max(0, octaves(ratio) - level - 1)), size);
  };
}
