import { setMaxListeners } from "node:events";
import { stopped } from "../model/job.js";

/**
 * An executor's unfinished jobs. Each has a signal of its own, which its caller's signal or `close`
 * sets off. The caller is then answered at once, and `close` waits while the jobs tidy up.
 */
export function jobsInHand() {
  const jobs = new Map<AbortController, Promise<unknown>>();
  let closed = false;
  return {
    add<Output>(signal: AbortSignal | undefined, work: (own: AbortSignal) => Promise<Output>) {
      if (closed || signal?.aborted) return Promise.reject(stopped());
      return new Promise<Output>((resolve, reject) => {
        const stop = new AbortController();
        const abort = () => stop.abort();
        stop.signal.addEventListener("abort", () => reject(stopped()));
        if (signal) setMaxListeners(0, signal);
        signal?.addEventListener("abort", abort);
        const job = work(stop.signal).finally(() => {
          jobs.delete(stop);
          signal?.removeEventListener("abort", abort);
        });
        jobs.set(stop, job.then(resolve, reject));
      });
    },
    async close() {
      closed = true;
      for (const stop of jobs.keys()) stop.abort();
      await Promise.all(jobs.values());
    },
  };
}
