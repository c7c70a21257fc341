import { asError } from "../errors.js";
import type { Skipped } from "../model/dataset.js";
import type { Executor, Watching } from "../model/job.js";
import { outages } from "../model/outage.js";
import type { Engine } from "../model/sorter.js";
import { openExecutor } from "../run/executor.js";
import type { ModelFlags, WorkFlags } from "./options.js";
import { endProgress, showProgress, tell } from "./terminal.js";

outages.on("waiting", (reason) => tell(`Waiting: ${reason}`));

/** A signal that Ctrl-C or SIGTERM sets off. A second one ends the process at once. */
export function stopSignal(stop = new AbortController()): AbortSignal {
  // With `once`, libraries that tidy up on a signal would see no listener, and end the process.
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.on(name, () => (stop.signal.aborted ? process.exit(130) : stop.abort()));
  }
  return stop.signal;
}

/**
 * Lends a command its workers, a progress bar, and a signal that Ctrl-C or a closed pipe sets off. The
 * workers are gone when it returns.
 */
export async function withWorkers<Result>(
  flags: WorkFlags,
  work: (executor: Executor, watching: Required<Watching>) => Promise<Result>,
): Promise<Result> {
  const executor = await openExecutor(flags);
  const stop = new AbortController();
  let unwritten: unknown;
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") unwritten = error;
    stop.abort();
  });
  return work(executor, { signal: stopSignal(stop), onProgress: showProgress }).finally(
    async () => {
      endProgress();
      await executor.close();
      if (unwritten) throw asError(unwritten, "WRITE_FAILED", "standard output cannot be written");
    },
  );
}

/** `withWorkers`, for a command that uses the model that its flags name. */
export function withEngine<Result>(
  flags: ModelFlags,
  work: (engine: Engine, watching: Required<Watching>) => Promise<Result>,
): Promise<Result> {
  return withWorkers(flags, async (executor, watching) => {
    executor.warm?.();
    const { loadModel } = await import("../model/stored.js");
    return work({ stored: await loadModel(flags.model), executor }, watching);
  });
}

/** 0 if all files were done, 1 if some failed, 2 if all did. */
export function setExitStatus(done: number, failed: number): void {
  process.exitCode = failed === 0 ? 0 : done > 0 ? 1 : 2;
}

/** Names each example that was left out. One that could not be read makes the exit status 1. */
export function tellSkipped(skipped: Skipped[]): void {
  for (const { reason, code } of skipped) tell(`Skipped: ${reason}${code ? ` [${code}]` : ""}`);
  setExitStatus(1, skipped.filter(({ code }) => code).length);
}
