import { asError, PagesortError } from "../../../errors.js";
import { checkLimit } from "../../limits.js";
import { type File, openFile, type Source } from "../file.js";
import { renderer } from "../pyramid.js";
import type { Reader } from "../reader.js";
import { identify } from "../signatures.js";
import { readCodestream } from "./codestream.js";
import { type Band, hasLevels, levelDecoder } from "./levels.js";

/** A band aliases near its own limit, which shrinking it by this much filters out. */
const HEADROOM = 1.5;

/** HTJ2K or Part 1, bare or in boxes. */
export function openJpeg2000(file: File): Reader {
  const stream = readCodestream(file);
  const size = { width: stream.width, height: stream.height };
  checkLimit(file.name, size.width * size.height, "pixels on a page");
  const whole = async () => {
    checkLimit(file.name, size.width * size.height, "pixels decoded at once");
    const bytes = file.read(0, file.size);
    const { magickPicture } = await import("../magick.js");
    return magickPicture(file.name, bytes, bytes[0] === 0xff ? "J2K" : "JP2");
  };
  if (!hasLevels(stream)) return { pageCount: 1, sheet: whole };
  const decode = levelDecoder(file, stream);
  const { levels } = stream.coding;
  // The bands of a bilevel picture are rounded to black or white too, and lose thin strokes.
  const coarsest = stream.components[0]!.depth < 4 ? 0 : levels;
  return {
    pageCount: 1,
    sheet: async () => ({
      size,
      render: renderer({
        ...size,
        coarsest,
        headroom: HEADROOM,
        decode: (level) => decode(Math.min(level, levels)),
      }),
      text: async () => null,
      samples: async () => (await whole()).samples(),
    }),
  };
}

/**
 * The LL band of a JPEG 2000 file as it is stored, with the bytes that it took. Level 0 is the
 * whole page and level 3 an eighth of its width; a file with fewer levels gives its last.
 * @example const { data, width, height, bytes } = await decodeLevel({ name, path }, 3);
 */
export async function decodeLevel(
  source: Source,
  level: number,
): Promise<Band & { level: number }> {
  const file = openFile(source);
  try {
    const stream = identify(file, source).format === "jpeg2000" ? readCodestream(file) : null;
    if (!stream || !hasLevels(stream)) {
      throw new PagesortError("UNSUPPORTED", `${file.name} has no wavelet levels to decode`, {
        remedy: "convert it with pagesort transcode",
      });
    }
    checkLimit(file.name, stream.width * stream.height, "pixels on a page");
    const held = Math.min(level, stream.coding.levels);
    return { ...(await levelDecoder(file, stream)(held)), level: held };
  } catch (error) {
    throw asError(error, "DAMAGED", `${file.name} is damaged`);
  } finally {
    file.close();
  }
}
