import { acrossClasses } from "../head.js";
import type { Examples } from "../stream.js";
import { type Chain, DISTANCES, holds, isOn, type Link, matches, measure } from "./chain.js";
import { type Indexed, lexicon } from "./lexicon.js";
import { type Tokens, UNSPACED, unpackTokens } from "./tokens.js";

export interface Example extends Indexed {
  label: number;
  group: number;
  /** Its share of its document. */
  weight: number;
  /** Its share of its class: a class's pages sum to 1. */
  share: number;
}

/** A chain, and where it is found. */
interface Candidate extends Chain {
  own: Example[];
  /** Pages of other classes, or a sample of them. Only a chain that is to be lengthened is asked. */
  rivals(): Example[];
  /** The share of all such pages, summed over their classes. */
  leak: number;
}

/** The pages that have a word, and their shares summed. */
type Holders = Map<string, { pages: Example[]; share: number }>;

/** Two tokens of a page. */
type Pair = [Tokens, number, number];

/** Chains are learned from so many pages at most, taken evenly from the classes. */
const MAX_PAGES = 4000;
const MAX_PAGES_A_CLASS = 200;
const WORDS_A_CLASS = 160;
const MAX_RIVALS = 100;
const MAX_LENGTH = 3;
/** So many chains of each length are tried with so many further words, from so many words away. */
const BEAM = 12;
const TRIALS = 8;
const REACH = 12;
/** A chain must be this much better than a shorter one to take its place. */
const WORD_COST = 1.1;

/** On how many of a class's documents a word must be: two of a few, else three, and a tenth. */
const leastSupport = (documents: number) => Math.max(documents < 6 ? 2 : 3, documents / 10);
const mayKeep = (word: string) =>
  /^\P{N}{1,24}$/u.test(word) && (word.length > 1 || UNSPACED.test(word));
const totalShare = (pages: Example[]) => pages.reduce((sum, { share }) => sum + share, 0);
const recurs = (pages: Example[]) => pages.some(({ group }) => group !== pages[0]!.group);

/**
 * The chance that a page with the chain is of its class. One imagined rival keeps a chain that is
 * seen twice from looking perfect. Cubed, so that a rare chain that is sure beats a common one.
 */
function purity({ own, leak }: Candidate): number {
  const recall = totalShare(own);
  return (recall / (recall * (1 + 1 / own.length) + leak)) ** 3;
}

function best<T>(items: Iterable<T>, count: number, merit: (item: T) => number): T[] {
  return Array.from(items, (item) => ({ item, merit: merit(item) }))
    .sort((a, b) => b.merit - a.merit)
    .slice(0, count)
    .map(({ item }) => item);
}

function thinned<T>(items: T[], count: number): T[] {
  return items.filter((_, i) => i % Math.ceil(items.length / count) === 0);
}

/** For each class, the words without digits that recur across its documents and are most its own. */
function vocabularies(classes: (Tokens & { group: number })[][]): string[][] {
  const everywhere = new Map<string, number>();
  const supports = classes.map((pages) => {
    const documents = new Map<number, Set<string>>();
    for (const { group, texts } of pages) {
      if (!documents.has(group)) documents.set(group, new Set());
      for (const text of texts) documents.get(group)!.add(text);
    }
    const counts = new Map<string, number>();
    for (const texts of documents.values()) {
      for (const text of texts) counts.set(text, (counts.get(text) ?? 0) + 1);
    }
    const support = new Map<string, number>();
    for (const [word, count] of counts) {
      const share = count / documents.size;
      everywhere.set(word, (everywhere.get(word) ?? 0) + share);
      if (count >= leastSupport(documents.size) && mayKeep(word)) support.set(word, share);
    }
    return support;
  });
  return supports.map((support) =>
    best(support.keys(), WORDS_A_CLASS, (word) => support.get(word)! ** 2 / everywhere.get(word)!),
  );
}

/** The narrowest link of this relation that holds for all the pairs of tokens, with room to spare. */
function linkFor(relation: Link["relation"], pairs: Pair[]): Link {
  const link: Link = { relation };
  const names = {
    "same-line": DISTANCES.slice(0, 3),
    before: DISTANCES.slice(0, 2),
    above: DISTANCES.slice(2),
  };
  for (const name of names[relation]) {
    const most = Math.max(...pairs.map(([page, a, b]) => measure(page, a, b, name)));
    link[name] = name === "between" ? Math.ceil(1.5 * most) + 1 : Math.ceil(150 * most + 10) / 100;
  }
  return link;
}

const NEAR: Link[] = [
  { relation: "same-line" },
  { relation: "above", dx: 0 },
  { relation: "before" },
];

/** The chain with each of the words that most often lead or follow it on its own pages. */
function extensions(chain: Candidate, vocabulary: Set<string>): Chain[] {
  const seen = new Map<string, { word: string; near: Link; leads: boolean; pairs: Pair[] }>();
  const note = (word: string | undefined, leads: boolean, pair: Pair) => {
    if (word === undefined || !vocabulary.has(word)) return;
    for (const near of NEAR.filter((link) => holds(link, ...pair))) {
      const key = `${near.relation} ${leads} ${word}`;
      if (!seen.has(key)) seen.set(key, { word, near, leads, pairs: [] });
      const { pairs } = seen.get(key)!;
      if (pairs.at(-1)?.[0] !== pair[0]) pairs.push(pair);
    }
  };
  for (const page of thinned(chain.own, 20)) {
    for (const path of matches(chain, page).slice(0, 3)) {
      const [first, last] = [path[0]!, path.at(-1)!];
      for (let step = 1; step <= REACH; step++) {
        note(page.texts[first - step], true, [page, first - step, first]);
        note(page.texts[last + step], false, [page, last, last + step]);
      }
    }
  }
  return best(seen.values(), TRIALS, ({ pairs }) => pairs.length).map((found) => {
    const link = linkFor(found.near.relation, found.pairs);
    return found.leads
      ? { words: [found.word, ...chain.words], links: [link, ...chain.links] }
      : { words: [...chain.words, found.word], links: [...chain.links, link] };
  });
}

/** Single words, and longer chains grown from those that other classes have too. */
function candidates(singles: Candidate[]): Candidate[] {
  const alone = new Map(singles.map((single) => [single.words[0]!, purity(single)]));
  const vocabulary = new Set(alone.keys());
  const promise = (chain: Candidate) =>
    totalShare(chain.own) ** 2 * purity(chain) * (1 - purity(chain));
  const all = [...singles];
  for (let length = 2, level = singles; length <= MAX_LENGTH; length++) {
    const leaky = level.filter(({ leak }) => leak > 0);
    level = best(leaky, BEAM, promise).flatMap((parent) => {
      const sample = parent.rivals();
      return extensions(parent, vocabulary).flatMap((chain) => {
        const has = (page: Example) => isOn(page, chain);
        const own = parent.own.filter(has);
        if (!recurs(own)) return [];
        const rivals = sample.filter(has);
        const leak = (parent.leak * totalShare(rivals)) / totalShare(sample);
        const longer = { ...chain, own, rivals: () => rivals, leak };
        const shorter = Math.max(purity(parent), ...chain.words.map((word) => alone.get(word)!));
        return purity(longer) > WORD_COST * shorter ? [longer] : [];
      });
    });
    all.push(...level);
  }
  return all;
}

/**
 * Up to `count` chains that set one class apart. Each choice lowers the weight of the pages that it
 * finds, so that later ones serve the rest, such as an older edition of a form.
 */
function chainsOfClass(members: Example[], words: string[], holders: Holders, count: number) {
  const singles = words.map((word): Candidate => {
    const { pages, share } = holders.get(word)!;
    const own = members.filter(({ places }) => places.has(word));
    const others = () => pages.filter(({ label }) => label !== own[0]!.label);
    const leak = own.length === pages.length ? 0 : share - totalShare(own);
    return { words: [word], links: [], own, rivals: () => thinned(others(), MAX_RIVALS), leak };
  });
  const pool = candidates(singles);
  const worth = new Map(
    pool.map((chain) => [chain, purity(chain) / WORD_COST ** chain.words.length]),
  );
  const need = new Map<Example, number>();
  const gain = (chain: Candidate) =>
    worth.get(chain)! * chain.own.reduce((sum, page) => sum + (need.get(page) ?? page.share), 0);
  const chosen: Chain[] = [];
  for (let left = pool; left.length > 0 && chosen.length < count; ) {
    const { words, links, own } = best(left, 1, gain)[0]!;
    chosen.push({ words, links });
    for (const page of own) need.set(page, 0.8 * (need.get(page) ?? page.share));
    const found = new Set(own);
    left = left.filter(
      (other) =>
        !other.words.some((word) => words.includes(word)) ||
        totalShare(other.own.filter((page) => found.has(page))) < 0.7 * totalShare(other.own),
    );
  }
  return chosen;
}

/** The chains of each class, and the pages that they came from, indexed for them and for `extra`. */
export async function learnChains(
  examples: Examples,
  { count, seed, extra }: { count: number; seed: number; extra: string[] },
): Promise<{ learned: (Chain & { label: number })[]; pages: Example[] }> {
  const classes = Array.from(
    { length: examples.classes },
    (): Omit<Example, "places" | "share">[] => [],
  );
  let taken = 0;
  for (const i of acrossClasses(examples.labels, seed)) {
    const label = examples.labels[i]!;
    if (classes[label]!.length === MAX_PAGES_A_CLASS) continue;
    if (taken++ === MAX_PAGES) break;
    const tokens = unpackTokens(await examples.features(i));
    classes[label]!.push({
      ...tokens,
      label,
      group: examples.groups[i]!,
      weight: examples.weights[i]!,
    });
  }
  const words = vocabularies(classes);
  const index = lexicon([...words.flat(), ...extra]);
  const indexed = classes.map((members) => {
    const total = members.reduce((sum, { weight }) => sum + weight, 0);
    return members.map((page): Example => {
      const { texts, boxes, lines, label, group, weight } = page;
      const { places } = index(page);
      // Spelled out, so that all have one shape, which keeps the search for chains quick.
      return { texts, boxes, lines, places, label, group, weight, share: weight / total };
    });
  });
  const pages = indexed.flat();
  const holders: Holders = new Map();
  for (const page of pages) {
    for (const word of page.places.keys()) {
      if (!holders.has(word)) holders.set(word, { pages: [], share: 0 });
      const holding = holders.get(word)!;
      holding.pages.push(page);
      holding.share += page.share;
    }
  }
  const learned = words.flatMap((own, label) =>
    chainsOfClass(indexed[label]!, own, holders, count).map((chain) => ({ ...chain, label })),
  );
  return { learned, pages };
}
