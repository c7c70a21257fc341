// How many accepted pages keep their best guess when turned, or saved in another format or dpi.
// usage: node bench/resaved.js FOLDER [PAGES] [MODEL]      FOLDER holds 100 dpi scans, a folder a class
import sharp from "sharp";
import { load } from "../dist/index.js";
import { bestGuess } from "../dist/model/classify.js";
import { encodeHtj2k } from "../dist/pages/formats/jpeg2000/encode.js";
import { scanPdf } from "../test/support/pages.js";
import { withScan } from "../test/support/reading.js";
import { filesIn } from "./sample.js";

const [folder, count = 400, model] = process.argv.slice(2);
const grey = (path) => sharp(path).toColourspace("b-w");
const scaled = async (path, scale) =>
  grey(path).resize(Math.round(scale * (await sharp(path).metadata()).width));
const png = (image) => image.png({ compressionLevel: 1 }).toBuffer();
const WAYS = {
  "turned 90°": (path) => png(grey(path).rotate(90)),
  "turned 180°": (path) => png(grey(path).rotate(180)),
  "JPEG at 150 dpi": async (path) => (await scaled(path, 1.5)).jpeg({ quality: 75 }).toBuffer(),
  "G4 TIFF at 300 dpi": async (path) =>
    (await scaled(path, 3))
      .threshold(160)
      .toColourspace("b-w")
      .tiff({ compression: "ccittfax4", bitdepth: 1 })
      .toBuffer(),
  PDF: (path) => scanPdf([path]),
  "lossy HTJ2K": async (path) =>
    encodeHtj2k(await withScan(await png(grey(path)), (scan) => scan.samples(1)), { step: 0.03 }),
};

const sorter = await load(model);
const accepted = [];
const paths = await filesIn(folder, count);
for await (const { file, label } of sorter.classifyAll(paths))
  if (label) accepted.push({ file, label });
const kept = {};
for (const [way, save] of Object.entries(WAYS)) {
  async function* copies() {
    for (const { file } of accepted) yield await save(file);
  }
  const guesses = [];
  for await (const result of sorter.classifyAll(copies())) guesses.push(bestGuess(result));
  const same = accepted.filter(({ label }, i) => label === guesses[i]);
  kept[way] = Number((same.length / accepted.length).toFixed(3));
}
await sorter.close();
console.log(JSON.stringify({ pages: paths.length, accepted: accepted.length, kept }, null, 2));
