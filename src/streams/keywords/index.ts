import { z } from "zod";
import { PagesortError } from "../../errors.js";
import { type Tensors, tensor } from "../../nn/tensor.js";
import type { Box } from "../../pages/page.js";
import { groupBy } from "../../stats/groups.js";
import { normalise } from "../../stats/vectors.js";
import { byClass } from "../by-class.js";
import { fitHead, scoreHead } from "../head.js";
import type { Examples, Family, FitContext, Opinion } from "../stream.js";
import { type Chain, isOn, matches, parseChain, writtenChain } from "./chain.js";
import { learnChains } from "./learn.js";
import { type Indexed, lexicon } from "./lexicon.js";
import { boxOf, packTokens, unpackTokens } from "./tokens.js";

/** No more chains than this are learned for all classes together. */
const MAX_CHAINS = 3000;
/** On the head's scale, where a page just like a class's examples scores 1. */
const USER_WEIGHT = 1.5;

const settings = z.strictObject({
  /** How many chains are learned for a class at most. With 0, a model holds only the user's. */
  count: z.int().min(0).max(100).default(24),
  /** The user's own chains, by class. A class's one chain of text needs no list around it. */
  chains: byClass(
    z.preprocess(
      (given) => (typeof given === "string" ? [given] : given),
      z.array(writtenChain).max(1000),
    ),
  ).default({}),
});

type Settings = z.output<typeof settings>;

export interface ClassChain extends Chain {
  label: number;
  origin: "learned" | "user";
  /** The share of its class's training pages that have it. */
  recall: number;
}

function read(state: Tensors) {
  const chains: ClassChain[] = JSON.parse(
    new TextDecoder().decode(state.chains!.data as Uint8Array),
  );
  return { chains, index: lexicon(chains.flatMap(({ words }) => words)), hits: finder(chains) };
}

const opened = new WeakMap<Tensors, ReturnType<typeof read>>();

function open(state: Tensors) {
  if (!opened.has(state)) opened.set(state, read(state));
  return opened.get(state)!;
}

/** The chains that a trained `keywords` stream holds. */
export const chainsOf = (state: Tensors): ClassChain[] => open(state).chains;

/** Those of them that are on a page, each with the boxes of its words. */
export function findChains(features: Tensors, state: Tensors): (ClassChain & { boxes: Box[] })[] {
  const { chains, index } = open(state);
  const page = index(unpackTokens(features));
  return chains.flatMap((chain) => {
    const [path] = matches(chain, page);
    return path ? { ...chain, boxes: path.map((token) => boxOf(page, token)) } : [];
  });
}

/**
 * Gives a 1 for each chain that is on a page, then a 1 that keeps the vector from being empty. Only
 * chains that start with one of the page's words are tried, so more classes add little time.
 */
function finder(chains: Chain[]): (page: Indexed) => Float32Array {
  const starting = groupBy([...chains.keys()], (k) => chains[k]!.words[0]!);
  return (page) => {
    const found = new Float32Array(chains.length + 1).fill(1, -1);
    for (const word of page.places.keys()) {
      for (const k of starting.get(word) ?? []) found[k] = Number(isOn(page, chains[k]!));
    }
    return found;
  };
}

function usersChains(written: Settings["chains"], classes: string[]) {
  return Object.entries(written).flatMap(([name, list]) => {
    const label = classes.findIndex(
      (known) => known.localeCompare(name.trim(), "en", { sensitivity: "accent" }) === 0,
    );
    if (label >= 0) return list.map((chain) => ({ ...parseChain(chain), label, origin: "user" }));
    throw new PagesortError("BAD_OPTION", `there are chains for "${name}", which is not a class`, {
      remedy: `use one of ${classes.join(", ")}`,
    });
  });
}

async function fit(examples: Examples, { seed, classes }: FitContext, chosen: Settings) {
  const given = usersChains(chosen.chains, classes);
  const { learned, pages } = await learnChains(examples, {
    count: Math.min(chosen.count, Math.ceil(MAX_CHAINS / examples.classes)),
    seed,
    extra: given.flatMap(({ words }) => words),
  });
  const chains = [...given, ...learned.map((chain) => ({ ...chain, origin: "learned" }))];
  const rows = pages.map(finder(chains));
  const members = classes.map((): number[] => []);
  for (const [i, { label }] of pages.entries()) members[label]!.push(i);
  const described = chains.map((chain, k) => ({
    ...chain,
    recall: members[chain.label]!.reduce((sum, i) => sum + pages[i]!.share * rows[i]![k]!, 0),
  }));
  const found: Examples = {
    classes: examples.classes,
    labels: pages.map(({ label }) => label),
    weights: pages.map(({ weight }) => weight),
    groups: pages.map(({ group }) => group),
    features: async (i) => ({ hits: tensor(rows[i]!) }),
  };
  return {
    ...(await fitHead(found, "hits", seed)),
    chains: tensor(new TextEncoder().encode(JSON.stringify(described))),
  };
}

function hitsOn(features: Tensors, state: Tensors): Float32Array {
  const { index, hits } = open(state);
  return hits(index(unpackTokens(features)));
}

async function score(features: Tensors, state: Tensors): Promise<Opinion> {
  const found = hitsOn(features, state);
  const logits = await scoreHead(found, state);
  // A user's chain counts even if no example had it, and for more than all that was learned.
  const vouched = chainsOf(state).filter(({ origin }, k) => origin === "user" && found[k]);
  for (const label of new Set(vouched.map((chain) => chain.label))) logits[label]! += USER_WEIGHT;
  return { logits, embedding: normalise(found) };
}

/** Knows a page by chains of words that its kind carries (Slavin and Janiszewski, 2023, section 1). */
export const keywords: Family<typeof settings> = {
  settings,
  streams: (chosen) => [
    {
      name: "keywords",
      cost: 1,
      readsWords: true,
      extractor: { version: 1 },
      extract: async (page) => packTokens(await page.words()),
      fit: (examples, context) => fit(examples, context, chosen),
      score,
      embed: (features, state) => normalise(hitsOn(features, state)),
    },
  ],
};
