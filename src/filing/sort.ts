import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { PagesortError } from "../errors.js";
import { inParallel, stopped } from "../model/job.js";
import type { Stored } from "../model/stored.js";
import { fileArrival, leaveArrival, type Run, readArrival } from "./arrival.js";
import { type Arrival, lookout } from "./inbox.js";
import type { Journal } from "./journal.js";
import type { Filer, JudgeOptions } from "./judge.js";
import { mishap, type Outcome } from "./outcome.js";

export interface SortOptions extends JudgeOptions {
  /** Goes on until `signal` stops it. */
  watch?: boolean;
  /** Removes each original once its copy is safely filed. */
  move?: boolean;
  /** Seconds for which a file must not have changed: by default 1, or 5 when watching. */
  wait?: number;
}

/** How often a single run comes back to files that are being written. */
const ROUNDS = 4;

/**
 * Files the documents of a folder in the journal's output folder, and tells what became of each.
 * @param inbox as `findInbox` gives it
 */
export async function* sortInbox(
  journal: Journal,
  inbox: string,
  engine: Filer,
  options: SortOptions = {},
): AsyncGenerator<Outcome> {
  const { watch = false, signal } = options;
  const quiet = quietTime(options);
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  const id = `${time}-${randomBytes(3).toString("hex")}`;
  const run: Run = { id, journal, inbox, engine, options: { ...options, quiet } };
  const look = lookout(inbox, journal.out, quiet, !watch);
  const pause = (ms: number) => sleep(Math.max(0, ms), null, { signal }).catch(() => {});

  for (let round = 0; !watch; round++) {
    if (signal?.aborted) throw stopped();
    const { ready, waiting } = await look();
    yield* sortAll(run, ready);
    if (round === ROUNDS || ready.length + waiting.length === 0) {
      for (const { path } of waiting) yield { file: path, status: "waiting" };
      return;
    }
    await pause(waiting.reduce((last, { due }) => Math.max(last, due + 1), 0) - Date.now());
  }

  let inboxGone = false;
  while (!signal?.aborted) {
    const start = Date.now();
    const found = await look().catch((error) => mishap(inbox, error));
    // A large inbox is looked through less often, so that watching stays cheap.
    const interval = Math.max(50, Math.min(1000, quiet * 500), 10 * (Date.now() - start));
    if ("status" in found && !inboxGone) yield found;
    inboxGone = "status" in found;
    try {
      if ("ready" in found) yield* sortAll(run, found.ready);
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
    await pause(Math.min(interval, 30_000));
  }
}

/** The seconds for which a file must not have changed, checked. */
export function quietTime({ watch, wait = watch ? 5 : 1 }: SortOptions): number {
  if (wait >= 0 && wait <= 86_400) return wait;
  throw new PagesortError("BAD_OPTION", `the wait must be from 0 to 86400 s, not ${wait}`);
}

/** A forgotten `-m` would file documents under the built-in model's classes, among the user's own. */
export function checkBuiltIn({ out, documents }: Journal, { model, builtIn }: Stored): void {
  if (!builtIn) return;
  const last = [...documents.values()].findLast(({ result }) => result)?.result;
  const listed = (classes: string[]) => classes.toSorted().join("/");
  if (!last || listed(Object.keys(last.scores)) === listed(model.classes)) return;
  throw new PagesortError("BAD_OPTION", `${out} was last sorted with a model of your own`, {
    remedy: "name it with -m, or choose another output folder for the built-in model",
  });
}

/** Files are read in parallel, and filed one at a time. */
async function* sortAll(run: Run, arrivals: Arrival[]): AsyncGenerator<Outcome> {
  const { watch, split, signal, onProgress } = run.options;
  // Parts wait in memory, so they are not made to wait for a slower file.
  const pace = { width: () => run.engine.executor.width + 1, unordered: watch || split };
  const reading = (arrival: Arrival) => {
    const read = readArrival(run, arrival);
    const give = () => ({ arrival, read });
    return read.then(give, give);
  };
  let done = 0;
  for await (const { arrival, read } of inParallel(arrivals, reading, pace)) {
    if (signal?.aborted) throw stopped();
    yield* await read
      .then((found) => fileArrival(run, arrival, found))
      .catch((error) => leaveArrival(run, arrival, error));
    if (!watch) onProgress?.({ task: "sorting", done: ++done, total: arrivals.length });
  }
}
