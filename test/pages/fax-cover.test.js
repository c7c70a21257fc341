import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isFaxCover } from "../../dist/pages/fax-cover.js";
import { pagesort, scratch } from "../support/command.js";
import { blankPng, page, pngPage, tiff, toPng, writeExamples } from "../support/pages.js";
import { read } from "../support/reading.js";

const isCover = async (text) =>
  isFaxCover((await read(Buffer.from(text), { name: "a.txt" })).words);
const LETTERHEAD = "Harbour Engineering\nTel. 01234 5678 Fax 01234 5679\n";

test.each([
  "FAX COVER SHEET\nTo Anna Miller",
  "FACSIMILE TRANSMITTAL\nPlease deliver at once",
  "Fax\nTo: Anna Miller From: Simon Reed\nFax: 555 0100 Pages: 3\nUrgent For review",
  `${LETTERHEAD}Number of pages (including this one): 4`,
  `${LETTERHEAD}PAGES TO FOLLOW: 2`,
  "TELEFAX\nAn: Frau Müller\nVon: Peter Köhler\nSeitenzahl: 3",
  "Telefax 0451 12345\nSeiten (inkl. Deckblatt): 2",
  "TÉLÉCOPIE\nNombre de pages y compris celle-ci : 2",
])("a cover: %j", async (text) => {
  expect(await isCover(text)).toBe(true);
});

test.each([
  LETTERHEAD + page("letter", 1).text,
  `${LETTERHEAD}INVOICE\nNumber of pages: 2\nPage 1 Total incl. VAT 120.00`,
  `${LETTERHEAD}Page 1 of 2\nDesk lamp, including one year of cover`,
  `${LETTERHEAD}Cover letter\nI wish to apply for the post of engineer.`,
  `${LETTERHEAD}VIA FACSIMILE TRANSMISSION\nDear Anna Miller,`,
  `${LETTERHEAD}MEMO\nTo: All staff\nFrom: Simon Reed\nThis confirms my fax transmission to you of last week.`,
  "Cover sheet\nAnnual report",
  `FAX COVER SHEET\n${"a long message ".repeat(100)}`,
])("no cover: %#", async (text) => {
  expect(await isCover(text)).toBe(false);
});

test("a scan that opens with a blank page and a fax cover is judged by what follows", async () => {
  const folder = scratch();
  const [examples, model] = [join(folder, "examples"), join(folder, "model")];
  await writeExamples(examples, { kinds: ["letter", "receipt"], count: 3 });
  const trained = await pagesort([
    "train",
    examples,
    "-o",
    model,
    "--streams",
    "keywords",
    "-j",
    "1",
  ]);
  expect(trained.status, trained.stderr).toBe(0);

  // The cover reads as a letter would, so that it cannot lose by being unfamiliar.
  const letter = page("letter", 1);
  const title = "BT /Helvetica-Bold 20 Tf 70 755 Td (FAX COVER SHEET) Tj ET\n";
  const cover = await toPng({ ...letter, content: title + letter.content });
  const files = {
    fax: [await blankPng(), cover, await pngPage("receipt", 9)],
    cover: [cover, await blankPng()],
    empty: [await blankPng(), await blankPng()],
  };
  for (const [name, pages] of Object.entries(files))
    writeFileSync(join(folder, name), await tiff(pages));
  const options = ["-m", model, "--json", "--threshold", "0", "-j", "1"];
  const { json } = await pagesort(["classify", ...Object.keys(files), ...options], { cwd: folder });
  expect(json).toMatchObject([
    { label: "receipt" },
    { label: "letter" },
    { label: null, reason: "blank" },
  ]);
});
