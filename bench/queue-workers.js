// Two one-core workers against one. It needs two idle cores, which also carry Redis and the submitter.
// usage: node bench/queue-workers.js MODEL FOLDER [FILES] [EFFORT]
import { until } from "../test/support/servers.js";
import { setUp } from "./queue-setup.js";
import { filesIn } from "./sample.js";

const [model, folder, count = 40, effort = "full"] = process.argv.slice(2);
const files = await filesIn(folder, count);
const { server, start } = await setUp();
const submitter = start("classify", "--files-from", "-", "-m", model, "--effort", effort, "--json");

/** Seconds for these files. The processes are running already, as they are through a long run. */
async function time(paths) {
  const lines = () => submitter.stdout.split("\n").length;
  const [wanted, begin] = [lines() + paths.length, performance.now()];
  submitter.child.stdin.write(`${paths.join("\n")}\n`);
  await until(() => lines() === wanted || submitter.child.exitCode !== null, 3600);
  return (performance.now() - begin) / 1000;
}

const workers = [];
const seconds = [];
while (workers.length < 2) {
  workers.push(start("worker", "-j", "1"));
  await until(() => workers.at(-1).stderr.includes("Ready"));
  // A worker loads its networks with its first file.
  await time(files.slice(0, 3 * workers.length));
  seconds.push(await time(files));
}
submitter.child.stdin.end();
if ((await submitter.ended) !== 0) throw new Error(submitter.stderr);
await Promise.all(workers.map((worker) => worker.stop("SIGTERM")));
await server.stop();
const [one, two] = seconds.map((figure) => figure.toFixed(1));
console.log(
  `${files.length} files: ${one} s with one worker, ${two} s with two, ${(seconds[0] / seconds[1]).toFixed(2)}×`,
);
