// Peak memory of training Duhan's holistic stream for one epoch, against the number of examples. The
// features of DATA are read once and repeated, each repeat as a document of its own.
// usage: node bench/training-memory.js DATA [--fine-tune] COUNT…
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { readCorpus } from "../dist/model/corpus.js";
import { readDataset } from "../dist/model/dataset.js";
import { hashBytes } from "../dist/model/hash.js";
import { settingsFor } from "../dist/model/learn.js";
import { trainModel } from "../dist/model/train.js";
import { localPool } from "../dist/run/local.js";
import { measure } from "./measure.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { "fine-tune": { type: "boolean" }, alone: { type: "string" } },
});
const [data, ...counts] = positionals;

async function train(count) {
  const once = { epochs: 1, steps: 0 };
  const settings = settingsFor({
    recipe: "duhan",
    streams: ["holistic"],
    fineTune: values["fine-tune"],
    set: {
      "image.size": 64,
      "image.head": once,
      "image.tune.epochs": 1,
      meta: { ...once, on: "validation" },
    },
  });
  const executor = localPool({ jobs: 1 });
  const { examples } = await readCorpus(await readDataset(data), settings, executor);
  const repeats = Array.from({ length: count }, (_, group) => ({
    ...structuredClone(examples[group % examples.length]),
    sha256: hashBytes(Buffer.from(`${group}`)),
    group,
  }));
  await trainModel(repeats, settings, executor);
  await executor.close();
  console.log(process.resourceUsage().maxRSS >> 10);
}

if (values.alone) await train(Number(values.alone));
for (const count of values.alone ? [] : counts) {
  const args = [fileURLToPath(import.meta.url), ...process.argv.slice(2), "--alone", count];
  const { stdout, cpu, megabytes } = await measure(process.execPath, args);
  const peak = `${megabytes.toFixed(0)} MB at most in a process, ${stdout.trim()} in the main one`;
  console.log(`${count} examples: ${peak}; ${cpu.toFixed(0)} s of CPU`);
}
