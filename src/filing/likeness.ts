// Whether two pages of a batch are more alike than its pages usually are. The measure is relative, so
// what all pages share, such as a scanner's streak or a firm's address, counts for nothing.
import { GLANCE, type Grey, type Word } from "../pages/page.js";
import { mean, quantile } from "../stats/metrics.js";
import { normalise } from "../stats/vectors.js";

/** What pages are compared by. */
export interface Traits {
  /** How dark each patch of the margins is: punch holes, staple marks, a copier's shadow, stamps. */
  margins: Uint8Array;
  /** Hashes of its runs of six letters or digits, in order of size. They outlast misread words. */
  grams: Uint32Array;
}

/** In pixels of a glance. Patches overlap by half, since no two sheets lie quite alike. */
const [MARGIN, STEP] = [20, 4];
const GRAM = 6;
/** So many characters are kept from each end of a page. */
const ENDS = 1000;
const HASHES = 2 ** 20;
/** How many pages on each side show what is usual for a page. */
export const REACH = 20;

const steps = (length: number) => Array.from({ length: length / STEP }, (_, i) => i * STEP);
const inMargin = (at: number, length: number) => at < MARGIN || at >= length - MARGIN;
const span = (at: number, length: number) =>
  [Math.max(0, at - STEP / 2), Math.min(length, at + 1.5 * STEP)] as const;
const PATCHES = steps(GLANCE.height).flatMap((y) =>
  steps(GLANCE.width)
    .filter((x) => inMargin(x, GLANCE.width) || inMargin(y, GLANCE.height))
    .map((x) => [span(x, GLANCE.width), span(y, GLANCE.height)] as const),
);

export function traitsOf(glance: Grey | null, words: Word[]): Traits {
  const margins = Uint8Array.from(PATCHES, ([[left, right], [top, bottom]]) => {
    let ink = 0;
    for (let y = top; glance && y < bottom; y++) {
      for (let x = left; x < right; x++) ink += 255 - glance.data[y * glance.width + x]!;
    }
    // The root lets a faint mark count beside a black edge.
    return Math.sqrt(255 * ink) / (2 * STEP);
  });
  const all = words.map(({ text }) => text).join("");
  const letters = all
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\d]/gu, "");
  const kept = letters.length > 2 * ENDS ? letters.slice(0, ENDS) + letters.slice(-ENDS) : letters;
  const grams = new Set<number>();
  for (let end = GRAM; end <= kept.length; end++) {
    let hash = 0;
    for (let i = end - GRAM; i < end; i++) hash = Math.imul(hash ^ kept.charCodeAt(i), 0x9e3779b1);
    grams.add(Math.floor((hash >>> 0) / (2 ** 32 / HASHES)));
  }
  return { margins, grams: Uint32Array.from(grams).sort() };
}

/** The share of their text that two pages have in common, each run weighed as `weight` says. */
export function sharedText({ grams: a }: Traits, { grams: b }: Traits, weight = (_: number) => 1) {
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) shared += weight(a[i]!);
    if (a[i]! <= b[j]!) i++;
    else j++;
  }
  return shared / (20 + Math.sqrt(a.length * b.length));
}

/** Of two pages within `REACH`, by their places in the batch. */
type Likeness = (earlier: number, later: number) => number;

/** By how many standard deviations two pages are more alike than either is to the pages around it. */
export function likenessIn(pages: Traits[]): { margins: Likeness; text: Likeness } {
  return {
    margins: standingOut(marginsIn(pages), pages.length, 0.15),
    text: standingOut(textIn(pages), pages.length, 0.04),
  };
}

/** The correlation of the ways in which two pages' margins depart from the batch's. */
function marginsIn(pages: Traits[]): Likeness {
  const departures = pages.map(() => new Float32Array(PATCHES.length));
  for (const patch of PATCHES.keys()) {
    const inks = pages.map(({ margins }) => margins[patch]!);
    const centre = mean(inks);
    const spread = Math.sqrt(mean(inks.map((ink) => (ink - centre) ** 2)));
    // The floor keeps the grain of bare paper small.
    for (const [i, ink] of inks.entries()) departures[i]![patch] = (ink - centre) / (spread + 13);
  }
  departures.forEach(normalise);
  return (earlier, later) => {
    const [a, b] = [departures[earlier]!, departures[later]!];
    let product = 0;
    for (let i = 0; i < a.length; i++) product += a[i]! * b[i]!;
    return product;
  };
}

/** Shared text, by the square of its inverse document frequency (Spärck Jones, 1972). */
function textIn(pages: Traits[]): Likeness {
  const counts = new Uint32Array(HASHES);
  for (const { grams } of pages) for (const gram of grams) counts[gram]!++;
  const rarity = (gram: number) => (1 - Math.log(counts[gram]!) / Math.log(pages.length + 1)) ** 2;
  return (earlier, later) => Math.sqrt(sharedText(pages[earlier]!, pages[later]!, rarity));
}

/**
 * Symmetric score normalisation, as in speaker verification. A page's own neighbours are left out of
 * what is usual for it. The spread is at least `least`, or among pages that share nothing one chance
 * match would stand out.
 */
function standingOut(likeness: Likeness, count: number, least: number): Likeness {
  const ahead = Array.from({ length: count }, (_, at) =>
    Array.from({ length: Math.min(REACH, count - 1 - at) }, (_, i) => likeness(at, at + 1 + i)),
  );
  const between: Likeness = (earlier, later) => ahead[earlier]![later - earlier - 1]!;
  const usual = ahead.map((following, at) => {
    const others = following.slice(1);
    for (let i = Math.max(0, at - REACH); i < at - 1; i++) others.push(between(i, at));
    const centre = others.length > 0 ? quantile(others, 0.5) : 0;
    const spread = Math.sqrt(mean(others.map((value) => (value - centre) ** 2)));
    return (value: number) => (value - centre) / Math.max(spread, least);
  });
  return (earlier, later) => {
    const value = between(earlier, later);
    return (usual[earlier]!(value) + usual[later]!(value)) / 2;
  };
}
