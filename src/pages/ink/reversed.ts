import type { Box, Grey } from "../page.js";
import { findInk, type Ink } from "./ink.js";
import { MIN_LETTER } from "./lines.js";
import { findMarks, heightOf, type Mark, widthOf } from "./marks.js";
import type { Row } from "./rows.js";

function isBar(mark: Mark): boolean {
  const [width, height] = [widthOf(mark), heightOf(mark)];
  return height >= 3 * MIN_LETTER && width >= 12 * MIN_LETTER && mark.area > 0.6 * width * height;
}

function negative(image: Grey, box: Box): Grey {
  const [width, height] = [widthOf(box), heightOf(box)];
  const data = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    const from = (box.top + y) * image.width + box.left;
    for (let x = 0; x < width; x++) data[y * width + x] = 255 - image.data[from + x]!;
  }
  return { width, height, data };
}

/** Rows of light type on dark bars, as in titles and the heads of tables. */
export function reversedRows({ image, runs }: Ink): Row[] {
  return findMarks(runs)
    .filter(isBar)
    .flatMap((bar) =>
      findInk(negative(image, bar))
        .rows()
        .filter((row) => row.legibility > 0)
        .map((row) => ({
          ...row,
          left: bar.left + row.left,
          right: bar.left + row.right,
          baseline: bar.top + row.baseline,
          reversed: true,
        })),
    );
}
