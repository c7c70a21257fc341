import type { File } from "../file.js";
import type { Reader } from "../reader.js";
import { sharpPicture } from "../sharp.js";
import { readTiff } from "./directories.js";

const [SUBFILE_TYPE, COMPRESSION, X_RESOLUTION, Y_RESOLUTION] = [254, 259, 282, 283];
const OLD_STYLE_JPEG = 6;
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
      const ratio = tiff.numbers(page, X_RESOLUTION)[0]! / tiff.numbers(page, Y_RESOLUTION)[0]!;
      // No fax mode is further from square than 4 to 1: anything else is a wrong or missing field.
      const aspect = ratio > 0.2 && ratio < 5 ? ratio : 1;
      const bytes = tiff.write([page]);
      return tiff.numbers(page, COMPRESSION)[0] === OLD_STYLE_JPEG
        ? (await import("../magick.js")).magickPicture(file.name, bytes, "TIFF", aspect)
        : sharpPicture(file.name, bytes, aspect);
    },
    cut: (indices) => tiff.write(indices.map(directory)),
  };
}
