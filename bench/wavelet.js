// The wavelet stream through the command: CPU time to train and to classify, accuracy, and whether
// the same pages as PNG get the same best guess.
// usage: node bench/wavelet.js SET [PNG_PAGES] [TRAIN_OPTION...]     (SET has train/ and test/)
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import sharp from "sharp";
import { bestGuess } from "../dist/model/classify.js";
import { openScan } from "../dist/pages/scan.js";
import { measureCommand } from "./measure.js";

const [set, pngPages = 200, ...given] = process.argv.slice(2);
const options = given.length > 0 ? given : ["--streams", "wavelet"];
const folder = mkdtempSync(join(tmpdir(), "pagesort-"));
const model = join(folder, "model.pagesort");

async function pagesort(...args) {
  const env = { PAGESORT_CACHE: join(folder, "cache") };
  const { cpu, stdout } = await measureCommand([...args, "-j", "1", "--json"], env);
  return {
    seconds: cpu,
    results: stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  };
}

const share = (items, holds) => items.filter(holds).length / items.length;

try {
  const training = await pagesort("train", join(set, "train"), "-o", model, ...options);
  const { seconds, results } = await pagesort("classify", set, "-m", model);
  const tested = results.filter(({ file }) => file.startsWith(join(set, "test")));

  mkdirSync(join(folder, "png"));
  const sample = tested.slice(0, Number(pngPages));
  for (const [i, { file }] of sample.entries()) {
    const scan = await openScan({ name: file, path: file });
    const { data, ...raw } = await scan.samples(1).finally(scan.close);
    await sharp(data, { raw }).toFile(join(folder, "png", `${String(i).padStart(6, "0")}.png`));
  }
  const asPng = (await pagesort("classify", join(folder, "png"), "-m", model)).results;

  const figures = {
    trainingCpuSeconds: training.seconds,
    files: results.length,
    cpuMsAFile: (1000 * seconds) / results.length,
    tested: tested.length,
    accuracy: share(tested, (result) => bestGuess(result) === basename(dirname(result.file))),
    sameGuessAsPng: share(sample, (result, i) => bestGuess(result) === bestGuess(asPng[i])),
  };
  console.log(JSON.stringify(figures, null, 2));
} finally {
  rmSync(folder, { recursive: true });
}
