import { readFile } from "node:fs/promises";
import { MAX_TOKENS } from "./architectures/bert.js";

/** The ids of a text's first tokens, between its opening and closing marks: `maxTokens` at most. */
export type Tokenize = (text: string, maxTokens: number) => Int32Array;

/** Enough for any prose, and a bound on the work for a text of any length. */
const CHARACTERS_A_TOKEN = 16;

/** From a `tokenizer.json` of Hugging Face's. */
export async function openTokenizer(path: string): Promise<Tokenize> {
  const { Tokenizer } = await import("@huggingface/tokenizers");
  const tokenizer = new Tokenizer(JSON.parse(await readFile(path, "utf8")), {});
  return (text, maxTokens) => {
    const limit = Math.max(2, Math.min(maxTokens, MAX_TOKENS));
    const opening = text
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, limit * CHARACTERS_A_TOKEN);
    const { ids } = tokenizer.encode(opening);
    return Int32Array.from([...ids.slice(0, -1).slice(0, limit - 1), ids.at(-1)!]);
  };
}
