import type { File } from "./file.js";
import type { Reader } from "./reader.js";
import { sharpSheet } from "./sharp.js";
import { readTiff } from "./tiff-directories.js";

const [SUBFILE_TYPE, X_RESOLUTION, Y_RESOLUTION] = [254, 282, 283];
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
    sheet(index) {
      const page = directory(index);
      const aspect = tiff.numbers(page, X_RESOLUTION)[0]! / tiff.numbers(page, Y_RESOLUTION)[0]!;
      // No fax mode is further from square than 4 to 1: anything else is a wrong or missing field.
      return sharpSheet(file.name, tiff.write([page]), aspect > 0.2 && aspect < 5 ? aspect : 1);
    },
    cut: (indices) => tiff.write(indices.map(directory)),
  };
}
