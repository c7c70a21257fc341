// An inbox and an output folder, and an engine that decides at once, for tests of how files move.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PagesortError } from "../../dist/errors.js";
import { findInbox } from "../../dist/filing/inbox.js";
import { openJournal } from "../../dist/filing/journal.js";
import { sortInbox } from "../../dist/filing/sort.js";
import { undo } from "../../dist/filing/undo.js";
import { scratch } from "../support/command.js";

/**
 * Labels `invoice:anything` as an invoice, doubts `?:anything`, and calls a file without a colon cut
 * short. `onRead` runs after a file has been read, and before its result is given.
 */
export function byPrefix(onRead = () => {}) {
  const run = async (_, { source }) => {
    const bytes = readFileSync(source.path);
    await onRead(source.path);
    const [label, rest] = bytes.toString().split(":");
    if (rest === undefined) throw new PagesortError("TRUNCATED", `${source.name} is cut short`);
    const sha256 = createHash("sha256").update(bytes).digest("hex");
    return { file: source.name, label: label === "?" ? null : label, sha256, pageCount: 1 };
  };
  return { stored: {}, executor: { width: 1, run } };
}

export async function all(outcomes) {
  const list = [];
  for await (const outcome of outcomes) list.push(outcome);
  return list;
}

export function write(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Every file below a folder, hidden ones too, but for the journal. */
export function contents(folder, encoding = "utf8") {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }).sort() : [];
  return Object.fromEntries(
    names
      .filter((name) => !name.includes(".pagesort/") && statSync(join(folder, name)).isFile())
      .map((name) => [name, readFileSync(join(folder, name), encoding)]),
  );
}

export function office(files = {}, { root = scratch(), out = join(root, "out") } = {}) {
  const inbox = join(root, "in");
  write(inbox, files);
  return {
    root,
    inbox,
    out,
    journal: join(out, ".pagesort", "journal.jsonl"),
    sort: async (options = {}, engine = byPrefix()) =>
      all(
        sortInbox(await openJournal(out, options), await findInbox(inbox, out), engine, {
          wait: 0,
          ...options,
        }),
      ),
    undo: async (options = {}) => all(undo(await openJournal(out, options), options)),
  };
}

export const statuses = (outcomes) => outcomes.map(({ status }) => status);
