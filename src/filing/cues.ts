// What speaks for and against a page's starting a document, given the pages around it.
import { distance } from "fastest-levenshtein";
import { sum } from "../stats/metrics.js";
import { likenessIn, REACH, sharedText, type Traits } from "./likeness.js";
import type { Wording } from "./wording.js";

/** What is kept of a page that has content. */
export interface Look extends Wording, Traits {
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
/** A page is tied to the one before by any pair of pages across the gap: so many back, so many on. */
const BRIDGES = [
  [1, 0],
  [2, 0],
  [3, 0],
  [1, 1],
  [2, 1],
] as const;

const ramp = (value: number, from: number, to: number) =>
  Math.min(1, Math.max(0, (value - from) / (to - from)));
const around = <T>(items: T[], at: number, reach: number) =>
  items.slice(Math.max(0, at - reach), at + reach + 1);
const pairsAcross = (at: number, count: number) =>
  BRIDGES.map(([back, on]) => [at - back, at + on] as const).filter(
    ([a, b]) => a >= 0 && b < count,
  );

/** The share of their long words that two pages have in common, each weighed as `weight` says. */
function overlap(a: Look, b: Look, weight: (term: string, samePlace: boolean) => number): number {
  let shared = 0;
  for (const [term, [left, top]] of b.terms) {
    const other = a.terms.get(term);
    if (other) shared += weight(term, Math.hypot(other[0] - left, (other[1] - top) / 2) < 0.05);
  }
  return shared / (5 + Math.sqrt(a.terms.size * b.terms.size));
}

/** How far two pages have the same words in the same places, from 0 to 1. */
function oneForm(a: Look, b: Look): number {
  const inPlace = overlap(a, b, (_, samePlace) => Number(samePlace));
  return ramp(inPlace, 0.1, 0.3);
}

/** Where the document starts that the page before `at` belongs to. */
const startBefore = (at: number, starts: number[]) =>
  starts.findLastIndex((chance, i) => i < at && chance >= 0.5);

/**
 * How far a page repeats one of the document before it, from 0 to 1, as the copy of a letter to sign
 * does. If the batch has more of its form, it is rather one of a stack.
 */
export function repeats(looks: Look[], at: number, starts: number[]): number {
  const [page, start] = [looks[at]!, Math.max(startBefore(at, starts), at - MEMORY)];
  const same = Math.max(...looks.slice(start, at).map((own) => sharedText(own, page)));
  const others = [
    ...looks.slice(Math.max(0, at - MEMORY), start),
    ...looks.slice(at + 1, at + REACH),
  ];
  const copy = ramp(same, 0.7, 0.8);
  return copy && copy * (1 - Math.max(0, ...others.map((other) => oneForm(other, page))));
}

/** For each page, from 0 to 1: whether stamped numbers run on to it, and whether they break off. */
function serialsOf(looks: Look[]) {
  const numbers = looks.map(({ serials, stamps }) => [...serials, ...stamps]);
  const any = (a: number, b: number, test: (earlier: string, later: string) => boolean) =>
    numbers[a]!.some((earlier) => numbers[b]!.some((later) => test(earlier, later)));
  const runOn = (a: number, b: number) =>
    any(a, b, (earlier, later) => {
      const expected = String(Number(earlier) + b - a).padStart(earlier.length, "0");
      // A digit may be misread, or two of a long number.
      return earlier !== later && distance(expected, later) <= (later.length > 7 ? 2 : 1);
    });
  const related = (a: number, b: number) => any(a, b, (x, y) => distance(x, y) <= 3);
  const runs = numbers.map((own, at) =>
    own.length && numbers[at - 1]?.length ? [Number(runOn(at - 1, at))] : [],
  );
  return (at: number) => {
    const pairs = pairsAcross(at, looks.length);
    // Numbers that run on through a whole batch say nothing of where its documents end.
    const near = around(runs, at, MEMORY).flat();
    const telling = 1 - ramp(sum(near) / (near.length + 1), 0.7, 0.9);
    return {
      runsOn: pairs.some((pair) => runOn(...pair)) ? telling : 0,
      breaksOff: Number(runs[at]!.length > 0 && !pairs.some((pair) => related(...pair))),
    };
  };
}

/** For each page, how its margins and its text set it apart from the pages before. Below 0 they tie it. */
function tiesOf(looks: Look[]) {
  const { margins, text } = likenessIn(looks);
  const matches = looks.map((_, at) => (at > 0 ? margins(at - 1, at) : 0));
  return (at: number) => {
    const near = around(matches, at, REACH);
    // "More alike than usual" means little in a short batch.
    const others = Math.max(0, near.length - 3);
    const trust = others / (others + 4);
    // Where no neighbours' margins match, as on clean paper, a mismatch says nothing.
    const matching = sum(near.map((match) => ramp(match, 1, 3))) / (near.length + 1);
    const telling = ramp(matching, 0.03, 0.25);
    // Nor does a lack of shared text where there is hardly any text.
    const length = Math.min(looks[at - 1]!.grams.length, looks[at]!.grams.length);
    const echoes = pairsAcross(at, looks.length)
      .filter(([, b]) => b === at)
      .map(([a]) => text(a, at) - 0.7 * (at - 1 - a));
    return {
      margins: trust * telling * (0.5 - ramp(matches[at]!, 0, 2.5)),
      text: trust * ((0.35 * length) / (length + 100) - ramp(Math.max(...echoes), 0, 3.5)),
    };
  };
}

/**
 * The cues of a batch. Each is positive where it speaks for a new document at `looks[at]`, and negative
 * where it speaks against one. `starts` has, for each earlier page, the chance that it starts one.
 */
export function cuesOf(looks: Look[]) {
  const [serialsAt, tiesAt] = [serialsOf(looks), tiesOf(looks)];
  return (at: number, starts: number[]) => {
    const [before, page] = [looks[at - 1]!, looks[at]!];
    const [serials, ties] = [serialsAt(at), tiesAt(at)];
    const number = page.numbered?.page ?? 0;
    const pagesLeft = (before.numbered?.of ?? Number.NaN) - (before.numbered?.page ?? 0);
    const opens = page.openings > 1 ? 1 : 0.75 * page.openings;

    // The same form as an earlier first page is another document of that kind, however alike they are.
    // The same form as an earlier continuation is a continuation.
    let [sameForm, sameSequel] = [0, 0];
    for (let earlier = Math.max(0, at - MEMORY); earlier < at; earlier++) {
      const lean = oneForm(looks[earlier]!, page) * (2 * starts[earlier]! - 1);
      [sameForm, sameSequel] = [Math.max(sameForm, lean), Math.max(sameSequel, -lean)];
    }
    const unlessForm = (cue: number) => (cue < 0 ? cue * (1 - sameForm) : cue);
    // Two receipts share words too, so a word counts only as far as the pages around them lack it.
    const others = around(looks, at, CONTEXT).filter((look) => look !== before && look !== page);
    const rarity = (term: string) => 1 / (1 + others.filter(({ terms }) => terms.has(term)).length);

    return {
      firstness: page.firstness,
      rise: page.firstness - looks[startBefore(at, starts)]!.firstness,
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
      nextSerial: -serials.runsOn * (1 - sameForm / 2),
      otherSerial: serials.breaksOff,
      sharedWords: unlessForm((opens / 2 - 1) * ramp(overlap(before, page, rarity), 0, 0.12)),
      otherText: unlessForm(ties.text),
      otherMargins: unlessForm(ties.margins),
    };
  };
}
