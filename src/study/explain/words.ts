import type { Model } from "../../model/model.js";
import type { Tensors } from "../../nn/tensor.js";
import type { Box, Word } from "../../pages/page.js";
import { describeChain } from "../../streams/keywords/chain.js";
import { findChains } from "../../streams/keywords/index.js";
import { hashNgrams, scoreNgrams, textOf } from "../../streams/ngrams.js";

export interface CountedChain {
  words: string[];
  /** With its links, as `pagesort chains` prints it. */
  chain: string;
  /** The class that it speaks for. */
  label: string;
  origin: "learned" | "user";
  /** The share of that class's examples that have it. */
  recall: number;
  /** One for each of its words. */
  boxes: Box[];
}

export interface CountedWord {
  text: string;
  /** How far the class's score would fall without it. A page just like the examples scores 1. */
  weight: number;
  /** Each place where it stands. */
  boxes: Box[];
}

const MAX_WORDS = 12;
/** Only the words that say most on their own are taken out in turn, each at the cost of a page. */
const MAX_TRIED = 40;

/** The chains on a page: those of the class `first`, then the rest; a user's, then the commonest. */
export function countedChains(features: Tensors, model: Model, first: number): CountedChain[] {
  const rank = ({ label, origin, recall }: ReturnType<typeof findChains>[number]) =>
    4 * Number(label === first) + 2 * Number(origin === "user") + recall;
  return findChains(features, model.learned.keywords!.state)
    .sort((a, b) => rank(b) - rank(a))
    .map(({ links, label, ...found }) => ({
      ...found,
      chain: describeChain({ words: found.words, links }),
      label: model.classes[label]!,
    }));
}

/** The words without which the text's n-grams would speak least for the class. */
export function countedWords(words: Word[], model: Model, label: number): CountedWord[] {
  const { state } = model.learned.text!;
  if (!state.vocabulary) return [];
  const score = (some: Word[]) => scoreNgrams(hashNgrams(textOf(some)), state)[label]!;
  const places = new Map<string, Word[]>();
  for (const word of words) {
    const text = word.text.toLowerCase().match(/[\p{L}\p{N}](.*[\p{L}\p{M}\p{N}])?/u)?.[0];
    if (text) places.get(text)?.push(word) ?? places.set(text, [word]);
  }
  const whole = score(words);
  return [...places]
    .map(([text, own]) => ({ text, own: new Set(own), alone: score(own.slice(0, 1)) }))
    .sort((a, b) => b.alone - a.alone)
    .slice(0, MAX_TRIED)
    .map(({ text, own }) => ({
      text,
      weight: whole - score(words.filter((word) => !own.has(word))),
      boxes: Array.from(own, ({ left, top, right, bottom }) => ({ left, top, right, bottom })),
    }))
    .filter(({ weight }) => weight > 0)
    .sort((a, b) => b.weight - a.weight)
    .slice(0, MAX_WORDS);
}
