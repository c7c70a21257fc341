// A page's LL sub-band: from the file if that is JPEG 2000, and from its pixels if not.
import { atLevel } from "../../pages/formats/pyramid.js";
import type { Band, Grey, Page, Raster, Size } from "../../pages/page.js";
import { framed, resample } from "../../pages/resample.js";

/** The low-pass half of JPEG 2000's 9/7 wavelet, from its centre (ITU-T T.800, table J.1). */
const LOW_PASS = [0.602949018236, 0.266864118443, -0.078223266529, -0.016864118443, 0.026748757411];

/** A larger page is first shrunk by plain means, which the levels that follow make up for. */
const MOST_PIXELS = 10e6;

/** The level at which a page of this size has most nearly the area of `wanted`. */
export function nearestLevel(page: Size, wanted: Size): number {
  const ratio = (page.width * page.height) / (wanted.width * wanted.height);
  return Math.max(0, Math.round(Math.log2(ratio) / 2));
}

/** The band of the level that is nearest to `wanted`, stretched to just that size. */
export async function subBand(page: Page, wanted: Size): Promise<Grey | null> {
  const size = await page.size();
  if (!size) return null;
  const level = nearestLevel(size, wanted);
  const start = (await storedBand(page, level)) ?? (await plainLevel(page, size, level));
  const band = lowBand(start, level - start.level);
  const fits = band.width === wanted.width && band.height === wanted.height;
  return fits ? band : resample(band, wanted);
}

/**
 * What the file must give for this level. The 5/3 bands of a lossless file alias and ring, so that a
 * network takes them for other pages: those are read up to two levels finer, though never in full.
 */
export async function storedBand(page: Page, level: number): Promise<Band | null> {
  const band = await page.band(level);
  const finer = Math.max(1, level - 2);
  return band?.reversible && finer < band.level ? page.band(finer) : band;
}

async function plainLevel(page: Page, size: Size, most: number) {
  const needed = Math.ceil(Math.log2((size.width * size.height) / MOST_PIXELS) / 2);
  const level = Math.max(0, Math.min(most, needed));
  return { ...framed(await page.pixels(atLevel(size, level))), level };
}

/** The LL band after `levels` steps of the 9/7 wavelet, as a lossy JPEG 2000 file would hold it. */
export function lowBand(raster: Raster, levels: number): Raster {
  if (levels <= 0) return raster;
  let plane: Plane = raster;
  for (let level = 0; level < levels; level++) plane = halveRows(halveRows(plane));
  const scale = 2 ** levels;
  // A band's sample stands on the first of the pixels that it sums up, not in their middle.
  const edge = (offset: number) => (offset - 0.5) / scale + 0.5;
  const { left, top, width, height } = raster.frame;
  return {
    ...plane,
    data: new Uint8Array(new Uint8ClampedArray(plane.data).buffer),
    frame: { left: edge(left), top: edge(top), width: width / scale, height: height / scale },
  };
}

type Plane = Size & { data: Uint8Array | Float32Array };

/** Filters each row, keeps its even samples and transposes the result, so that twice does both axes. */
function halveRows({ data, width, height }: Plane): Plane {
  const [a, b, c, d, e] = LOW_PASS as [number, number, number, number, number];
  const count = (width + 1) >> 1;
  const result = new Float32Array(count * height);
  const row = new Float32Array(width + 8);
  const period = Math.max(1, 2 * width - 2);
  const mirrored = (x: number) => Math.min(Math.abs(x) % period, period - (Math.abs(x) % period));
  for (let y = 0; y < height; y++) {
    row.set(data.subarray(y * width, (y + 1) * width), 4);
    for (let i = 1; i <= 4; i++) {
      row[4 - i] = row[4 + mirrored(-i)]!;
      row[3 + width + i] = row[4 + mirrored(width - 1 + i)]!;
    }
    for (let x = 0, at = 4; x < count; x++, at += 2) {
      result[x * height + y] =
        a * row[at]! +
        b * (row[at - 1]! + row[at + 1]!) +
        c * (row[at - 2]! + row[at + 2]!) +
        d * (row[at - 3]! + row[at + 3]!) +
        e * (row[at - 4]! + row[at + 4]!);
    }
  }
  return { data: result, width: height, height: count };
}
