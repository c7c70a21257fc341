// Reads a folder of one TIFF a document, as the split model is trained and measured on it.
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import sharp from "sharp";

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

/** Precision, recall and F1 of the first pages that these chances pick, as a line of text. */
export function firstPageScores(chances, truth) {
  const picked = chances.filter((chance) => chance >= 0.5).length;
  const real = truth.filter(Boolean).length;
  const right = chances.filter((chance, i) => chance >= 0.5 && truth[i]).length;
  const scores = {
    F1: (2 * right) / (picked + real),
    precision: right / picked,
    recall: right / real,
  };
  return Object.entries(scores)
    .map(([name, score]) => `${name} ${score.toFixed(3)}`)
    .join(", ");
}
