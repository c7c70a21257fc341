import type { Executor, Watching } from "../model/job.js";
import type { Engine } from "../model/sorter.js";
import { localPool } from "../run/local.js";
import type { ModelFlags, WorkFlags } from "./options.js";
import { endProgress, showProgress } from "./terminal.js";

/**
 * Lends a command its workers, a progress bar, and a signal that Ctrl-C or a closed pipe sets off. The
 * workers are gone when it returns. A second Ctrl-C ends the process at once.
 */
export async function withWorkers<Result>(
  flags: WorkFlags,
  work: (executor: Executor, watching: Required<Watching>) => Promise<Result>,
): Promise<Result> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
  process.stdout.on("error", () => stop.abort());
  const executor = localPool(flags);
  try {
    return await work(executor, { signal: stop.signal, onProgress: showProgress });
  } finally {
    endProgress();
    await executor.close();
  }
}

/** `withWorkers`, for a command that uses the model that its flags name. */
export function withEngine<Result>(
  flags: ModelFlags,
  work: (engine: Engine, watching: Required<Watching>) => Promise<Result>,
): Promise<Result> {
  return withWorkers(flags, async (executor, watching) => {
    const { loadModel } = await import("../model/stored.js");
    return work({ stored: await loadModel(flags.model), executor }, watching);
  });
}

/** 0 if all files were done, 1 if some failed, 2 if all did. */
export function setExitStatus(done: number, failed: number): void {
  process.exitCode = failed === 0 ? 0 : done > 0 ? 1 : 2;
}
