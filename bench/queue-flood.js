// The queue alone: its rate, and the memory of the submitter and of Redis, as trivial jobs pour through.
// usage: node --expose-gc bench/queue-flood.js [JOBS]
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { inParallel } from "../dist/model/job.js";
import { queueExecutor } from "../dist/run/queue.js";
import { startWorker } from "../dist/run/queue-worker.js";
import { launch } from "../test/support/servers.js";
import { setUp } from "./queue-setup.js";

const TRAVELLING = { trivial: null };
// As long as a real result of 16 classes.
const PADDING = "x".repeat(900);
const pool = { width: 64, run: async (_, { n }) => ({ n, PADDING }), close: async () => {} };
const [count = 1_000_000, redis, store] = process.argv.slice(2);

if (count === "worker") await startWorker({ redis, store }, pool, TRAVELLING);
else await flood(Number(count));

async function flood(jobs) {
  const { server, store } = await setUp();
  const worker = launch(process.execPath, [
    fileURLToPath(import.meta.url),
    "worker",
    server.url,
    store,
  ]);
  const queue = await queueExecutor({ redis: server.url, store }, pool, TRAVELLING);
  const probe = new Redis(server.url);
  const info = async (name) => Number(new RegExp(`^${name}:(.*)`, "m").exec(await probe.info())[1]);
  const megabytes = (bytes) => Number((bytes / 1e6).toFixed(1));

  function* numbers() {
    for (let n = 0; n < jobs; n++) yield n;
  }
  const send = (n) => queue.run({ name: "trivial" }, { n }, { subject: `archive/${n}.tif` });
  const samples = [];
  const start = performance.now();
  let done = 0;
  for await (const { n } of inParallel(numbers(), send, { width: () => queue.width })) {
    if (n !== done++) throw new Error(`job ${done - 1} was given the output of job ${n}`);
    if (done % Math.ceil(jobs / 10) > 0) continue;
    globalThis.gc();
    const { heapUsed, rss } = process.memoryUsage();
    const inRedis = megabytes(await info("used_memory"));
    samples.push({ done, heapMB: megabytes(heapUsed), rssMB: megabytes(rss), redisMB: inRedis });
  }
  const seconds = (performance.now() - start) / 1000;
  const { user, system } = process.cpuUsage();
  const redisSeconds = (await info("used_cpu_user")) + (await info("used_cpu_sys"));
  console.table(samples);
  console.log({
    jobsASecond: Math.round(jobs / seconds),
    redisMicrosecondsAJob: Math.round((1e6 * redisSeconds) / jobs),
    submitterMicrosecondsAJob: Math.round((user + system) / jobs),
    keysLeft: await probe.keys("*"),
  });
  probe.disconnect();
  await Promise.all([queue.close(), worker.stop()]);
  await server.stop();
}
