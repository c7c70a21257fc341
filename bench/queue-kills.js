// Exactly one right result a file, while workers, Redis and the submitter are killed with SIGKILL.
// usage: node bench/queue-kills.js [FILES] [WORKER KILLS]
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Redis } from "ioredis";
import { until } from "../test/support/servers.js";
import { trainSmallModel } from "../test/support/small-model.js";
import { measureCommand } from "./measure.js";
import { setUp } from "./queue-setup.js";

const [files = 2000, kills = 12] = process.argv.slice(2).map(Number);
const { folder, store, server, start } = await setUp();
const [examples, inbox, model, output] = ["examples", "inbox", "m.pagesort", "r.jsonl"].map(
  (name) => join(folder, name),
);
const parse = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const written = () => (existsSync(output) ? readFileSync(output, "utf8") : "");

await trainSmallModel(folder, {}, { count: 4, dpi: 40 });
const expected = parse(
  (await measureCommand(["classify", examples, "-m", model, "--json", "-j", "1"])).stdout,
);
mkdirSync(inbox);
for (let i = 0; i < files; i++)
  copyFileSync(expected[i % expected.length].file, join(inbox, `${i}.png`));

const startWorker = () => start("worker", "-j", "1", "--lease", "5");
const submit = () => start("classify", inbox, "-m", model, "-o", output, "--resume", "--unordered");
const workers = [startWorker(), startWorker()];
let submitter = submit();
async function killWorker(i) {
  await workers[i % 2].stop();
  workers[i % 2] = startWorker();
}
async function restartRedis() {
  // A worker that cannot reach Redis at its start gives up, by design.
  await until(() => workers.every(({ stderr }) => stderr.includes("Ready")));
  await server.stop();
  await sleep(3000);
  await server.start();
}
async function killSubmitter() {
  await submitter.stop();
  submitter = submit();
}
const faults = Array.from({ length: kills }, (_, i) => () => killWorker(i));
faults.splice(Math.floor(kills * 0.75), 0, restartRedis);
faults.splice(Math.floor(kills * 0.5), 0, killSubmitter);
faults.splice(Math.floor(kills * 0.25), 0, restartRedis);
let during = 0;
for (const [i, fault] of faults.entries()) {
  const done = () => written().split("\n").length - 1;
  while (done() < (0.9 * files * (i + 1)) / faults.length && submitter.child.exitCode === null)
    await sleep(250);
  if (submitter.child.exitCode === null) during++;
  await fault();
}
const status = await submitter.ended;
await Promise.all(workers.map((worker) => worker.stop("SIGTERM")));

const results = parse(written());
const right = results.filter((result) => {
  const same = expected[Number.parseInt(basename(result.file), 10) % expected.length];
  return isDeepStrictEqual(result, { ...same, file: result.file });
});
const redis = new Redis(server.url);
const figures = {
  files,
  results: results.length,
  filesWithARightResult: new Set(right.map(({ file }) => file)).size,
  status,
  faultsDuringTheRun: `${during} of ${faults.length}`,
  jobsSent: Number(await redis.get("bull:pagesort:id")),
  jobKeysLeft: (await redis.keys("*")).filter((key) => /[\da-f]{64}/.test(key)).length,
  copiesLeft: readdirSync(join(store, ".pagesort")).filter((name) => !name.endsWith(".model"))
    .length,
};
console.log(figures);
redis.disconnect();
await server.stop();
process.exitCode = figures.results === files && figures.filesWithARightResult === files ? 0 : 1;
