import sharp from "sharp";
import { checkLimit } from "../limits.js";
import { framed, toGrey } from "../resample.js";
import { atLevel, renderer } from "./pyramid.js";
import type { Picture } from "./reader.js";

sharp.cache(false);
sharp.concurrency(Number(process.env.PAGESORT_THREADS) || 1);

/**
 * The picture in a file that libvips reads.
 * @param aspect a stored pixel's height over its width
 */
export async function sharpPicture(name: string, bytes: Uint8Array, aspect = 1): Promise<Picture> {
  const open = () => sharp(bytes, { autoOrient: true, limitInputPixels: false, ignoreIcc: true });
  const { autoOrient: stored, orientation = 1, channels, depth } = await open().metadata();
  checkLimit(name, stored.width * stored.height, "pixels on a page");
  const tall = orientation > 4 ? 1 / aspect : aspect;
  const size = {
    width: Math.round(stored.width * Math.max(1, 1 / tall)),
    height: Math.round(stored.height * Math.max(1, tall)),
  };
  const decode = async (level: number) => {
    const image = open().toColourspace(channels < 3 ? "b-w" : "srgb");
    if (channels === 2) image.flatten({ background: "white" });
    if (level > 0) image.resize({ ...atLevel(stored, level), fit: "fill", kernel: "linear" });
    const { data, info } = await image.raw().toBuffer({ resolveWithObject: true });
    return framed({ data: toGrey(data, info.channels), width: info.width, height: info.height });
  };
  return {
    size,
    render: renderer({ ...stored, coarsest: 0, decode }),
    text: async () => null,
    async samples() {
      checkLimit(name, size.width * size.height * channels, "samples copied");
      const deep = depth === "ushort";
      const [grey, colour] = deep ? ["grey16", "rgb16"] : ["b-w", "srgb"];
      const image = open().toColourspace(channels === 1 ? grey : colour);
      if (tall !== 1) image.resize({ ...size, fit: "fill", kernel: "nearest" });
      const raw = image.raw({ depth: deep ? "ushort" : "uchar" });
      const { data, info } = await raw.toBuffer({ resolveWithObject: true });
      const words = () => new Uint16Array(data.buffer, data.byteOffset, data.length / 2);
      return { ...size, channels: info.channels, data: deep ? words() : data };
    },
  };
}
