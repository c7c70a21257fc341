import { existsSync } from "node:fs";
import { join } from "node:path";
import { PagesortError } from "../errors.js";
import { stopped, type Watching } from "../model/job.js";
import { emptyPlan, locate } from "./change.js";
import { hashOf } from "./disk.js";
import { findInbox } from "./inbox.js";
import type { Commit, Journal } from "./journal.js";
import { mishap, type Outcome } from "./outcome.js";
import type { Filed, Place } from "./records.js";
import { documentOf, freePlace, partsOf, unshelve } from "./shelve.js";

export interface UndoOptions extends Watching {
  /** Only a run on this inbox is undone, or one whose own inbox is gone. Files go back to it. */
  inbox?: string;
  /** By default the last run that filed or moved something. */
  run?: string;
}

/**
 * Puts a run back: its documents are in the inbox again, and gone from the output folder and the
 * journal. What a person has since moved or changed is left as it is, and reported.
 */
export async function* undo(journal: Journal, options: UndoOptions = {}): AsyncGenerator<Outcome> {
  const inbox = options.inbox && (await findInbox(options.inbox, journal.out));
  await journal.refresh();
  const all = [...journal.documents.values()].filter(({ part }) => !part);
  const inboxes = [...new Set(all.map((document) => document.inbox))];
  const ours = new Set(inboxes.filter((own) => !inbox || own === inbox || !existsSync(own)));
  const documents = all.filter((document) => ours.has(document.inbox));
  const runsOf = ({ run, moved }: Filed) => [run, moved ?? run];
  const open = documents.filter(({ left }) => !left);
  const run = options.run ?? open.flatMap(runsOf).sort().at(-1) ?? "";
  const chosen = documents.filter((document) => runsOf(document).includes(run));
  if (chosen.length === 0) {
    const problem = `${journal.out} has no run ${options.run ? `${run} ` : ""}to undo`;
    throw new PagesortError("NOT_FOUND", problem, { remedy: "check the folders" });
  }
  for (const [done, { id, path }] of chosen.entries()) {
    if (options.signal?.aborted) throw stopped();
    options.onProgress?.({ task: "undoing", done, total: chosen.length });
    yield await journal
      .locked((commit) => putBack(journal, id, run, inbox, commit))
      .catch((error) => mishap(join(journal.out, path), error));
  }
}

async function putBack(
  journal: Journal,
  id: string,
  run: string,
  folder: string | undefined,
  commit: Commit,
): Promise<Outcome> {
  const plan = emptyPlan();
  const document = await documentWithParts(journal, id, commit);
  const { sha256, name } = document;
  const file = locate(journal.out, { path: document.path });
  const inbox = folder ?? (await findInbox(document.inbox));
  let home: Place = { inbox, path: name };
  // A scanner may have written over the original of a copy, which is then the only one.
  if ((await hashOf(locate(journal.out, home))) !== sha256) {
    home = await freePlace(journal, home);
    plan.put.push({ ...home, sha256, content: { path: file } });
  }
  if (document.run === run) {
    await unshelve(journal, plan, document, home);
    const parts = partsOf(journal, document);
    for (const part of parts) await unshelve(journal, plan, part);
    plan.drop = [document, ...parts].map((each) => each.id);
  } else plan.set.push({ ...document, inbox, name: home.path, moved: null });
  const [kept] = await commit(plan);
  if (kept) throw new PagesortError("CONFLICT", `${file} stays, since ${kept}`);
  return { file, status: "restored", output: locate(journal.out, home), document };
}

/** A batch goes back only with all its parts, or sorting it again would file some pages twice. */
async function documentWithParts(journal: Journal, id: string, commit: Commit): Promise<Filed> {
  try {
    const document = await documentOf(journal, id);
    for (const part of partsOf(journal, document)) await documentOf(journal, part.id);
    return document;
  } catch (error) {
    const document = journal.documents.get(id);
    if (document && (error as PagesortError).code === "CONFLICT")
      await commit({ ...emptyPlan(), set: [{ ...document, left: true }] });
    throw error;
  }
}
