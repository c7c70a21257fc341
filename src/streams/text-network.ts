// Duhan and Sablatnig's text stream: cleaned words, an encoder, and a head on its first token.
import { TEXT_BACKBONES, type TextBackboneName } from "../nn/backbones.js";
import type { Precision } from "../nn/layers.js";
import { tensor } from "../nn/tensor.js";
import { openTokenizer, type Tokenize } from "../nn/tokenizer.js";
import type { Page } from "../pages/page.js";
import { type Trunk, withTrunk } from "./fine-tune.js";
import { provenance } from "./provenance.js";
import type { Head, Tuning } from "./regimen.js";
import type { Shared, Stream } from "./stream.js";
import { withHead } from "./trained-head.js";

/** Section 4.2.4 of the thesis: letters and digits only, in lower case, and no lone letters. */
export function cleanText(text: string): string {
  return text
    .normalize("NFC")
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.replace(/[^\p{L}\p{M}\p{N}]/gu, ""))
    .filter((word) => /^(\p{N}|..)/u.test(word))
    .join(" ");
}

interface Settings {
  encoder: TextBackboneName;
  precision: Precision;
  tokens: number;
  head: Head;
  tune: Tuning;
}

const weights = () => import("../nn/prepare.js");
const tokenizers: Partial<Record<TextBackboneName, Tokenize>> = {};

export function textNetwork(settings: Settings, shared: Shared): Stream {
  const { encoder, precision, tokens } = settings;
  const read = async (page: Page) =>
    cleanText((await page.words()).map(({ text }) => text).join(" "));
  const extractor = { cleanText: 1, encoder: provenance(encoder), tokens };

  if (!shared.fineTune && !shared.inherited) {
    return {
      name: "text",
      cost: 2 + tokens / 2,
      readsWords: true,
      extractor: { ...extractor, gives: "first", precision },
      prepare: async (options) =>
        (await weights()).prepareBackbone(encoder, { ...options, precision }),
      async extract(page) {
        const { encode } = await (await import("../nn/encoders.js")).textEncoder(encoder, {
          precision,
        });
        return { vector: tensor((await encode(await read(page), tokens)).first) };
      },
      ...withHead(settings.head),
    };
  }

  const embed: Trunk["embed"] = (net, { ids, mask }) =>
    TEXT_BACKBONES[encoder].network(net, ids!, mask).first;
  return {
    name: "text",
    cost: tokens,
    readsWords: true,
    extractor: { ...extractor, gives: "tokens" },
    async prepare(options) {
      const { backboneWeights, tokenizerFile } = await weights();
      await backboneWeights(encoder, options);
      await tokenizerFile(encoder, options);
    },
    async extract(page) {
      tokenizers[encoder] ??= await openTokenizer(await (await weights()).tokenizerFile(encoder));
      const found = tokenizers[encoder](await read(page), tokens);
      const ids = new Int32Array(tokens);
      ids.set(found);
      return { ids: tensor(ids), mask: tensor(new Uint8Array(tokens).fill(1, 0, found.length)) };
    },
    ...withTrunk({ backbone: encoder, embed }, settings, shared),
  };
}
