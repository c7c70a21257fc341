// What speaks for and against a page's starting a document, given the pages around it.
import { distance } from "fastest-levenshtein";
import type { Wording } from "./wording.js";

/** What is kept of a page that has content. */
export interface Look extends Wording {
  /** How much it looks like a first page, from about -1 to 1. */
  firstness: number;
  /** The long numbers that run down its margin. */
  stamps: string[];
  /** Its class, if the user's model is sure of one. */
  label: string | null;
}

/** How many pages on each side show which words are common in this batch. */
const CONTEXT = 12;
/** How many earlier pages a page is compared with. */
const MEMORY = 40;

/** The share of their long words that two pages have in common, each weighed as `weight` says. */
function overlap(a: Look, b: Look, weight: (term: string, samePlace: boolean) => number): number {
  let shared = 0;
  for (const [term, [left, top]] of b.terms) {
    const other = a.terms.get(term);
    if (other) shared += weight(term, Math.hypot(other[0] - left, (other[1] - top) / 2) < 0.05);
  }
  return shared / (5 + Math.sqrt(a.terms.size * b.terms.size));
}

/** Whether two pages' stamped numbers are neighbours, but for a misread digit. Null if one has none. */
function runsOn(before: Look, page: Look): boolean | null {
  const [earlier, later] = [before, page].map(({ serials, stamps }) => [...serials, ...stamps]);
  if (earlier!.length === 0 || later!.length === 0) return null;
  const follows = (a: string, b: string) =>
    [1, 2, 99].includes((100 + Number(b.slice(-2)) - Number(a.slice(-2))) % 100) &&
    distance(a.slice(0, -2), b.slice(0, -2)) <= 1;
  return earlier!.some((a) => later!.some((b) => follows(a, b)));
}

const ramp = (value: number, from: number, to: number) =>
  Math.min(1, Math.max(0, (value - from) / (to - from)));

/**
 * Each cue is positive where it speaks for a new document at `looks[at]`, and negative where it speaks
 * against one. `starts` has, for each earlier page, the chance that it starts one.
 */
export function cuesAt(looks: Look[], at: number, starts: number[]) {
  const [before, page] = [looks[at - 1]!, looks[at]!];
  const number = page.numbered?.page ?? 0;
  const pagesLeft = (before.numbered?.of ?? Number.NaN) - (before.numbered?.page ?? 0);
  const opens = Math.min(page.openings, 2) / 2;

  // The same form as an earlier first page is another document of that kind, however alike they are.
  // The same form as an earlier continuation is a continuation.
  let [sameForm, sameSequel] = [0, 0];
  for (let earlier = Math.max(0, at - MEMORY); earlier < at; earlier++) {
    const likeness = ramp(
      overlap(looks[earlier]!, page, (_, same) => Number(same)),
      0.1,
      0.3,
    );
    sameForm = Math.max(sameForm, likeness * (2 * starts[earlier]! - 1));
    sameSequel = Math.max(sameSequel, likeness * (1 - 2 * starts[earlier]!));
  }
  const first = looks[starts.findLastIndex((chance, i) => i < at && chance >= 0.5)]!;
  // Two receipts share words too, so a word counts only as far as the pages around them lack it.
  const around = [
    ...looks.slice(Math.max(0, at - 1 - CONTEXT), at - 1),
    ...looks.slice(at + 1, at + 1 + CONTEXT),
  ];
  const rarity = (term: string) => 1 / (1 + around.filter(({ terms }) => terms.has(term)).length);
  // Numbers that run on through a whole batch say nothing of where its documents end.
  const near = looks.slice(Math.max(0, at - MEMORY), at + MEMORY);
  const others = near.slice(1).flatMap((next, i) => runsOn(near[i]!, next) ?? []);
  const telling = 1 - ramp(others.filter(Boolean).length / (others.length + 1), 0.7, 0.9);
  const kinship = (1 - sameForm) * (1 - opens / 2);

  return {
    firstness: page.firstness,
    rise: page.firstness - first.firstness,
    opens,
    sameSequel: -sameSequel,
    pageOne: Number(number === 1),
    sameForm: number > 1 ? 0 : sameForm,
    closed: Number(before.closes),
    lastPage: Number(pagesLeft === 0),
    laterPage: -Number(number > 1),
    nextNumber: -Number(number === (before.numbered?.page ?? 1) + 1),
    moreToCome: -Number(pagesLeft > 0 || before.continued),
    midSentence: -Number(page.startsMidSentence),
    enclosure: -Number(before.encloses && !opens),
    // Where no page has words that can be read, their lack says nothing.
    sparse: -Number(page.sparse && !before.sparse),
    afterCover: -Number(before.sparse && !page.sparse) * starts[at - 1]!,
    nextSerial: runsOn(before, page) ? -telling * (1 - sameForm / 2) : 0,
    sharedWords: -kinship * ramp(overlap(before, page, rarity), 0, 0.12),
    sharedHead:
      -kinship *
      ramp(
        overlap(before, page, (term, same) => (same ? rarity(term) : 0)),
        0,
        0.05,
      ),
  };
}
