import { fractions, type Ink, scaled, within } from "../ink/ink.js";
import { quantile } from "../ink/lines.js";
import { readingOrder } from "../ink/order.js";
import { reversedRows } from "../ink/reversed.js";
import { firstRows, lengthOf, type Row, scaleRow } from "../ink/rows.js";
import type { Grey, Size, Word } from "../page.js";
import { confidenceOf, type Recogniser, recognise, sample } from "./recogniser.js";

/** How much of a page is read, in ascents: about 1,500 characters of ordinary type. */
const BUDGET = 900;
/** Rows under this legibility are read only to fill a page up to `LEAST`. */
const ILLEGIBLE = -2.5;
/** What is made of handwriting and pictures is nonsense, but it tells them from an empty page. */
const LEAST = 200;
/** Words under this confidence are left out. */
const NOISE = 0.4;
/** With several languages, rows under this confidence are tried in the others, up to a length. */
const DOUBT = 0.96;
const SECOND_BUDGET = 250;
const SAMPLE = 90;
/** Type with an ascent under this many pixels is read from a finer image, if the file has one. */
const SMALL_TYPE = 9;
const MOST_PIXELS = 9e6;

/** The rows that say most of what kind a page is: large, short, clear, or near its head or foot. */
function tellingRows(rows: Row[], { height }: Size): Row[] {
  const rank = (row: Row) =>
    (3.3 * Math.min(row.baseline, 2.5 * (height - row.baseline))) / height +
    Math.log(Math.sqrt(lengthOf(row) + 1) / row.ascent) +
    Math.max(0, -row.legibility);
  const legible = rows.filter((row) => row.legibility > ILLEGIBLE);
  const fill = firstRows(
    rows.toSorted((a, b) => b.legibility - a.legibility),
    LEAST,
  );
  return firstRows([...new Set([...legible.sort((a, b) => rank(a) - rank(b)), ...fill])], BUDGET);
}

/** Reads in the language that suits a sample best, then tries the others where that is unsure. */
async function readRows(readers: Recogniser[], image: Grey, rows: Row[]) {
  const fit = new Map<Recogniser, number>();
  for (const reader of readers.length > 1 ? readers : []) {
    fit.set(reader, confidenceOf(await sample(reader, image, rows, SAMPLE)));
  }
  const [main, ...others] = readers.toSorted((a, b) => fit.get(b)! - fit.get(a)!);
  const guesses = await recognise(main!, image, rows);
  const confidence = (row: Row) => confidenceOf(guesses.get(row)!);
  for (const reader of others) {
    const doubts = rows.filter((row) => row.legibility > 0 && confidence(row) < DOUBT);
    doubts.sort((a, b) => confidence(a) - confidence(b));
    for (const [row, words] of await recognise(reader, image, firstRows(doubts, SECOND_BUDGET))) {
      if (confidenceOf(words) > confidence(row)) guesses.set(row, words);
    }
  }
  return guesses;
}

/** The `lines` engine: Tesseract's networks on the rows that were found in the ink. */
export async function readLines(
  page: { size: Size; pixels(size: Size): Promise<Grey> },
  ink: Ink,
  readers: Recogniser[],
): Promise<Word[]> {
  let { image } = ink;
  let rows = tellingRows([...ink.rows(), ...reversedRows(ink)], image);
  if (rows.length === 0) return [];
  const ascent = quantile(
    rows.map((row) => row.ascent),
    0.5,
  );
  const spare = page.size.width / image.width;
  if (ascent < SMALL_TYPE && spare > 1.3) {
    const size = within(scaled(image, Math.min(spare, (2 * SMALL_TYPE) / ascent)), MOST_PIXELS);
    rows = rows.map((row) => scaleRow(row, size.width / image.width, size.height / image.height));
    image = await page.pixels(size);
  }
  const guesses = await readRows(readers, image, rows);
  return readingOrder(rows)
    .map((line) =>
      line.flatMap((row) => guesses.get(row)!).filter((word) => word.confidence >= NOISE),
    )
    .filter((words) => words.length > 0)
    .flatMap((words, line) =>
      words.map((word) => ({ ...fractions(word, image), text: word.text, line })),
    );
}
