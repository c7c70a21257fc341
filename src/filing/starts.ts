// Where documents start in a batch: for each page, the chance that it is a first one.
import { cuesOf, type Look, repeats } from "./cues.js";

/** A logistic regression: a weight for each cue, and `bias`. */
export type Weights = Record<string, number>;

/** The pages of one document. */
export interface Range {
  pages: number[];
  /** The chance that a document starts on its first page. */
  cutConfidence: number;
  /** Whether it is unsure where it starts or ends, or that it is one document. */
  doubtful: boolean;
}

/** A cut, or its absence, is doubted when it is less likely than this. */
export const SURE = 0.9;
/** A repeated page may be a copy in its document, or the next of its kind. It stays, but in doubt. */
const REPEATED = 0.4;
/** The log-odds that another of the user's classes adds. No data set could teach it: it is a choice. */
const OTHER_CLASS = 2;

/**
 * Goes through the pages in order, each judged in the light of those before it. A blank page, given as
 * null, stays with the document before it. With `sides` 2, only the front of a sheet starts a document.
 */
export function startsByContent(pages: (Look | null)[], weights: Weights, sides?: 1 | 2): number[] {
  const looks = pages.filter((look) => look !== null);
  const cuesAt = cuesOf(looks);
  const chances: number[] = [];
  let label: string | null = null;
  return pages.map((look, index) => {
    const at = chances.length;
    if (!look) return Number(index === 0);
    let chance = 1;
    if (at > 0) {
      const cues = Object.entries(cuesAt(at, chances));
      const otherClass = label && look.label && ![label, looks[at - 1]!.label].includes(look.label);
      const prior = weights.bias! + (otherClass ? OTHER_CLASS : 0);
      const odds = cues.reduce((sum, [name, value]) => sum + weights[name]! * value, prior);
      chance = sides === 2 && index % 2 === 1 ? 0 : 1 / (1 + Math.exp(-odds));
      if (chance > REPEATED) chance -= repeats(looks, at, chances) * (chance - REPEATED);
    }
    label = chance >= 0.5 ? look.label : (label ?? look.label);
    chances.push(chance);
    return at === 0 ? Number(index === 0) : chance;
  });
}

/**
 * A document starts on the first page with content after a blank sheet. Scanned on both sides, such a
 * sheet is two blank pages and one alone is a back. Without `sides`, that is told from the blank pages.
 */
export function startsBySeparator(blank: boolean[], sides?: 1 | 2): number[] {
  const fronts = [...blank.keys()].filter((index) => index % 2 === 0 && blank[index]);
  const sheets = fronts.filter((index) => blank[index + 1]);
  const even = blank.length % 2 === 0;
  const duplex = sides ? sides === 2 : even && 2 * sheets.length > fronts.length;
  // Only backs are blank, the last one too: this may as well be one document, scanned on both sides.
  const chance = !sides && even && fronts.length === 0 && blank.at(-1) ? 0.6 : 1;
  const separators = new Set(duplex ? sheets : [...blank.keys()].filter((index) => blank[index]));
  let [begun, separated] = [false, false];
  return blank.map((isBlank, index) => {
    separated ||= begun && separators.has(index);
    const cut = separated && !isBlank;
    if (!isBlank) [begun, separated] = [true, false];
    return index === 0 ? 1 : cut ? chance : 0;
  });
}

const inDoubt = (chance: number, sure: number) => Math.max(chance, 1 - chance) < sure;

/** The pages, counted from 1, of which it is unsure whether they start a document. */
export const doubtsIn = (starts: number[]): number[] =>
  starts.flatMap((chance, index) => (inDoubt(chance, SURE) ? [index + 1] : []));

/** Every page is in exactly one range, and no range is empty. */
export function rangesOf(starts: number[], sure = SURE): Range[] {
  const ranges: Range[] = [];
  starts.forEach((chance, index) => {
    const doubtful = inDoubt(chance, sure);
    if (doubtful && index > 0) ranges.at(-1)!.doubtful = true;
    if (chance >= 0.5 || index === 0) ranges.push({ pages: [], cutConfidence: chance, doubtful });
    ranges.at(-1)!.pages.push(index + 1);
  });
  return ranges;
}
