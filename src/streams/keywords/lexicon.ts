import { distance } from "fastest-levenshtein";
import type { Tokens } from "./tokens.js";

/** A word is looked for at no more than so many places on a page. */
const MAX_PLACES = 100;

/** A page, with the tokens at which each word of a lexicon stands. */
export interface Indexed extends Tokens {
  places: Map<string, number[]>;
}

/** How many edits OCR may have made to a word. A number must be exact: form 1041 is not 1040. */
export function tolerance(word: string): number {
  if (word.length < 5 || /\p{N}/u.test(word)) return 0;
  return word.length < 9 ? 1 : 2;
}

/**
 * Finds `words` on pages by Levenshtein distance. A word is filed under one more piece of itself
 * than it may have edits, so one piece always survives, and only words that share one are compared.
 */
export function lexicon(words: Iterable<string>): (tokens: Tokens) => Indexed {
  const filed = new Map<string, [word: string, edits: number][]>();
  for (const word of new Set(words)) {
    const edits = tolerance(word);
    const tail = [word.slice(2, 5), word.slice(5, 8)].slice(0, edits);
    for (const piece of new Set([edits === 0 ? `=${word}` : word.slice(0, 2), ...tail])) {
      if (!filed.has(piece)) filed.set(piece, []);
      filed.get(piece)!.push([word, edits]);
    }
  }
  const lookUp = (text: string) => {
    const found: string[] = [];
    const compare = (piece: string) => {
      for (const [word, edits] of filed.get(piece) ?? []) {
        if (Math.abs(word.length - text.length) > edits || found.includes(word)) continue;
        if (distance(word, text) <= edits) found.push(word);
      }
    };
    compare(`=${text}`);
    // Where the first piece has moved, an edit is spent on it, and a later piece survives.
    compare(text.slice(0, 2));
    for (let at = 0; at <= 7 && at + 3 <= text.length; at++) compare(text.slice(at, at + 3));
    return found;
  };
  const known = new Map<string, string[]>();
  return (tokens) => {
    if (known.size > 100_000) known.clear();
    const places = new Map<string, number[]>();
    tokens.texts.forEach((text, token) => {
      if (!known.has(text)) known.set(text, lookUp(text));
      for (const word of known.get(text)!) {
        if (!places.has(word)) places.set(word, []);
        if (places.get(word)!.length < MAX_PLACES) places.get(word)!.push(token);
      }
    });
    return { ...tokens, places };
  };
}
