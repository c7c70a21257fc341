// First-page F1 of `pagesort split`: documents are brought to one page size, and joined in shuffled
// order into one TIFF. The batch's own first page is not counted. Parts that are not in doubt are
// those that `sort --split` files, if it is sure of their labels.
//
//   node bench/split.js stream/test [--documents 80] [--seed 1] [--jobs 1] [--model FILE]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { seeded, shuffled } from "../dist/stats/random.js";
import { documentsIn, firstPageScores, partScores } from "../scripts/stream-pages.js";
import { tiff } from "../test/support/pages.js";
import { measureCommand } from "./measure.js";

const text = (value) => ({ type: "string", default: value });
const options = { documents: text("Infinity"), seed: text("1"), jobs: text("1"), model: text() };
const { values, positionals } = parseArgs({ options, allowPositionals: true });

const all = [];
for await (const pages of documentsIn(positionals[0], Number(values.documents))) all.push(pages);
const documents = shuffled(all, seeded(Number(values.seed)));
const truth = documents.flatMap((pages) => pages.map((_, i) => i === 0));

const folder = mkdtempSync(join(tmpdir(), "pagesort-split-"));
try {
  const batch = join(folder, "batch.tif");
  writeFileSync(batch, await tiff(documents.flat()));
  const model = values.model ? ["-m", values.model] : [];
  const run = await measureCommand(["split", batch, "--json", "-j", values.jobs, ...model]);
  const { starts, documents: parts } = JSON.parse(run.stdout);
  console.log(`${documents.length} documents, ${truth.length} pages`);
  console.log(`split: ${firstPageScores([{ starts, truth }])}`);
  console.log(`at every page: ${firstPageScores([{ starts: truth.map(() => 1), truth }])}`);
  console.log(partScores([{ parts, truth }]));
  const perPage = (seconds) => (seconds / truth.length).toFixed(2);
  console.log(`${perPage(run.cpu)} CPU s, ${perPage(run.wall)} s a page; ${run.megabytes | 0} MB`);
} finally {
  rmSync(folder, { recursive: true });
}
