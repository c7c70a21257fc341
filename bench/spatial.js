// The summary functions beside spatstat's, and the layout stream beside Tesseract with spatstat.
// usage: node bench/spatial.js [DATA] [--pages 24] [--changes TEST]
// DATA is a folder of class folders of images; without it, pages are made up. --changes also scores
// the model on TEST at another resolution, with margins and with skew.
// The peers need `tesseract`, and `Rscript` with spatstat.explore (Debian: r-cran-spatstat.explore).
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import sharp from "sharp";
import { train } from "../dist/index.js";
import { bestGuess, classifyJob } from "../dist/model/classify.js";
import { readDataset } from "../dist/model/dataset.js";
import { loadModel } from "../dist/model/stored.js";
import { lazyPage } from "../dist/pages/lazy-page.js";
import { openScan } from "../dist/pages/scan.js";
import { summaries } from "../dist/stats/index.js";
import { seeded, shuffled } from "../dist/stats/random.js";
import { curvesOf } from "../dist/streams/layout/curves.js";
import { cpuMs } from "../dist/study/cpu-time.js";
import { writeExamples } from "../test/support/pages.js";

const { values: flags, positionals } = parseArgs({
  options: { pages: { type: "string", default: "24" }, changes: { type: "string" } },
  allowPositionals: true,
});

// Both sides use 301 radii and a grid of 250 × 250, estimate K, G and F once, and derive L and J.
const RADII = { max: 150, steps: 300 };
const PEER = `
suppressMessages({ library(spatstat.geom); library(spatstat.explore) })
folder <- commandArgs(TRUE)[1]
r <- seq(0, 150, by = 0.5)
square <- function(x, y) ppp(x, y, c(0, 1000), c(0, 1000), check = FALSE)
ms <- function(items, work) {
  work(items[[1]])
  1000 * sum(system.time(lapply(items, work))[-3]) / length(items)
}
five <- function(X) {
  K <- Kest(X, r = r, correction = "isotropic")$iso
  G <- Gest(X, r = r, correction = "rs")$rs
  F <- Fest(X, r = r, eps = 4, correction = "rs")$rs
  list(K, sqrt(K / pi), G, F, (1 - G) / (1 - F))
}
from_file <- function(path) {
  out <- file.path(folder, "words")
  stopifnot(system2("tesseract", c(shQuote(path), out, "tsv"), stderr = FALSE) == 0)
  t <- read.delim(paste0(out, ".tsv"), quote = "")
  w <- t[t$level == 5, ]
  x <- 1000 * (w$left + w$width / 2) / t$width[1]
  Gest(square(x, 1000 * (w$top + w$height / 2) / t$height[1]), r = r, correction = "rs")
}
points <- read.csv(file.path(folder, "points.csv"), header = FALSE)
patterns <- lapply(split(points, points$V1), function(p) square(p$V2, p$V3))
cat(ms(patterns, five), ms(as.list(readLines(file.path(folder, "files.txt"))), from_file))
`;

/** CPU milliseconds an item, once the code is warm. */
async function msEach(items, work, rounds) {
  let start;
  for (let round = -rounds; round < rounds; round++) {
    if (round === 0) start = cpuMs();
    for (const item of items) await work(item);
  }
  return (cpuMs() - start) / rounds / items.length;
}

async function patternOf(path) {
  const scan = await openScan({ name: path, path });
  const reading = { languages: ["eng"], ocr: "lines", turn: false };
  const { x, y } = curvesOf(await lazyPage(await scan.sheet(1), 1, reading).boxes());
  scan.close();
  return { x: x.data, y: y.data, width: 1000, height: 1000 };
}

function runPeer(folder, files, patterns) {
  const rows = patterns.flatMap(({ x, y }, p) => Array.from(x, (_, i) => [p, x[i], y[i]]));
  writeFileSync(join(folder, "points.csv"), `${rows.join("\n")}\n`);
  writeFileSync(join(folder, "files.txt"), `${files.join("\n")}\n`);
  writeFileSync(join(folder, "peer.R"), PEER);
  const { status, stdout, stderr, error } = spawnSync("Rscript", [join(folder, "peer.R"), folder], {
    encoding: "utf8",
    env: { ...process.env, OMP_THREAD_LIMIT: "1" },
  });
  if (status === 0) return stdout.split(" ").map(Number);
  console.log(`The peers did not run: ${error?.message ?? stderr}`);
  return [];
}

const background = "white";
const CHANGES = {
  "⅔ of the resolution": (image, width) => image.resize(Math.round((width * 2) / 3)),
  "margins of 20% on the left and top": (image, width) =>
    image.extend({ left: Math.round(width / 5), top: Math.round(width / 5), background }),
  "2° of skew": (image, _, i) => image.rotate(i % 2 ? 2 : -2, { background }),
};

async function scoreChanges(data, classify) {
  const { documents } = await readDataset(data);
  for (const [name, change] of Object.entries(CHANGES)) {
    let right = 0;
    for (const [i, { source, label }] of documents.entries()) {
      const image = sharp(source.path, { autoOrient: true });
      const { width } = (await image.metadata()).autoOrient;
      const bytes = await change(image, width, i).jpeg({ quality: 90 }).toBuffer();
      if (bestGuess(await classify({ name: "page", bytes })) === label) right++;
    }
    console.log(`layout with ${name}: ${right} of ${documents.length} right`);
  }
}

const folder = mkdtempSync(join(tmpdir(), "pagesort-bench-"));
try {
  const [data = join(folder, "pages")] = positionals;
  if (positionals.length === 0) await writeExamples(data, { dpi: 200 });
  const sorter = await train(data, { streams: ["layout"], jobs: 1 });
  await sorter.save(join(folder, "model"));
  const { bytes, hash } = await loadModel(join(folder, "model"));
  const context = { report() {}, startPage() {}, attachment: async () => bytes };
  const classify = (source) => classifyJob.run({ source, cache: false, model: hash }, context);

  const files = shuffled((await readDataset(data)).documents, seeded(0))
    .slice(0, Number(flags.pages))
    .map(({ source }) => source.path);
  const patterns = [];
  for (const path of files) patterns.push(await patternOf(path));
  const words = patterns.reduce((sum, { x }) => sum + x.length, 0) / patterns.length;
  const ours = {
    [`five functions, ${words.toFixed(0)} words a page`]: await msEach(
      patterns,
      (pattern) => summaries(pattern, RADII),
      5,
    ),
    "layout, from file to label": await msEach(files, (path) => classify({ name: path, path }), 2),
  };
  const peers = runPeer(folder, files, patterns);
  for (const [i, [name, ms]] of Object.entries(ours).entries()) {
    const peer = peers[i] ? `; peer ${peers[i].toFixed(1)} ms, ${(peers[i] / ms).toFixed(1)}×` : "";
    console.log(`${name}: ${ms.toFixed(2)} ms${peer}`);
  }

  // At one density, so that each word has as many neighbours within reach.
  const random = seeded(0);
  for (const length of [500, 5000, 50_000]) {
    const side = Math.sqrt(2000 * length);
    const [x, y] = [0, 1].map(() => Array.from({ length }, () => side * random()));
    const ms = await msEach([{ x, y, width: side, height: side }], (p) => summaries(p, RADII), 2);
    console.log(`five functions, ${length} words: ${ms.toFixed(1)} ms`);
  }
  const [x, y] = [0, 1].map(() => Array.from({ length: 5000 }, () => 1000 * random()));
  const crowded = await msEach(
    [{ x, y, width: 1000, height: 1000 }],
    (p) => summaries(p, RADII),
    2,
  );
  console.log(`five functions, 5000 words crowded on one page: ${crowded.toFixed(1)} ms`);
  if (flags.changes) await scoreChanges(flags.changes, classify);
} finally {
  rmSync(folder, { recursive: true });
}
