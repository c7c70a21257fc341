import { Worker } from "node:worker_threads";
import { asError } from "../errors.js";
import type { Job, JobContext } from "../model/job.js";
import type { FromWorker, ToWorker } from "./messages.js";

/** Finds a job by name, importing its module only then, so that a worker starts quickly. */
export type JobTable = Record<string, () => Promise<Job>>;

/**
 * The child's side of the local pool: runs the jobs that its parent sends, one at a time. `warm` loads
 * what nearly every job needs; should that fail, the job that needs it says why.
 */
export function serveJobs(jobs: JobTable, warm = async (): Promise<unknown> => null): void {
  const send = (message: FromWorker) => void process.send?.(message, () => {});
  let deliver = (_: Uint8Array) => {};
  const context: JobContext = {
    report: (progress) => send({ kind: "progress", progress }),
    startPage: () => send({ kind: "page" }),
    attachment: () =>
      new Promise((resolve) => {
        deliver = resolve;
        send({ kind: "attachment" });
      }),
  };
  process.on("message", async (message: ToWorker) => {
    if (message.kind === "attachment") return deliver(message.bytes);
    if (message.kind === "warm") return warm().catch(() => {});
    try {
      const job = await jobs[message.job]!();
      send({ kind: "done", output: await job.run(message.input as never, context) });
    } catch (error) {
      send({ kind: "failed", error: asError(error, "INTERNAL", `${message.job} failed`).toJSON() });
    }
  });
  // A terminal signals the whole process group. The parent decides what happens to work in hand.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
  // A job that never yields would not see its parent go, and would keep a core for ever.
  const watch = `if (process.ppid !== ${process.ppid}) process.kill(process.pid, "SIGKILL")`;
  new Worker(`setInterval(() => { ${watch} }, 1000)`, { eval: true }).unref();
}
