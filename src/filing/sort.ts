import { randomBytes } from "node:crypto";
import { posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PagesortError } from "../errors.js";
import { inParallel } from "../model/job.js";
import type { Stored } from "../model/stored.js";
import { emptyPlan, type Plan } from "./change.js";
import { hashOf } from "./disk.js";
import { type Arrival, findInbox, isUnchanged, lookout } from "./inbox.js";
import type { Commit, Journal } from "./journal.js";
import { type Filer, type JudgeOptions, judge, type Verdict } from "./judge.js";
import { mishap, type Outcome, outcomeOf } from "./outcome.js";
import type { Filed } from "./records.js";
import { shelve, shelveParts, unshelve } from "./shelve.js";
import type { Part } from "./split.js";

export interface SortOptions extends JudgeOptions {
  /** Goes on until `signal` stops it. */
  watch?: boolean;
  /** Removes each original once its copy is safely filed. */
  move?: boolean;
  /** Seconds for which a file must not have changed: by default 1, or 5 when watching. */
  wait?: number;
}

/** One call of `sortInbox`. */
interface Run {
  id: string;
  journal: Journal;
  inbox: string;
  engine: Filer;
  options: SortOptions & { quiet: number };
}

/** In quiet times: how long a watch waits before it calls a file unreadable, or tries one again. */
const PATIENCE = 12;
/** In quiet times: how long a file that may be unfinished is left in the inbox for its writer. */
const GRACE = 120;
const UNFINISHED = ["EMPTY", "TRUNCATED", "DAMAGED"];
/** How often a single run comes back to files that are being written. */
const ROUNDS = 4;

/**
 * Files the documents of a folder in the journal's output folder, and tells what became of each.
 * @example
 * for await (const { file, output } of sortInbox(await openJournal("filed"), "inbox", engine)) …
 */
export async function* sortInbox(
  journal: Journal,
  folder: string,
  engine: Filer,
  options: SortOptions = {},
): AsyncGenerator<Outcome> {
  const { watch = false, wait: quiet = watch ? 5 : 1, signal } = options;
  if (!(quiet >= 0 && quiet <= 86_400))
    throw new PagesortError("BAD_OPTION", `the wait must be from 0 to 86400 s, not ${quiet}`);
  const inbox = await findInbox(folder, journal.out);
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  const id = `${time}-${randomBytes(3).toString("hex")}`;
  const run: Run = { id, journal, inbox, engine, options: { ...options, quiet } };
  const look = lookout(inbox, journal.out, quiet, !watch);
  const pause = (ms: number) => sleep(Math.max(0, ms), null, { signal }).catch(() => {});

  for (let round = 0; !watch; round++) {
    if (signal?.aborted) throw new PagesortError("ABORTED", "the work was stopped");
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

/** A forgotten `-m` would file documents under the built-in model's classes, among the user's own. */
export function checkBuiltIn({ out, documents }: Journal, { model }: Stored): void {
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
    if (signal?.aborted) throw new PagesortError("ABORTED", "the work was stopped");
    yield* await read
      .then((found) => file(run, arrival, found))
      .catch(async (error) => {
        const outcome = mishap(arrival.path, error);
        if (!(await isUnchanged(arrival))) return [];
        comeBack(run, arrival, Math.min(PATIENCE * arrival.tries, GRACE));
        return [outcome];
      });
    if (!watch) onProgress?.({ task: "sorting", done: ++done, total: arrivals.length });
  }
}

function comeBack({ options: { watch, quiet } }: Run, arrival: Arrival, quietTimes: number) {
  if (watch) arrival.due = Date.now() + Math.max(1000, quietTimes * quiet * 1000);
}

interface Found {
  sha256: string;
  /** None for what is filed already. */
  verdict?: Verdict;
  parts?: Part[];
}

async function readArrival({ journal, engine, options }: Run, { path }: Arrival): Promise<Found> {
  const sha256 = await hashOf(path);
  if (!sha256) {
    const remedy = path.includes("\ufffd") ? "give it a name in UTF-8" : "check where it leads";
    throw new PagesortError("NOT_FOUND", `${path} cannot be opened`, { remedy });
  }
  await journal.refresh();
  const known = journal.holding(sha256);
  // What failed is tried again: there may now be a password, another model or more memory.
  if (known && known.status !== "failed") return { sha256 };
  return { sha256, ...(await judge(engine, path, sha256, options)) };
}

/** Gives nothing for a file that has changed or gone since it was seen: a later look takes it up. */
async function file(
  run: Run,
  arrival: Arrival,
  { sha256, verdict, parts = [] }: Found,
): Promise<Outcome[]> {
  const { journal, inbox, options } = run;
  const { path, name } = arrival;
  if (verdict?.error && options.watch && arrival.tries === 1) {
    comeBack(run, arrival, PATIENCE);
    return [];
  }
  const filedBefore = journal.holding(sha256);
  if (filedBefore && !verdict && !options.move) return [skipped(run, arrival, filedBefore)];

  return journal.locked(async (commit) => {
    if (!(await isUnchanged(arrival))) return [];
    const known = journal.holding(sha256);
    const plan = emptyPlan();
    if (known && !(known.status === "failed" && verdict && !verdict.error)) {
      const outcome = skipped(run, arrival, known);
      if (outcome.status === "duplicate") return [outcome];
      // A wrong password must not pass in silence.
      if (verdict?.error && verdict.error.message !== known.error?.message)
        Object.assign(outcome, { status: "failed", error: verdict.error });
      if (!options.move) return [outcome];
      plan.set.push({ ...known });
      const note = await commitMoving(run, arrival, plan, commit);
      return [{ ...outcome, document: journal.documents.get(known.id), note }];
    }
    if (!verdict) throw new PagesortError("CONFLICT", `the filing of ${path} was just undone`);
    const time = new Date().toISOString();
    const document = { id: sha256, sha256, time, run: run.id, inbox, name, moved: null };
    const base = posix.basename(name);
    const filed = await shelve(journal, plan, { ...document, ...verdict }, base, { path });
    await shelveParts(journal, plan, filed, parts, path);
    if (known) await unshelve(journal, plan, known, { path: filed.path });
    const note = await commitMoving(run, arrival, plan, commit);
    return plan.set.map((each, i) => ({ ...outcomeOf(journal, path, each), ...(!i && { note }) }));
  });
}

/** The very file that was copied is done. The same content anywhere else, or again, is a duplicate. */
function skipped({ journal, inbox }: Run, { path, name }: Arrival, known: Filed): Outcome {
  const same = !known.moved && !known.part && known.inbox === inbox && known.name === name;
  const { output, document } = outcomeOf(journal, path, known);
  return { file: path, status: same ? "done" : "duplicate", output, document };
}

/** Commits a plan whose first record is the arrival's, and tells why the original stays, if it does. */
async function commitMoving(run: Run, arrival: Arrival, plan: Plan, commit: Commit) {
  const document = plan.set[0]!;
  const held = run.options.move ? reasonToHold(run, arrival, document) : undefined;
  const moving = run.options.move && !held;
  if (moving) {
    const { path, sha256 } = document;
    plan.take.unshift({ inbox: run.inbox, path: arrival.name, sha256, copy: { path } });
    document.moved = run.id;
  }
  const kept = plan.put.length + plan.take.length > 0 ? await commit(plan) : [];
  // On Windows and on shares, a file that some program has open cannot be removed yet.
  if (moving && kept[0] && arrival.tries < ROUNDS) comeBack(run, arrival, PATIENCE * arrival.tries);
  return moving ? (kept[0] ?? undefined) : held;
}

function reasonToHold(run: Run, arrival: Arrival, { error, time }: Filed): string | undefined {
  if (arrival.linked) return "it lies behind a link";
  const age = Date.now() - Math.min(Math.floor(arrival.modified), Date.parse(time));
  if (!UNFINISHED.includes(error?.code ?? "") || age >= GRACE * run.options.quiet * 1000) return;
  comeBack(run, arrival, GRACE);
  return "it may still be being written";
}
