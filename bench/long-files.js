// How the command's time and memory grow from 200 pages to 2,000, with every page read, and what
// an A0 drawing at 600 dpi takes.
// usage: node bench/long-files.js [PAGES] [MODEL]      MODEL is for the drawings
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { a0Jpeg2000, a0Pdf, a0Tiff } from "../test/support/drawings.js";
import { pngPage, scanPage, textPdf, tiff } from "../test/support/pages.js";
import { trainSmallModel } from "../test/support/small-model.js";
import { measureCommand } from "./measure.js";

const [pages = 2000, given] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "pagesort-"));
const round = (value) => Number(value.toFixed(2));

async function classify(files, model, ...flags) {
  const paths = files.map((_, i) => join(folder, `scan${i}`));
  for (const [i, bytes] of files.entries()) writeFileSync(paths[i], bytes);
  const args = ["classify", ...paths, "-m", model, "--json", "-j", "1", ...flags];
  const { stdout, cpu, megabytes } = await measureCommand(args);
  const results = stdout.trim().split("\n").map(JSON.parse);
  const read = results.flatMap((result) => result.pages).length;
  return { pages: read, cpuSeconds: round(cpu), peakMb: Math.round(megabytes) };
}

try {
  // Small pages and the cheapest stream, so that the cost of finding a page shows.
  await trainSmallModel(folder, {}, { kinds: ["letter", "receipt"], dpi: 60 });
  const model = join(folder, "m.pagesort");
  const picture = await pngPage("receipt", 9, { dpi: 60 });
  const scanned = await scanPage(picture, { dpi: 300 });
  const makers = {
    pdf: (count) => textPdf(Array(count).fill(scanned)),
    tiff: (count) => tiff(Array(count).fill(picture)),
  };
  const report = {};
  for (const [format, make] of Object.entries(makers)) {
    const short = await classify([await make(pages / 10)], model, "--per-page");
    const long = await classify([await make(Number(pages))], model, "--per-page");
    const ratio = (key) => round(long[key] / short[key]);
    report[format] = { short, long, time: ratio("cpuSeconds"), memory: ratio("peakMb") };
  }
  const drawings = [await a0Tiff(), a0Pdf(), await a0Jpeg2000({ part1: true }), await a0Jpeg2000()];
  report.a0 = await classify(drawings, given ?? model, "--effort", "full");
  console.log(JSON.stringify(report, null, 2));
} finally {
  rmSync(folder, { recursive: true });
}
