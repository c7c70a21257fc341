import { type Ink, linesOf } from "../ink/ink.js";
import { findRows, type Row } from "../ink/rows.js";
import { type Turn, turnImage } from "../ink/turn.js";
import { confidenceOf, type Guess, type Recogniser, sample } from "./recogniser.js";

/** The fewest letters, in words that are read with confidence, for which a page is turned. */
const ENOUGH = 10;
/** More letters than a fax header or a stamp has. */
const FULL_PAGE = 100;
/** How much is read at first, and then each way up, in ascents. */
const GLANCE = 35;
const SAMPLE = 70;

const total = (rows: Row[], key: "letters" | "footing") =>
  rows.reduce((sum, row) => sum + (row.legibility > 0 ? row[key] : 0), 0);

/** Digits are left out: they read almost as well upside down, and are often stamped sideways. */
function sureLetters(words: Guess[]): number {
  const sure = words.filter(({ text, confidence }) => confidence >= 0.9 && /\p{L}{3}/u.test(text));
  return sure.reduce((sum, { text }) => sum + text.match(/\p{L}/gu)!.length, 0);
}

/**
 * The turn that makes a page upright, or 0 unless that is sure. Most pages are settled by their
 * ink alone, since more letters rise above the line than hang below it (Caprari, 2000). For the
 * rest, a few rows are read each way up.
 */
export async function findTurn(ink: Ink, readers: () => Promise<Recogniser[]>): Promise<Turn> {
  const upright = ink.rows();
  const across = total(upright, "letters");
  if (total(upright, "footing") > 2.5 * Math.sqrt(across + 1)) return 0;

  const rowsOf = (turn: Turn) => findRows(linesOf(ink, turn));
  const read = async (turn: Turn, rows: Row[], length = SAMPLE) => {
    const likely = rows.filter((row) => row.legibility > -2);
    let best = { turn, letters: 0, confidence: 0 };
    if (likely.reduce((sum, row) => sum + row.letters, 0) < 0.6 * ENOUGH) return best;
    const image = turnImage(ink.image, turn);
    for (const reader of await readers()) {
      const words = await sample(reader, image, likely, length);
      const letters = sureLetters(words);
      if (letters > best.letters) best = { turn, letters, confidence: confidenceOf(words) };
    }
    return best;
  };

  if (across >= FULL_PAGE) {
    const glance = await read(0, upright, GLANCE);
    if (glance.letters >= ENOUGH && glance.confidence >= 0.88) return 0;
  }
  const sideways = rowsOf(1);
  const down = total(sideways, "letters");
  const others = [];
  if (down < 3 * across + FULL_PAGE) others.push(await read(2, rowsOf(2)));
  if (across < 3 * down + FULL_PAGE) others.push(await read(1, sideways), await read(3, rowsOf(3)));
  const [best, next] = others.sort((a, b) => b.letters - a.letters);
  if (!best || best.letters < Math.max(ENOUGH, 1.5 * (next?.letters ?? 0))) return 0;
  const asItIs = await read(0, upright);
  const sure =
    best.letters >= ENOUGH + 1.5 * asItIs.letters &&
    best.confidence >= Math.max(0.78, asItIs.confidence + 0.05);
  return sure ? best.turn : 0;
}
