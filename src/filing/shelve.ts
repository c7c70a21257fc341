// Where in the output folder a document belongs, and the plans that put it there or take it away.
import { constants } from "node:fs";
import { access, realpath } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { PagesortError } from "../errors.js";
import { hashBytes } from "../model/hash.js";
import { locate, type Plan } from "./change.js";
import { exists, hashOf, ifMissing } from "./disk.js";
import type { Journal } from "./journal.js";
import { verdictOf } from "./judge.js";
import { below, FOLDERS, fitted, folderOf, numbered, partName } from "./names.js";
import type { Filed, Place } from "./records.js";
import type { Part } from "./split.js";

/** A document that has no place yet. */
export type Unshelved = Omit<Filed, "path" | "errorFile">;

const folderFor = ({ status, label }: Unshelved) =>
  status === "filed" ? folderOf(label!) : FOLDERS[status];

/**
 * The wanted place or, if that is taken, a numbered one beside it that follows a taken one. The number
 * is found by doubling and halving, as a scanner may give every file the same name.
 */
export async function freePlace(journal: Journal, wanted: Place): Promise<Place> {
  const { dir, base } = posix.parse(wanted.path);
  const place = (count: number) => ({ ...wanted, path: posix.join(dir, numbered(base, count)) });
  const isTaken = async (count: number) =>
    (wanted.inbox === undefined && journal.uses(place(count).path)) ||
    exists(locate(journal.out, place(count)));
  let [taken, free] = [0, 1];
  while (await isTaken(free)) [taken, free] = [free, 2 * free];
  while (free - taken > 1) {
    const middle = (taken + free) >> 1;
    [taken, free] = (await isTaken(middle)) ? [middle, free] : [taken, middle];
  }
  return place(free);
}

/** Plans to put a document in its folder, with a text file beside it if it failed. */
export async function shelve(
  journal: Journal,
  plan: Plan,
  document: Unshelved,
  name: string,
  content: Plan["put"][number]["content"],
): Promise<Filed> {
  const folder = folderFor(document);
  const real = await realpath(join(journal.out, folder)).catch(ifMissing);
  if (real && below(journal.out, real) === null) {
    const problem = `${join(journal.out, folder)} is a link that leads out of ${journal.out}`;
    throw new PagesortError("WRITE_FAILED", problem, { remedy: "make it a folder" });
  }
  const { path } = await freePlace(journal, { path: `${folder}/${name}` });
  plan.put.push({ path, sha256: document.sha256, content });
  let errorFile: Filed["errorFile"];
  if (document.status === "failed") {
    const bytes = Buffer.from(`${document.error!.code}: ${document.error!.message}\n`);
    const wanted = `${folder}/${fitted(posix.basename(path), ".error.txt")}`;
    errorFile = { ...(await freePlace(journal, { path: wanted })), sha256: hashBytes(bytes) };
    plan.put.push({ ...errorFile, content: { bytes } });
  }
  const filed = { ...document, path, errorFile };
  plan.set.push(filed);
  return filed;
}

/** Plans to file the parts of a batch, each as a document of its own. The batch now lies at `from`. */
export async function shelveParts(
  journal: Journal,
  plan: Plan,
  batch: Filed,
  parts: Part[],
  from: string,
) {
  const { run, inbox, name, moved } = batch;
  const time = new Date().toISOString();
  for (const { pages, cutConfidence, doubtful, bytes, result } of parts) {
    const document = {
      id: partId(batch, pages),
      sha256: hashBytes(bytes),
      ...verdictOf(pages.length, result, doubtful),
      part: { of: batch.id, pages, cutConfidence },
      ...{ time, run, inbox, name, moved },
    };
    const file = partName(posix.basename(batch.path), pages, batch.pageCount!);
    await shelve(journal, plan, document, file, { bytes, path: from });
  }
}

export const partId = ({ id }: Filed, pages: number[]) => `${id}:${pages[0]}-${pages.at(-1)}`;

/** Plans to remove a document's files. Only a part, which can be cut again, may go without a `copy`. */
export async function unshelve(journal: Journal, plan: Plan, document: Filed, copy?: Place) {
  const { path, sha256, errorFile } = document;
  // Found out only afterwards, a folder that lets nothing go would leave the document in two places.
  await access(dirname(locate(journal.out, { path })), constants.W_OK).catch(ifMissing);
  plan.take.push({ path, sha256, copy }, ...(errorFile ? [errorFile] : []));
}

/** Plans to change a filed document's record, and to move it if it then belongs elsewhere. */
export async function reshelve(journal: Journal, plan: Plan, before: Filed, after: Unshelved) {
  const { path, errorFile } = before;
  if (folderFor(after) === folderFor(before)) {
    plan.set.push({ ...after, path, errorFile });
    return;
  }
  const content = { path: locate(journal.out, { path }) };
  const filed = await shelve(journal, plan, after, posix.basename(path), content);
  await unshelve(journal, plan, before, { path: filed.path });
}

/** Whether a document is still where it was filed, unchanged. */
export async function isInPlace(journal: Journal, { path, sha256 }: Filed): Promise<boolean> {
  return (await hashOf(locate(journal.out, { path }))) === sha256;
}

/** The document of this id, which must still be in its place. */
export async function documentOf(journal: Journal, id: string): Promise<Filed> {
  const document = journal.documents.get(id);
  if (!document) {
    const remedy = "reload the list of documents";
    throw new PagesortError("NOT_FOUND", `${journal.out} has no document ${id}`, { remedy });
  }
  if (!(await isInPlace(journal, document))) {
    const problem = `${join(journal.out, document.path)} has been moved or changed`;
    throw new PagesortError("CONFLICT", problem, { remedy: "put it back, or file it by hand" });
  }
  return document;
}

export const partsOf = (journal: Journal, { id, status }: Filed): Filed[] =>
  status === "split" ? [...journal.documents.values()].filter(({ part }) => part?.of === id) : [];
