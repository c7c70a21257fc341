// How many swapped labels `study audit` ranks in the top tenth of a data set.
// usage: node bench/audit.js DATA [rounds] [options for the study…]
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { stringify } from "csv-stringify/sync";
import { readDataset } from "../dist/model/dataset.js";
import { seeded, shuffled } from "../dist/stats/random.js";
import { measureCommand } from "./measure.js";

const [data, rounds = 1, ...options] = process.argv.slice(2);
const { documents } = await readDataset(data);
const classes = [...new Set(documents.map(({ label }) => label))];
const folder = mkdtempSync(join(tmpdir(), "pagesort-bench-"));
const random = seeded(1);
try {
  for (let round = 0; round < rounds; round++) {
    const rows = documents.map(({ source, label }) => ({ path: resolve(source.path), label }));
    const swapped = shuffled(rows, random).slice(0, Math.round(0.05 * rows.length));
    for (const row of swapped)
      row.label = shuffled(classes, random).find((name) => name !== row.label);
    const manifest = join(folder, "swapped.csv");
    writeFileSync(manifest, stringify(rows, { header: true }));
    const { stdout } = await measureCommand(["study", "audit", manifest, "--json", ...options]);
    const top = JSON.parse(stdout).suspects.slice(0, Math.round(0.1 * rows.length));
    const found = swapped.filter(({ path }) => top.some(({ file }) => file === path));
    console.log(`${found.length} of ${swapped.length} swapped labels are in the top ${top.length}`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
