// Accuracy, CPU time a page and peak memory of `pagesort classify`, beside the peers, in one run.
// usage: npm run bench -- FOLDER [-m MODEL] [--effort fast,balanced,full] [--jobs N]
//          [--peer speed.py] [--python PYTHON] [--peer-pages N]
// FOLDER has a subfolder a class. Start-up and workers are counted, and `classify` caches nothing.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { bestGuess } from "../dist/model/classify.js";
import { readDataset } from "../dist/model/dataset.js";
import { measure as score, sum } from "../dist/stats/metrics.js";
import { measure, measureCommand } from "./measure.js";
import { spread } from "./sample.js";

const option = (value, short) => ({ type: "string", default: value, ...(short && { short }) });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: option("", "m"),
    effort: option("fast,balanced,full"),
    jobs: option("", "j"),
    peer: option(fileURLToPath(new URL("../../shared/peers/speed.py", import.meta.url))),
    python: option("python3"),
    "peer-pages": option("20"),
  },
});
const [folder] = positionals;
if (!folder) throw new Error("name a folder that has a subfolder for each class");
const { documents } = await readDataset(folder);
const truths = new Map(documents.map(({ source, label }) => [source.path, label]));
const paths = [...truths.keys()];
const flags = ["model", "jobs"].flatMap((name) =>
  values[name] ? [`--${name}`, values[name]] : [],
);

/** CPU seconds a page of each peer, on pages spread evenly over the folder. */
async function timePeers() {
  if (!existsSync(values.peer)) throw new Error(`there is no ${values.peer}`);
  const sample = spread(paths, values["peer-pages"]);
  return JSON.parse((await measure(values.python, [values.peer, ...sample])).stdout);
}

const peers = await timePeers().catch((error) => {
  console.error(`The peers were not run: ${error.message.trim().split("\n").at(-1)}`);
  return {};
});
// The first use of a model downloads and builds its backbones.
await measureCommand(["classify", paths[0], ...flags]);

const rows = {};
const percent = (share) => Number((100 * share).toFixed(1));
for (const effort of values.effort.split(",")) {
  const run = await measureCommand(["classify", folder, "--json", "--effort", effort, ...flags]);
  const results = run.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const scored = score(
    results.map((result) => ({
      truth: truths.get(result.file),
      guess: bestGuess(result),
      confidence: result.confidence,
      accepted: result.label !== null,
    })),
  );
  const seconds = run.cpu / sum(results.map(({ pages }) => pages.length));
  const speedUps = Object.entries(peers).map(([peer, theirs]) => [
    `× ${peer}`,
    +(theirs / seconds).toFixed(1),
  ]);
  rows[effort] = {
    "right %": percent(scored.accuracy),
    "accepted %": percent(scored.coverage),
    "of those, right %": percent(scored.acceptedAccuracy),
    "calibration error": +scored.calibrationError.toFixed(3),
    "CPU ms a page": Math.round(1000 * seconds),
    "wall s": +run.wall.toFixed(1),
    "peak MB": Math.round(run.megabytes),
    ...Object.fromEntries(speedUps),
  };
}
console.log(`${paths.length} files. The peers' CPU seconds a page:`, peers);
console.table(rows);
