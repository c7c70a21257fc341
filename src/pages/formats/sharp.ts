import sharp from "sharp";
import { checkLimit } from "../limits.js";
import type { Sheet } from "../page.js";
import { framed, toGrey } from "../resample.js";
import { atLevel, renderer } from "./pyramid.js";

sharp.cache(false);
sharp.concurrency(Number(process.env.PAGESORT_THREADS) || 1);

/**
 * The picture in a file that libvips reads.
 * @param aspect a stored pixel's height over its width
 */
export async function sharpSheet(name: string, bytes: Uint8Array, aspect = 1): Promise<Sheet> {
  const open = () => sharp(bytes, { autoOrient: true, limitInputPixels: false, ignoreIcc: true });
  const { autoOrient: stored, orientation = 1, channels } = await open().metadata();
  checkLimit(name, stored.width * stored.height, "pixels on a page");
  const tall = orientation > 4 ? 1 / aspect : aspect;
  const decode = async (level: number) => {
    const image = open().toColourspace(channels < 3 ? "b-w" : "srgb");
    if (channels === 2) image.flatten({ background: "white" });
    if (level > 0) image.resize({ ...atLevel(stored, level), fit: "fill", kernel: "linear" });
    const { data, info } = await image.raw().toBuffer({ resolveWithObject: true });
    return framed({ data: toGrey(data, info.channels), width: info.width, height: info.height });
  };
  return {
    size: {
      width: Math.round(stored.width * Math.max(1, 1 / tall)),
      height: Math.round(stored.height * Math.max(1, tall)),
    },
    render: renderer({ ...stored, coarsest: 0, decode }),
    text: async () => null,
  };
}
