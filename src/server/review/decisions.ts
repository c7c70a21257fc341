// What a person decides of a document: its label, and where it starts and ends.
import { join } from "node:path";
import { asError, PagesortError } from "../../errors.js";
import type { Filed } from "../../filing/records.js";
import { recut } from "../../filing/recut.js";
import { refile } from "../../filing/refile.js";
import { partsOf } from "../../filing/shelve.js";
import type { Desk } from "./desk.js";
import { classesOf, classNamed, setExample } from "./examples.js";
import type { Batch, Labelled, Labelling } from "./schemas.js";

export function find({ journal }: Desk, id: string): Filed {
  const document = journal.documents.get(id);
  if (document) return document;
  throw new PagesortError("NOT_FOUND", "there is no such document", { remedy: "reload the page" });
}

const labellingOf = ({ id, label, confirmed }: Filed): Labelling => ({ id, label, confirmed });

/** Makes the examples agree with a record: a document is one only while a person's label stands. */
function teach(
  { journal, examples }: Desk,
  document: Filed,
  label = document.confirmed ? document.label : null,
) {
  return setExample(examples, document, label, join(journal.out, document.path));
}

/** Labels each document, wholly or not at all. One that fails does not hold up the others. */
export async function label(desk: Desk, labellings: Labelling[]): Promise<Labelled> {
  const { journal, examples, engine } = desk;
  const classes = await classesOf(examples, engine.stored?.model.classes ?? []);
  const answer: Labelled = { undo: [], errors: [] };
  for (const { id, label, confirmed } of labellings) {
    try {
      const before = find(desk, id);
      const name = label !== null && confirmed ? classNamed(label, classes) : label;
      const after = await refile(journal, id, name, { confirmed });
      await teach(desk, after).catch(async (error) => {
        await teach(desk, await refile(journal, id, before.label, before)).catch(() => {});
        throw error;
      });
      answer.undo.unshift(labellingOf(before));
    } catch (error) {
      answer.errors.push(asError(error, "INTERNAL", "the label was not saved").toJSON());
    }
  }
  return answer;
}

/** The whole file that a document came from, and the documents that it now stands as. */
function wholeOf(desk: Desk, id: string) {
  const whole = find(desk, find(desk, id).part?.of ?? id);
  return { whole, parts: whole.status === "split" ? partsOf(desk.journal, whole) : [whole] };
}

export function cutsOf(desk: Desk, id: string): Batch {
  const { whole, parts } = wholeOf(desk, id);
  const firstPages = parts.map(({ part }) => part?.pages[0] ?? 1).sort((a, b) => a - b);
  return { id: whole.id, pageCount: whole.pageCount ?? 1, firstPages, starts: whole.starts };
}

/** Cuts a batch again. A label was confirmed for certain pages, so it goes when those change. */
export async function cut(desk: Desk, id: string, firstPages: number[]): Promise<Labelled> {
  const { parts } = wholeOf(desk, id);
  await recut(desk.journal, desk.engine, id, firstPages, desk.defaults);
  const changed = parts.filter((part) => desk.journal.documents.get(part.id) !== part);
  for (const part of changed) {
    if (part.confirmed && !desk.journal.documents.get(part.id)?.confirmed)
      await teach(desk, part, null);
  }
  return { undo: changed.map(labellingOf), errors: [] };
}
