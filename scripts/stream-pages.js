// Reads a folder of one TIFF a document, as the split model is trained and measured on it.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import sharp from "sharp";
import { auroc } from "../dist/stats/metrics.js";

/** Letter paper at 150 dpi. The set's own sizes differ by document, and would give each cut away. */
const SIZE = { width: 1275, height: 1650 };

/** For each of the first `count` documents, its pages as grey PNGs of one size. */
export async function* documentsIn(folder, count = Infinity) {
  for (const name of (await readdir(folder)).sort().slice(0, count)) {
    const path = join(folder, name);
    const { pages = 1 } = await sharp(path).metadata();
    const pictures = [];
    for (let page = 0; page < pages; page++) {
      const resized = sharp(path, { page }).resize({ ...SIZE, fit: "fill" });
      pictures.push(await resized.toColourspace("b-w").png({ compressionLevel: 1 }).toBuffer());
    }
    yield pictures;
  }
}

/**
 * How well each batch's `starts` pick the pages that its `truth` calls first, as a line of text. A
 * batch's own first page is not counted. The last three do not depend on the share of first pages.
 */
export function firstPageScores(batches) {
  const [first, later] = [true, false].map((wanted) =>
    batches.flatMap(({ starts, truth }) => starts.filter((_, i) => i > 0 && truth[i] === wanted)),
  );
  const [right, wrong] = [first, later].map((all) => all.filter((chance) => chance >= 0.5).length);
  const scores = {
    F1: first.length > 0 ? (2 * right) / (right + wrong + first.length) : Number.NaN,
    precision: first.length > 0 ? right / (right + wrong) : Number.NaN,
    recall: right / first.length,
    "later pages cut": wrong / later.length,
    AUROC: first.length > 0 && later.length > 0 ? auroc(first, later) : Number.NaN,
  };
  return Object.entries(scores)
    .filter(([, score]) => !Number.isNaN(score))
    .map(([name, score]) => `${name} ${score.toFixed(3)}`)
    .join(", ");
}

/** How many of the batches' `parts` are not in doubt, and how many have just the right pages. */
export function partScores(batches) {
  const parts = batches.flatMap(({ parts, truth }) =>
    parts.map(({ pages, doubtful }) => ({
      doubtful,
      right:
        pages.every((page, i) => truth[page - 1] === (i === 0)) && truth[pages.at(-1)] !== false,
    })),
  );
  const sure = parts.filter(({ doubtful }) => !doubtful);
  const share = (some, all) => `${some} of ${all} (${((100 * some) / all).toFixed(1)}%)`;
  const rightIn = (some) => share(some.filter(({ right }) => right).length, some.length);
  const undoubted = share(sure.length, parts.length);
  return `parts right ${rightIn(parts)}; not in doubt ${undoubted}, of those right ${rightIn(sure)}`;
}
