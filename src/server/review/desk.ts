import { mkdir, readdir, realpath } from "node:fs/promises";
import { join, posix } from "node:path";
import { asError, type ErrorReport, PagesortError } from "../../errors.js";
import { findInbox } from "../../filing/inbox.js";
import { type Journal, openJournal } from "../../filing/journal.js";
import type { Filer, JudgeOptions } from "../../filing/judge.js";
import { below } from "../../filing/names.js";
import type { Outcome } from "../../filing/outcome.js";
import type { Filed } from "../../filing/records.js";
import { checkBuiltIn, quietTime, type SortOptions } from "../../filing/sort.js";
import { type Choices, settingsFor } from "../../model/learn.js";
import type { Settings } from "../../model/settings.js";
import { loadModel } from "../../model/stored.js";
import { alikeGroups } from "./groups.js";
import { openShelf, type Shelf } from "./shelf.js";

export interface ReviewOptions {
  out: string;
  examples: string;
  /** Without one, the page shows what others sort into `out`. */
  inbox?: string;
  sorting: SortOptions;
  /** To start with no model, and how to train the first one. */
  heap?: Choices;
  onSorted(outcome: Outcome): void;
}

/** The folders and the model that the review page works on. */
export interface Desk {
  engine: Filer;
  inbox?: string;
  journal: Journal;
  shelf: Shelf;
  examples: string;
  /** How documents are judged, when they arrive and when they are sorted again. */
  defaults: JudgeOptions;
  /** The model's own, or those for the first one. */
  settings(): Settings;
  groups: ReturnType<typeof alikeGroups>;
  /** Why the inbox is not being sorted. */
  trouble: ErrorReport | null;
}

/** Opens the folders, and sets `engine.stored` to the model that they were last sorted with. */
export async function openDesk(
  engine: Filer,
  options: ReviewOptions,
  defaults: JudgeOptions,
): Promise<Desk> {
  const { out, heap } = options;
  const first = settingsFor(heap ?? {});
  quietTime(options.sorting);
  const inbox = options.inbox && (await findInbox(options.inbox, out));
  const journal = await openJournal(out);
  const examples = await mkdir(options.examples, { recursive: true })
    .then(() => realpath(options.examples))
    .catch((error) =>
      Promise.reject(asError(error, "WRITE_FAILED", `${options.examples} cannot be written`)),
    );
  // Or what nobody has confirmed would be learned from, or examples sorted away.
  for (const other of [journal.out, inbox || []].flat()) {
    if (below(other, examples) === null && below(examples, other) === null) continue;
    throw new PagesortError("BAD_OPTION", `the examples folder ${examples} overlaps ${other}`, {
      remedy: "keep it apart from the inbox and the output folder",
    });
  }
  const shelf = await openShelf(journal.out, engine.stored, async () => {
    if (heap) return undefined;
    const builtIn = await loadModel();
    if (inbox) checkBuiltIn(journal, builtIn);
    return builtIn;
  });
  engine.stored = shelf.stored;
  const settings = () => engine.stored?.model.settings ?? first;
  return {
    engine,
    inbox,
    journal,
    shelf,
    examples,
    defaults: { ...defaults, split: options.sorting.split },
    settings,
    groups: alikeGroups(),
    trouble: null,
  };
}

/** The documents of one state, less those that a person has moved away by hand. */
export async function present({ journal }: Desk, status: Filed["status"]): Promise<Filed[]> {
  await journal.refresh();
  const documents = [...journal.documents.values()].filter(
    (document) => document.status === status,
  );
  const paths = new Set<string>();
  for (const folder of new Set(documents.map(({ path }) => posix.dirname(path)))) {
    for (const name of await readdir(join(journal.out, folder)).catch(() => []))
      paths.add(`${folder}/${name}`);
  }
  return documents.filter(({ path }) => paths.has(path));
}

/** What a worker needs to read a filed document. */
export function readingOf({ journal, defaults, settings }: Desk, { path }: Filed) {
  const source = { name: posix.basename(path), path: join(journal.out, path) };
  return { source, password: defaults.password, settings: settings() };
}
