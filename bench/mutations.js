// Seeded mutations of generated files, manifests and models: each must give a result or a clear error.
// usage: node bench/mutations.js [COUNT] [SEED]      the files stay if there is a fault
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { tryMutations } from "../test/support/mutations.js";

const [count = 1000, seed = 1] = process.argv.slice(2).map(Number);
const folder = mkdtempSync(join(tmpdir(), "pagesort-"));
const { outcomes, faults } = await tryMutations(folder, count, seed);
console.log(JSON.stringify({ count, outcomes, faults }, null, 2));
if (faults.length > 0) process.exitCode = 1;
else rmSync(folder, { recursive: true });
