import { type ChildProcess, fork } from "node:child_process";
import { asError, causeOf, PagesortError } from "../errors.js";
import { type Executor, type RunOptions, stopped } from "../model/job.js";
import { inBucket } from "../model/walk.js";
import { capacity } from "./capacity.js";
import { jobsInHand } from "./in-hand.js";
import type { FromWorker, ToWorker } from "./messages.js";

export interface PoolOptions {
  /** How many worker processes may run, each on one core. By default, all that fit. */
  jobs?: number;
  /** Seconds that one page may take before its worker is ended. By default 120. */
  timeout?: number;
}

interface Task extends RunOptions {
  message: ToWorker;
  resolve(output: unknown): void;
  reject(error: PagesortError): void;
}

interface Worker {
  child: ChildProcess;
  gone: Promise<void>;
  task?: Task;
  clock?: NodeJS.Timeout;
}

const DAY = 86_400;

/**
 * Runs jobs in child processes, which start when there is work for them. They are processes, not
 * threads, since ending a thread in the middle of native code ends the whole program. Idle workers
 * do not keep a program alive.
 */
export function localPool(
  { jobs: width = capacity(), timeout = 120 }: PoolOptions = {},
  script = new URL("../worker.js", import.meta.url),
): Executor {
  if (!Number.isInteger(width) || width < 1) {
    throw new PagesortError("BAD_OPTION", `jobs must be a whole number from 1, not ${width}`);
  }
  if (!(timeout > 0 && timeout <= DAY)) {
    throw new PagesortError("BAD_OPTION", `timeout must be above 0 and at most ${DAY} s`);
  }
  const workers = new Set<Worker>();
  const leaving = new Set<Promise<void>>();
  const waiting = new Set<Task>();
  const inHand = jobsInHand();

  function start(): Worker {
    const child = fork(script, {
      // 768 MB for any one decoder, so that a file that inflates is refused within a worker's 1 GB.
      execArgv: ["--wasm-max-mem-pages=12288"],
      env: { PAGESORT_THREADS: "1", MALLOC_ARENA_MAX: "2", ...process.env },
      serialization: "advanced",
      stdio: ["ignore", "ignore", process.env.PAGESORT_DEBUG ? "inherit" : "ignore", "ipc"],
    });
    const ending = new Promise<string>((resolve) => {
      child.on("exit", (code, signal) => resolve(signal ?? `exit status ${code}`));
      child.on("error", (error) => resolve(causeOf(error)));
    });
    const gone = ending.then((how) => {
      // A worker ignores these once it has started, so its job had not begun.
      if (worker.task && (how === "SIGINT" || how === "SIGTERM")) {
        waiting.add(worker.task);
        worker.task = undefined;
      }
      const problem = `the worker on ${worker.task?.subject} died (${how})`;
      end(worker, new PagesortError("CRASHED", problem));
    });
    const worker: Worker = { child, gone };
    child.on("message", (message: FromWorker) => hear(worker, message));
    workers.add(worker);
    return worker;
  }

  function hear(worker: Worker, message: FromWorker) {
    const { task } = worker;
    if (!task) return;
    if (message.kind === "progress") task.onProgress?.(message.progress);
    else if (message.kind === "attachment") {
      worker.child.send({ kind: "attachment", bytes: task.attachment }, () => {});
    } else if (message.kind === "page") {
      const seconds = task.timeout ?? timeout;
      const late = `a page of ${task.subject} took over ${seconds} s (--timeout)`;
      clearTimeout(worker.clock);
      worker.clock = setTimeout(
        () => end(worker, new PagesortError("TIMEOUT", late)),
        seconds * 1000,
      );
    } else if (message.kind === "failed" && message.error.code === "INTERNAL") {
      // A fault that nobody foresaw may have left the process unfit for the next file.
      end(worker, PagesortError.fromJSON(message.error));
    } else {
      if (message.kind === "done") task.resolve(message.output);
      else task.reject(PagesortError.fromJSON(message.error));
      assign(worker, undefined);
      dispatch();
    }
  }

  function assign(worker: Worker, task: Task | undefined) {
    clearTimeout(worker.clock);
    worker.task = task;
    for (const handle of [worker.child, worker.child.channel]) handle?.[task ? "ref" : "unref"]();
    try {
      // A process that could not be started has no channel, and its error is on its way.
      if (task && worker.child.connected) worker.child.send(task.message, () => {});
    } catch (error) {
      end(worker, asError(error, "INTERNAL", `${task?.subject} cannot be sent to a worker`));
    }
  }

  function end(worker: Worker, error: PagesortError) {
    if (!workers.delete(worker)) return;
    worker.task?.reject(error);
    assign(worker, undefined);
    worker.child.ref();
    worker.child.kill("SIGKILL");
    leaving.add(worker.gone);
    worker.gone.then(() => leaving.delete(worker.gone));
    // Not at once: the signal that stopped this job may be about to stop those that wait.
    queueMicrotask(dispatch);
  }

  function dispatch() {
    for (const task of waiting) {
      const idle = [...workers].find((worker) => !worker.task);
      if (!idle && workers.size >= width) return;
      waiting.delete(task);
      assign(idle ?? start(), task);
    }
  }

  function cancel(task: Task) {
    if (waiting.delete(task)) task.reject(stopped());
    for (const worker of workers) if (worker.task === task) end(worker, stopped());
  }

  function enqueue(job: string, input: unknown, options: RunOptions, signal: AbortSignal) {
    if (signal.aborted) return Promise.reject(stopped());
    return new Promise((resolve, reject) => {
      const message: ToWorker = { kind: "run", job, input };
      const task: Task = { ...options, message, resolve, reject };
      signal.addEventListener("abort", () => cancel(task));
      waiting.add(task);
      dispatch();
    });
  }

  /** An object in a bucket is fetched by this process, which outlives a crash to remove the copy. */
  async function run(job: string, input: unknown, options: RunOptions, signal: AbortSignal) {
    const { source } = Object(input) as { source?: { path?: string } };
    if (!inBucket(source?.path ?? "")) return enqueue(job, input, options, signal);
    const { withObject } = await import("../model/bucket.js");
    const use = (path: string) =>
      enqueue(job, { ...(input as object), source: { ...source, path } }, options, signal);
    return withObject(source!.path!, use, signal);
  }

  return {
    width,
    run: ({ name }, input, options) =>
      inHand.add(options.signal, (signal) => run(name, input, options, signal)) as Promise<never>,
    warm() {
      if (workers.size > 0) return;
      const worker = start();
      assign(worker, undefined);
      if (worker.child.connected) worker.child.send({ kind: "warm" }, () => {});
    },
    async close() {
      const settled = inHand.close();
      for (const worker of workers) end(worker, stopped());
      await Promise.all([settled, ...leaving]);
    },
  };
}
