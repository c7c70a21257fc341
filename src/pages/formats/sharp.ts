import { createRequire } from "node:module";
import type { Sharp } from "sharp";
import { causeOf, PagesortError } from "../../errors.js";
import { checkLimit } from "../limits.js";
import { framed, isGrey, toGrey } from "../resample.js";
import { atLevel, renderer } from "./pyramid.js";
import type { Picture } from "./reader.js";

// As CommonJS it loads in a third of the time.
const sharp: typeof import("sharp").default = createRequire(import.meta.url)("sharp");
sharp.cache(false);
sharp.concurrency(Number(process.env.PAGESORT_THREADS) || 1);

/** libjpeg's warnings about the sound files that some scanners and phones write. */
const HARMLESS =
  /\b\d{1,4} extraneous bytes before marker 0x(?!d[0-7])|Invalid SOS parameters|unknown JFIF/;

/** Runs `use` on the image. Any other warning is an error, since it leaves pixels made up. */
async function withImage<T>(bytes: Buffer, use: (image: Sharp) => Promise<T>): Promise<T> {
  // libvips allows a TIFF 50 MB, less than some scanners put in one strip. Our own limits hold.
  const unlimited = /^(II|MM)/.test(bytes.toString("latin1", 0, 2));
  const options = { autoOrient: true, limitInputPixels: false, ignoreIcc: true, unlimited };
  try {
    return await use(sharp(bytes, options));
  } catch (error) {
    if (!HARMLESS.test(causeOf(error))) throw error;
    return use(sharp(bytes, { ...options, failOn: "error" }));
  }
}

/** Throws if libjpeg finds the data corrupt, where PDFium would draw it without a word. */
export async function checkJpeg(bytes: Buffer): Promise<void> {
  await withImage(bytes, (image) => image.resize(64, 64).raw().toBuffer()).catch((error) => {
    if (/corrupt|premature/i.test(causeOf(error))) throw error;
  });
}

/** Whether it is a PNG with a palette of greys, which libvips takes for colour. */
function hasGreyPalette(bytes: Buffer): boolean {
  if (bytes.toString("latin1", 1, 4) !== "PNG" || bytes[25] !== 3) return false;
  for (let at = 8; at + 8 <= bytes.length; at += 12 + bytes.readUInt32BE(at)) {
    if (bytes.toString("latin1", at + 4, at + 8) !== "PLTE") continue;
    return isGrey(bytes.subarray(at + 8, at + 8 + bytes.readUInt32BE(at)));
  }
  return false;
}

/**
 * The picture in a file that libvips reads.
 * @param aspect a stored pixel's height over its width
 */
export async function sharpPicture(name: string, bytes: Buffer, aspect = 1): Promise<Picture> {
  const metadata = await withImage(bytes, (image) => image.metadata());
  const { autoOrient: stored, orientation = 1, depth } = metadata;
  if (!/char|short/.test(depth)) {
    throw new PagesortError("UNSUPPORTED", `${name} has samples of over 16 bits`, {
      remedy: "save it with 8 or 16",
    });
  }
  const channels = metadata.channels === 3 && hasGreyPalette(bytes) ? 1 : metadata.channels;
  const inSpace = (image: Sharp, space: string) =>
    channels < metadata.channels ? image.extractChannel(0) : image.toColourspace(space);
  checkLimit(name, stored.width * stored.height, "pixels on a page");
  if (metadata.isProgressive || metadata.format === "webp") {
    checkLimit(name, stored.width * stored.height, "pixels decoded at once");
  }
  const tall = orientation > 4 ? 1 / aspect : aspect;
  const size = {
    width: Math.round(stored.width * Math.max(1, 1 / tall)),
    height: Math.round(stored.height * Math.max(1, tall)),
  };
  const decode = async (level: number) => {
    const { data, info } = await withImage(bytes, (image) => {
      inSpace(image, channels < 3 ? "b-w" : "srgb");
      if (channels === 2) image.flatten({ background: "white" });
      if (level > 0) image.resize({ ...atLevel(stored, level), fit: "fill", kernel: "linear" });
      return image.raw().toBuffer({ resolveWithObject: true });
    });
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
      const { data, info } = await withImage(bytes, (image) => {
        inSpace(image, channels === 1 ? grey : colour);
        if (tall !== 1) image.resize({ ...size, fit: "fill", kernel: "nearest" });
        return image
          .raw({ depth: deep ? "ushort" : "uchar" })
          .toBuffer({ resolveWithObject: true });
      });
      const words = () => new Uint16Array(data.buffer, data.byteOffset, data.length / 2);
      return { ...size, channels: info.channels, data: deep ? words() : data };
    },
  };
}
