import { z } from "zod";
import { IMAGE_BACKBONES, type ImageBackboneName } from "../nn/backbones.js";
import { tensor } from "../nn/tensor.js";
import type { Grey, Page, Size } from "../pages/page.js";
import { concatenate, normalise } from "../stats/vectors.js";
import { kernelHead } from "./head.js";
import { provenance } from "./provenance.js";
import type { Family, Stream } from "./stream.js";

const fraction = z.number().min(0).max(1);
const Region = z.strictObject({
  /** Left, top, right and bottom, as fractions of the page. */
  box: z
    .tuple([fraction, fraction, fraction, fraction])
    .refine(
      ([left, top, right, bottom]) => right - left >= 0.1 && bottom - top >= 0.1,
      "too small a box",
    ),
  /** The area of its input, as a share of a square of `size`. */
  area: z.number().min(0.05).max(4).default(1),
});
type Region = z.output<typeof Region>;

/** Duhan and Sablatnig's regions, which they give in pixels of a page of 720 × 936. */
export const PAGE = { width: 720, height: 936 };
const REGIONS: Record<string, Region> = {
  holistic: { box: [0, 0, 1, 1], area: 1 },
  header: { box: [0, 0, 1, 307 / 936], area: 1 },
  footer: { box: [0, 629 / 936, 1, 1], area: 0.45 },
  left: { box: [0, 228 / 936, 0.5, 708 / 936], area: 0.3 },
  right: { box: [0.5, 228 / 936, 1, 708 / 936], area: 0.3 },
};

const settings = z.strictObject({
  backbone: z.enum(Object.keys(IMAGE_BACKBONES) as ImageBackboneName[]).default("siglip-base"),
  precision: z.enum(["int8", "fp32"]).default("int8"),
  size: z.int().min(64).max(1024).nullable().default(null),
  square: z.boolean().default(false),
  regions: z.record(z.string().regex(/^[a-z][\w-]*$/i), Region).default(REGIONS),
});
type Settings = z.output<typeof settings>;

/** Regions of the page, each through a frozen image backbone and a head of its own. */
export const image: Family<typeof settings> = {
  settings,
  streams: (chosen) =>
    Object.entries(chosen.regions).map(([name, region]) => regionStream(name, region, chosen)),
};

function regionStream(name: string, region: Region, chosen: Settings): Stream {
  const { backbone, precision } = chosen;
  const input = inputSize(region, chosen);
  const encoders = () => import("../nn/encoders.js");
  return {
    name,
    cost: costOf(input, backbone),
    readsWords: false,
    extractor: { image: 2, backbone: provenance(backbone), precision, box: region.box, input },
    prepare: async (options) =>
      (await import("../nn/prepare.js")).prepareBackbone(backbone, { ...options, precision }),
    async extract(page) {
      if (!page.pictured) return null;
      const encoder = await (await encoders()).imageEncoder(backbone, { precision });
      const { pooled, middle } = await encoder.encode(await crop(page, region, input));
      return { vector: tensor(concatenate((middle ? [pooled, middle] : [pooled]).map(normalise))) };
    },
    ...kernelHead("vector"),
  };
}

/** A stream's `cost`, for one pass of a backbone over this input. */
export const costOf = ({ width, height }: Size, backbone: ImageBackboneName) =>
  width * height * (backbone === "siglip-base" ? 4e-3 : 4e-4);

/** A square of `size`, or the region's own shape at its share of that area. */
export function inputSize(
  { box: [left, top, right, bottom], area }: Region,
  { backbone, size, square }: Settings,
): Size {
  const { stride, size: trained } = IMAGE_BACKBONES[backbone];
  const side = size ?? (backbone === "siglip-base" ? trained : 384);
  const aspect = ((right - left) * PAGE.width) / ((bottom - top) * PAGE.height);
  const length = (factor: number) =>
    stride * Math.max(1, Math.round((square ? side : side * Math.sqrt(factor)) / stride));
  return { width: length(area * aspect), height: length(area / aspect) };
}

/** Asks for the whole page at the scale that gives the region this size, so it is resampled only once. */
async function crop(
  page: Page,
  { box: [left, top, right, bottom] }: Region,
  { width, height }: Size,
): Promise<Grey> {
  const whole = await page.pixels({
    width: Math.round(width / (right - left)),
    height: Math.round(height / (bottom - top)),
  });
  const x = Math.min(Math.round(left * whole.width), whole.width - width);
  const y = Math.min(Math.round(top * whole.height), whole.height - height);
  const data = new Uint8Array(width * height);
  for (let row = 0; row < height; row++) {
    const start = (y + row) * whole.width + x;
    data.set(whole.data.subarray(start, start + width), row * width);
  }
  return { width, height, data };
}
