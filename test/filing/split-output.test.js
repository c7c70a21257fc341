// What `split` prints, through the real command.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pagesort, scratch } from "../support/command.js";
import { page, textPdf } from "../support/pages.js";

test("doubtful cuts are named, and a line break in a name starts no line", async () => {
  const cwd = scratch();
  const name = "a\n  page 9.pdf";
  const pages = [page("letter", 50), page("blank"), page("invoice", 51), page("blank")];
  writeFileSync(join(cwd, name), textPdf(pages));
  const split = (...args) =>
    pagesort(["split", name, "--separator", "blank", "-j", "1", ...args], { cwd });

  expect((await split("-o", "parts")).stdout.split("\n")).toEqual([
    "a\\n  page 9.pdf",
    "  pages 1-2      cut 100%?  parts/a\\n  page 9.p001-002.pdf",
    "  pages 3-4      cut  60%?  parts/a\\n  page 9.p003-004.pdf",
    "  doubtful: cut before page 3, which starts a document with a chance of 60%",
    "",
  ]);
  expect((await split("--json")).json).toMatchObject([
    { file: name, doubts: [3], documents: [{ doubtful: true }, { doubtful: true }] },
  ]);
});
