import { existsSync } from "node:fs";
import { mkdir, realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { asError, PagesortError } from "../errors.js";
import { carryOut, type Kept, type Plan, type Progress, settle } from "./change.js";
import { syncFolder } from "./disk.js";
import { openLog } from "./log.js";
import type { Change, Filed } from "./records.js";

export type Commit = (plan: Plan) => Promise<Kept>;

/** An output folder, and what has been filed in it. Any number of processes may have it open. */
export interface Journal {
  /** The output folder's real path. */
  out: string;
  /** By id, in the order of filing. */
  documents: ReadonlyMap<string, Filed>;
  /** The document or part with this content. */
  holding(sha256: string): Filed | undefined;
  /** Whether a document was filed at this path, even if a person has since moved it. */
  uses(path: string): boolean;
  /** Reads what other processes have filed since. */
  refresh(): Promise<void>;
  /** Runs `work` while nobody else changes the folder. `commit` carries out a plan, or none of it. */
  locked<Result>(work: (commit: Commit) => Promise<Result>): Promise<Result>;
}

/**
 * Opens an output folder, making it unless it must be `existing`, and ends whatever a kill left half
 * done. With `dryRun` nothing is written, and changes are only remembered.
 * @example for (const { path, label } of (await openJournal("filed/")).documents.values()) …
 */
export async function openJournal(
  folder: string,
  { dryRun = false, existing = false }: { dryRun?: boolean; existing?: boolean } = {},
): Promise<Journal> {
  if (existing && !existsSync(join(folder, ".pagesort")))
    throw new PagesortError("NOT_FOUND", `nothing has been sorted into ${folder}`);
  const unwritable = (error: unknown) =>
    Promise.reject(asError(error, "WRITE_FAILED", `${folder} cannot be written`));
  if (!dryRun) await mkdir(join(folder, ".pagesort"), { recursive: true }).catch(unwritable);
  const out = await realpath(folder).catch(() => resolve(folder));
  const documents = new Map<string, Filed>();
  const paths = new Set<string>();
  const parts = new Map<string, string>();
  let latest: Progress | undefined;

  function apply({ take, drop, set }: Change, kept: number[], renamed: Map<string, string>) {
    for (const id of [...drop, ...set.map(({ id }) => id)]) {
      paths.delete(documents.get(id)?.path ?? "");
      if (drop.includes(id)) documents.delete(id);
    }
    const stillInInbox = kept.some((i) => take[i]?.inbox !== undefined);
    for (const document of set) {
      for (const file of [document, document.errorFile])
        if (file) file.path = renamed.get(file.path) ?? file.path;
      if (stillInInbox) document.moved = null;
      documents.set(document.id, document);
      paths.add(document.path);
      if (document.part) parts.set(document.sha256, document.id);
    }
  }

  const log = openLog(join(out, ".pagesort", "journal.jsonl"), {
    hear(line) {
      if (line.step === "begin") latest = line;
      else if (latest?.id === line.id) {
        if (line.step === "done") apply(latest, line.kept, new Map(line.renamed));
        latest = { ...latest, step: line.step };
      }
    },
    restart() {
      for (const index of [documents, paths, parts]) index.clear();
      latest = undefined;
    },
  });

  const journal: Journal = {
    out,
    documents,
    holding: (sha256) => documents.get(sha256) ?? documents.get(parts.get(sha256) ?? ""),
    uses: (path) => paths.has(path),
    refresh: async () => log.refresh(),
    locked(work) {
      if (dryRun) {
        return work(async (plan) => {
          apply(plan, [], new Map());
          return plan.take.map(() => null);
        });
      }
      return log
        .locked(async (append) => {
          if (latest) await settle(out, latest, append);
          return work((plan) => carryOut(out, plan, append));
        })
        .catch(unwritable);
    },
  };
  log.refresh();
  await journal.locked(async () => {});
  if (!dryRun) await syncFolder(out).catch(unwritable);
  return journal;
}
