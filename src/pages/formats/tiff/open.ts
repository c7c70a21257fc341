import { checkLimit } from "../../limits.js";
import type { File } from "../file.js";
import type { Reader } from "../reader.js";
import { sharpPicture } from "../sharp.js";
import { readTiff } from "./directories.js";

const [SUBFILE_TYPE, COMPRESSION, X_RESOLUTION, Y_RESOLUTION] = [254, 259, 282, 283];
const [WIDTH, HEIGHT, PHOTOMETRIC, ORIENTATION, CHANNELS] = [256, 257, 262, 274, 277];
const [STRIP_ROWS, PLANAR, TILE_WIDTH, TILE_ROWS] = [278, 284, 322, 323];
const [OLD_STYLE_JPEG, YCBCR, IN_PLANES] = [6, 6, 2];
/** The fields that decide a page's pixels. libtiff refuses a page for a slip in any other too. */
const DECODING = new Set([
  ...[256, 257, 258, 259, 262, 266, 274, 277, 284, 317, 320, 332, 338, 339, 340, 341], // samples
  ...[273, 278, 279, 322, 323, 324, 325], // strips and tiles
  ...[292, 293], // fax
  ...[347, 512, 513, 514, 515, 519, 520, 521, 529, 530, 531, 532], // JPEG and YCbCr
]);
/** The bits of a subfile's type that mark a thumbnail or a transparency mask. */
const NOT_A_PAGE = 0b101;

/** Each page reaches the decoder as a file of its own, so page 2,000 costs what page 1 does. */
export function openTiff(file: File): Reader {
  const tiff = readTiff(file);
  const all = tiff.chain();
  const full = all.filter(
    (at) => !(tiff.numbers(tiff.directory(at), SUBFILE_TYPE)[0]! & NOT_A_PAGE),
  );
  const pages = full.length > 0 ? full : all;
  const directory = (index: number) => tiff.directory(pages[index]!);
  return {
    pageCount: pages.length,
    async sheet(index) {
      const page = directory(index);
      const field = (tag: number) => tiff.numbers(page, tag)[0] ?? 0;
      checkLimit(file.name, pixelsAtOnce(field), "pixels decoded at once");
      const ratio = field(X_RESOLUTION) / field(Y_RESOLUTION);
      // No fax mode is further from square than 4 to 1: anything else is a wrong or missing field.
      const aspect = ratio > 0.2 && ratio < 5 ? ratio : 1;
      const needed = new Map([...page].filter(([tag]) => DECODING.has(tag)));
      if (field(ORIENTATION) < 1 || field(ORIENTATION) > 8) needed.delete(ORIENTATION);
      const bytes = tiff.write([needed], "bytes in one picture");
      return field(COMPRESSION) === OLD_STYLE_JPEG
        ? (await import("../magick.js")).magickPicture(file.name, bytes, "TIFF", aspect)
        : sharpPicture(file.name, bytes, aspect);
    },
    cut: (indices) => tiff.write(indices.map(directory), "bytes in a file"),
  };
}

/** libvips holds a row of tiles, or a whole strip if it cannot unpack that line by line. */
function pixelsAtOnce(field: (tag: number) => number): number {
  if (field(TILE_ROWS)) return Math.max(field(WIDTH), field(TILE_WIDTH)) * field(TILE_ROWS);
  const byStrip =
    field(PHOTOMETRIC) === YCBCR || (field(PLANAR) === IN_PLANES && field(CHANNELS) > 1);
  return field(WIDTH) * (byStrip ? Math.min(field(HEIGHT), field(STRIP_ROWS) || Infinity) : 1);
}
