import { type Tensors, tensor } from "../../nn/tensor.js";
import type { Box, Word } from "../../pages/page.js";

/** Only so many words of a page are looked at. */
const MAX_TOKENS = 10_000;
/** Chinese and Japanese have no spaces, so each of their characters is a token. */
export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
const TOKEN = new RegExp(
  String.raw`${UNSPACED.source}|(?:(?!${UNSPACED.source})[\p{L}\p{M}\p{N}])+`,
  "gu",
);

/** A page's runs of letters and digits, in lower case and in reading order. */
export interface Tokens {
  texts: string[];
  /** Left, top, right and bottom of each. */
  boxes: Float32Array;
  lines: Int32Array;
}

const runsOf = (text: string) => [...text.matchAll(TOKEN)];
const plain = (text: string) => text.normalize("NFKC").toLowerCase();

/** The tokens of some text, as they would stand on a page. */
export function tokenTexts(text: string): string[] {
  return runsOf(plain(text)).map(([run]) => run);
}

/** Punctuation splits a word, and each part takes its share of the box. */
export function packTokens(words: Word[]): Tensors {
  const texts: string[] = [];
  const boxes: number[] = [];
  const lines: number[] = [];
  for (const { text, left, top, right, bottom, line } of words) {
    const word = plain(text);
    const at = (index: number) => left + ((right - left) * index) / word.length;
    for (const { 0: run, index } of runsOf(word).slice(0, MAX_TOKENS - texts.length)) {
      texts.push(run);
      boxes.push(at(index), top, at(index + run.length), bottom);
      lines.push(line);
    }
    if (texts.length === MAX_TOKENS) break;
  }
  return {
    texts: tensor(new TextEncoder().encode(texts.join(" "))),
    boxes: tensor(Float32Array.from(boxes), [texts.length, 4]),
    lines: tensor(Int32Array.from(lines)),
  };
}

export function unpackTokens({ texts, boxes, lines }: Tensors): Tokens {
  return {
    texts:
      lines!.data.length > 0 ? new TextDecoder().decode(texts!.data as Uint8Array).split(" ") : [],
    boxes: boxes!.data as Float32Array,
    lines: lines!.data as Int32Array,
  };
}

export function boxOf({ boxes }: Tokens, token: number): Box {
  const at = 4 * token;
  return { left: boxes[at]!, top: boxes[at + 1]!, right: boxes[at + 2]!, bottom: boxes[at + 3]! };
}
