// `pagesort worker`, but for the jobs of jobs.js.   usage: node worker.js REDIS STORE
import { localPool } from "../../dist/run/local.js";
import { startWorker } from "../../dist/run/queue-worker.js";

const [redis, store] = process.argv.slice(2);
process.env.WORKER_PID = process.pid;
const pool = localPool({ jobs: 1 }, new URL("jobs.js", import.meta.url));
await startWorker({ redis, store, lease: 1 }, pool, { test: null });
