// What becomes of one file in the inbox: it is read, and then filed, or left to be taken up again.
import { posix } from "node:path";
import { notFound, PagesortError } from "../errors.js";
import { emptyPlan, type Plan } from "./change.js";
import { hashOf } from "./disk.js";
import { type Arrival, isUnchanged } from "./inbox.js";
import type { Commit, Journal } from "./journal.js";
import { type Filer, judge, type Verdict } from "./judge.js";
import { mishap, type Outcome, outcomeOf } from "./outcome.js";
import type { Filed } from "./records.js";
import { shelve, shelveParts, unshelve } from "./shelve.js";
import type { SortOptions } from "./sort.js";
import type { Part } from "./split.js";

/** One call of `sortInbox`. */
export interface Run {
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
/** How often a watch tries to remove an original. */
const REMOVALS = 4;

function comeBack({ options: { watch, quiet } }: Run, arrival: Arrival, quietTimes: number) {
  if (watch) arrival.due = Date.now() + Math.max(1000, quietTimes * quiet * 1000);
}

interface Found {
  sha256: string;
  /** None for what is filed already. */
  verdict?: Verdict;
  parts?: Part[];
}

export async function readArrival(
  { journal, engine, options }: Run,
  { path }: Arrival,
): Promise<Found> {
  const sha256 = await hashOf(path);
  if (!sha256) throw notFound(path, { remedy: "check where it leads" });
  await journal.refresh();
  const known = journal.holding(sha256);
  // What failed is tried again: there may now be a password, another model or more memory.
  if (known && known.status !== "failed") return { sha256 };
  return { sha256, ...(await judge(engine, path, sha256, options)) };
}

/** Gives nothing for a file that has changed or gone since it was seen: a later look takes it up. */
export async function fileArrival(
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

/** Reports a fault, unless the file has changed since it was seen. A watch tries it again later. */
export async function leaveArrival(run: Run, arrival: Arrival, error: unknown): Promise<Outcome[]> {
  const outcome = mishap(arrival.path, error);
  if (!(await isUnchanged(arrival))) return [];
  comeBack(run, arrival, Math.min(PATIENCE * arrival.tries, GRACE));
  return [outcome];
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
  if (moving && kept[0] && arrival.tries < REMOVALS)
    comeBack(run, arrival, PATIENCE * arrival.tries);
  return moving ? (kept[0] ?? undefined) : held;
}

function reasonToHold(run: Run, arrival: Arrival, { error, time }: Filed): string | undefined {
  if (arrival.linked) return "it lies behind a link";
  const age = Date.now() - Math.min(Math.floor(arrival.modified), Date.parse(time));
  if (!UNFINISHED.includes(error?.code ?? "") || age >= GRACE * run.options.quiet * 1000) return;
  comeBack(run, arrival, GRACE);
  return "it may still be being written";
}
