import type { LineNetwork } from "./traineddata.js";

/** A word between two time steps of a strip. */
export interface Token {
  text: string;
  from: number;
  to: number;
  /** The mean chance of its characters. */
  confidence: number;
}

/** A character's output peaks within this many steps of its left edge, and of its right. */
const BEFORE = 2;
const AFTER = 3;

/**
 * Best-path decoding (Graves et al., 2006): the likeliest output at each step, less repeats and
 * blanks. It knows no dictionary. `chancesAt` gives a step's softmax.
 */
export function decode(
  { blank, symbols }: LineNetwork,
  steps: number,
  chancesAt: (step: number) => Float32Array,
): Token[] {
  const words: { symbol: string; chance: number; step: number }[][] = [[]];
  for (let step = 0, previous = blank; step < steps; step++) {
    const chances = chancesAt(step);
    let best = blank;
    for (let other = chances[blank]! < 0.5 ? 0 : chances.length; other < chances.length; other++) {
      if (chances[other]! > chances[best]!) best = other;
    }
    const symbol = best === blank ? undefined : symbols[best];
    const word = words.at(-1)!;
    if (symbol === " ") words.push([]);
    else if (symbol && best !== previous) word.push({ symbol, chance: chances[best]!, step });
    else if (symbol) word.at(-1)!.chance = Math.max(word.at(-1)!.chance, chances[best]!);
    previous = best;
  }
  return words
    .filter((word) => word.length > 0)
    .map((word) => ({
      text: word.map(({ symbol }) => symbol).join(""),
      from: word[0]!.step - BEFORE,
      to: word.at(-1)!.step + AFTER,
      confidence: word.reduce((sum, { chance }) => sum + chance, 0) / word.length,
    }));
}
