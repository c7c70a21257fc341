import { asError, PagesortError } from "../../../errors.js";
import { checkLimit } from "../../limits.js";
import type { Band } from "../../page.js";
import { type File, openFile, type Source } from "../file.js";
import { renderer } from "../pyramid.js";
import type { Picture, Reader } from "../reader.js";
import { identify } from "../signatures.js";
import { type Codestream, LEVELS, readCodestream } from "./codestream.js";
import { hasLevels, levelDecoder } from "./levels.js";
import { readSamples } from "./samples.js";

/** A band aliases near its own limit, which shrinking it by this much filters out. */
const HEADROOM = { "9/7": 1.5, "5/3": 3 };

/** HTJ2K or Part 1, bare or in boxes. */
export function openJpeg2000(file: File): Reader {
  const stream = readCodestream(file);
  const size = { width: stream.width, height: stream.height };
  checkLimit(file.name, size.width * size.height, "pixels on a page");
  if (!hasLevels(stream)) return { pageCount: 1, sheet: () => rarePicture(file, stream) };
  const decode = levelDecoder(file, stream);
  const { levels, reversible, highThroughput, order } = stream.coding;
  const sheet = async (): Promise<Picture> => ({
    size,
    render: renderer({
      ...size,
      // The bands of a bilevel picture are rounded to black or white too, and lose thin strokes.
      coarsest: stream.components[0]!.depth < 4 ? 0 : levels,
      headroom: HEADROOM[reversible ? "5/3" : "9/7"],
      decode,
    }),
    band: decode,
    text: async () => null,
    async samples() {
      checkLimit(file.name, size.width * size.height * stream.components.length, "samples copied");
      // This refuses the damage that the codecs would pass over.
      await decode(0);
      return (await readSamples(file, stream)) ?? (await rarePicture(file, stream)).samples();
    },
  });
  const isUsual = stream.start === 0 && highThroughput && order === "RPCL" && levels === LEVELS;
  return { pageCount: 1, sheet, ...(isUsual && { htj2k: () => file.read(0, file.size) }) };
}

/** ImageMagick reads all the rest, but whole, in 8 bits, and rightly only on an ordinary grid. */
async function rarePicture(file: File, stream: Codestream): Promise<Picture> {
  const { components, width, height, x0, y0 } = stream;
  const refuse = (what: string) => {
    throw new PagesortError("UNSUPPORTED", `${file.name} is JPEG 2000 ${what}`);
  };
  if (x0 || y0 || components.every(({ dx, dy }) => dx * dy > 1)) refuse("on an unusual grid");
  checkLimit(file.name, width * height, "pixels decoded at once");
  checkLimit(file.name, file.size, "bytes in one picture");
  const bytes = file.read(0, file.size);
  const { magickPicture } = await import("../magick.js");
  const picture = await magickPicture(file.name, bytes, stream.start === 0 ? "J2K" : "JP2");
  if (components.every(({ depth }) => depth <= 8)) return picture;
  return { ...picture, samples: async () => refuse("of a rare kind whose depth cannot be kept") };
}

/**
 * The LL band of a JPEG 2000 file as it is stored, with the bytes that it took. Level 0 is the
 * whole page and level 3 an eighth of its width; a file with fewer levels gives its last.
 * @example const { data, width, height, bytes } = await decodeLevel({ name, path }, 3);
 */
export async function decodeLevel(source: Source, level: number): Promise<Band> {
  const file = openFile(source);
  try {
    const stream = identify(file, source).format === "jpeg2000" ? readCodestream(file) : null;
    if (!stream || !hasLevels(stream)) {
      throw new PagesortError("UNSUPPORTED", `${file.name} has no wavelet levels to decode`, {
        remedy: "convert it with pagesort transcode",
      });
    }
    checkLimit(file.name, stream.width * stream.height, "pixels on a page");
    return await levelDecoder(file, stream)(level);
  } catch (error) {
    throw asError(error, "DAMAGED", `${file.name} is damaged`);
  } finally {
    file.close();
  }
}
