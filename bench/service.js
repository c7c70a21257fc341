// The service's throughput beside the command's, then /health and memory at twice its capacity.
// usage: node bench/service.js FOLDER [-m MODEL] [--pages 100] [--seconds 600] [--effort LEVEL]
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { availableParallelism } from "node:os";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { mean, quantile } from "../dist/stats/metrics.js";
import { MAIN } from "../test/support/main.js";
import { form, serve } from "../test/support/service.js";
import { filesIn, spread } from "./sample.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    model: { type: "string", short: "m" },
    effort: { type: "string", default: "balanced" },
    pages: { type: "string", default: "100" },
    seconds: { type: "string", default: "600" },
  },
});
const flags = ["--effort", values.effort, ...(values.model ? ["-m", values.model] : [])];
const paths = await filesIn(positionals[0], values.pages);
const uploads = await Promise.all(
  paths.map(async (path) => {
    const encoded = new Response(form({ page: readFileSync(path) }));
    return {
      headers: Object.fromEntries(encoded.headers),
      body: Buffer.from(await encoded.arrayBuffer()),
    };
  }),
);

/** Pages a second: from the program's start, and from its first result. */
const rates = (start, times) => ({
  cold: (1000 * times.length) / (times.at(-1) - start),
  warm: (1000 * (times.length - 1)) / (times.at(-1) - times[0]),
});

async function timeCommand() {
  const [start, times] = [performance.now(), []];
  const { stdout } = spawn(process.execPath, [
    MAIN,
    "classify",
    "--json",
    "--unordered",
    ...flags,
    ...paths,
  ]);
  for await (const _ of createInterface(stdout)) times.push(performance.now());
  return rates(start, times);
}

const command = await timeCommand();
const start = performance.now();
const service = await serve(flags);
const agent = new Agent({ keepAlive: true });
const send = (path, { headers, body } = {}) =>
  new Promise((resolve) => {
    request(service.url + path, { agent, headers, method: body ? "POST" : "GET" }, (response) =>
      response.resume().on("end", () => resolve(response.statusCode)),
    )
      .on("error", ({ code }) => resolve(code))
      .end(body);
  });

/** When each answer came, with enough clients to keep every worker busy. */
async function sendAll(left) {
  const times = [];
  const client = async () => {
    while (left.length > 0) {
      const status = await send("/v1/classify", left.shift());
      if (status !== 200) throw new Error(`a page got ${status}`);
      times.push(performance.now());
    }
  };
  await Promise.all(Array.from({ length: 2 * availableParallelism() }, client));
  return times;
}
const http = rates(start, await sendAll([...uploads]));
for (const [kind, name] of Object.entries({
  cold: "with start-up",
  warm: "after the first result",
})) {
  const share = ((100 * http[kind]) / command[kind]).toFixed(0);
  console.log(
    `${paths.length} pages, ${name}: command ${command[kind].toFixed(2)}/s, HTTP ${http[kind].toFixed(2)}/s, ${share}%`,
  );
}

/** Resident megabytes, on Linux. */
const resident = (pid) =>
  /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] / 1000;
const workers = () =>
  readFileSync(`/proc/${service.pid}/task/${service.pid}/children`, "utf8").match(/\d+/g);

// Measured again, now that every worker has loaded its networks.
const sample = spread(uploads, 40);
const overload = 2 * rates(performance.now(), await sendAll(sample)).cold;

const [statuses, waits, memory, pending] = [{}, [], [], new Set()];
const began = performance.now();
const elapsed = () => (performance.now() - began) / 1000;
/** Calls `act` at a fixed rate, however late the answers are. */
async function steadily(perSecond, act) {
  for (let turn = 0; turn / perSecond < values.seconds; turn++) {
    await sleep(Math.max(0, 1000 * (turn / perSecond - elapsed())));
    const acting = act(turn).then(() => pending.delete(acting));
    pending.add(acting);
  }
}
await Promise.all([
  steadily(overload, async (turn) => {
    const status = await send("/v1/classify", uploads[turn % uploads.length]);
    statuses[status] = (statuses[status] ?? 0) + 1;
  }),
  steadily(20, async () => {
    const asked = performance.now();
    waits.push(
      (await send("/health")) === 200 ? performance.now() - asked : Number.POSITIVE_INFINITY,
    );
  }),
  steadily(1, async () =>
    memory.push([
      resident(service.pid),
      workers()
        .map(resident)
        .reduce((a, b) => a + b),
    ]),
  ),
]);
await Promise.all(pending);
agent.destroy();
await service.stop();

console.log(`${values.seconds} s at ${overload.toFixed(1)} requests/s:`, statuses);
console.log(
  `/health, ${waits.length} calls: median ${quantile(waits, 0.5).toFixed(1)} ms, p99 ${quantile(waits, 0.99).toFixed(1)} ms`,
);
["service", "workers"].forEach((name, column) => {
  const fifth = (n) => memory.slice((n * memory.length) / 5, ((n + 1) * memory.length) / 5);
  const means = [0, 1, 2, 3, 4].map((n) => mean(fifth(n).map((row) => row[column])).toFixed(0));
  console.log(`MB of the ${name}, by fifths of the run: ${means.join(", ")}`);
});
