import { cpSync } from "node:fs";
import { expect, test } from "vitest";
import { openJournal } from "../../dist/filing/journal.js";
import { contents, office, statuses } from "./office.js";

test("a version 1 journal is finished, read and undone, wherever its folder now is", async () => {
  const { inbox, out, undo } = office();
  cpSync(new URL("../fixtures/sorted/v1", import.meta.url), out, { recursive: true });
  const { documents } = await openJournal(out);
  const states = [...documents.values()].map(({ path, status, label, confirmed }) => [
    path,
    [status, label, confirmed],
  ]);
  expect(Object.fromEntries(states)).toEqual({
    "_failed/junk.pdf": ["failed", null, false],
    "_originals/batch.pdf": ["split", null, false],
    "empty/blank.pdf": ["filed", "empty", true],
    "_review/batch.p003.pdf": ["review", null, false],
    "letter/batch.p001-002.pdf": ["filed", "letter", false],
    "tax%2F2026/form.pdf": ["filed", "tax/2026", true],
  });
  expect(statuses(await undo({ inbox }))).toEqual(Array(4).fill("restored"));
  expect(Object.keys(contents(inbox))).toEqual(["batch.pdf", "blank.pdf", "form.pdf", "junk.pdf"]);
  expect(contents(out)).toEqual({});
});
