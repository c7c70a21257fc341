import { type ChildProcess, fork } from "node:child_process";
import { setMaxListeners } from "node:events";
import { causeOf, PagesortError } from "../errors.js";
import type { Executor, RunOptions } from "../model/job.js";
import { capacity } from "./capacity.js";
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
  let closed = false;

  function start(): Worker {
    const child = fork(script, {
      execArgv: [],
      env: { PAGESORT_THREADS: "1", MALLOC_ARENA_MAX: "2", ...process.env },
      serialization: "advanced",
      stdio: ["ignore", "ignore", process.env.PAGESORT_DEBUG ? "inherit" : "ignore", "ipc"],
    });
    const ending = new Promise<string>((resolve) => {
      child.on("exit", (code, signal) => resolve(signal ?? `exit status ${code}`));
      child.on("error", (error) => resolve(causeOf(error)));
    });
    const gone = ending.then((how) =>
      end(
        worker,
        new PagesortError("CRASHED", `the worker on ${worker.task?.subject} died (${how})`),
      ),
    );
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
      const late = `a page of ${task.subject} took over ${timeout} s (--timeout)`;
      clearTimeout(worker.clock);
      worker.clock = setTimeout(
        () => end(worker, new PagesortError("TIMEOUT", late)),
        timeout * 1000,
      );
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
    if (task) worker.child.send(task.message, () => {});
  }

  function end(worker: Worker, error: PagesortError) {
    if (!workers.delete(worker)) return;
    worker.task?.reject(error);
    assign(worker, undefined);
    worker.child.ref();
    worker.child.kill("SIGKILL");
    leaving.add(worker.gone);
    worker.gone.then(() => leaving.delete(worker.gone));
    dispatch();
  }

  function dispatch() {
    for (const task of waiting) {
      const idle = [...workers].find((worker) => !worker.task);
      if (!idle && workers.size >= width) return;
      waiting.delete(task);
      if (task.signal?.aborted) task.reject(stopped());
      else assign(idle ?? start(), task);
    }
  }

  function cancel(task: Task) {
    if (waiting.delete(task)) task.reject(stopped());
    for (const worker of workers) if (worker.task === task) end(worker, stopped());
  }

  return {
    width,
    run<Output>({ name }: { name: string }, input: unknown, options: RunOptions) {
      const { signal } = options;
      if (closed || signal?.aborted) return Promise.reject(stopped());
      if (signal) setMaxListeners(0, signal);
      let abort: () => void;
      return new Promise<Output>((resolve, reject) => {
        const task: Task = {
          ...options,
          message: { kind: "run", job: name, input },
          resolve,
          reject,
        };
        abort = () => cancel(task);
        signal?.addEventListener("abort", abort);
        waiting.add(task);
        dispatch();
      }).finally(() => signal?.removeEventListener("abort", abort));
    },
    async close() {
      closed = true;
      for (const task of waiting) cancel(task);
      for (const worker of workers) end(worker, stopped());
      await Promise.all(leaving);
    },
  };
}

const stopped = () => new PagesortError("ABORTED", "the work was stopped");
