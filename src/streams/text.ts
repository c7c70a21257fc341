import { z } from "zod";
import { TEXT_BACKBONES, type TextBackboneName } from "../nn/backbones.js";
import { type Tensors, tensor } from "../nn/tensor.js";
import { normalise } from "../stats/vectors.js";
import { kernelHead } from "./head.js";
import { fitNgrams, hashNgrams, scoreNgrams, sketchNgrams, textOf } from "./ngrams.js";
import { provenance } from "./provenance.js";
import { Head, tuning } from "./regimen.js";
import type { Family, Stream } from "./stream.js";
import { textNetwork } from "./text-network.js";

const settings = z.strictObject({
  /** By default DistilBERT for English alone, and the multilingual encoder for any other language. */
  encoder: z
    .enum(Object.keys(TEXT_BACKBONES) as TextBackboneName[])
    .nullable()
    .default(null),
  precision: z.enum(["int8", "fp32"]).default("int8"),
  tokens: z.int().min(8).max(512).default(128),
  /** Layers to train on the encoder's first token, in place of the n-grams and the kernel head. */
  head: Head.nullable().default(null),
  tune: tuning(1e-5, 8).prefault({}),
});

/**
 * What the page says: `text` for its wording, and `meaning` for its sense to a frozen encoder, which
 * costs far more. With a `head`, there is one stream, `text`, on the encoder.
 */
export const text: Family<typeof settings> = {
  settings,
  streams({ encoder: named, precision, tokens, head, tune }, shared) {
    const english = shared.languages.every((code) => code === "eng");
    const encoder = named ?? (english ? "distilbert" : "minilm-multilingual");
    if (head) return [textNetwork({ encoder, precision, tokens, head, tune }, shared)];
    const meaning: Stream = {
      name: "meaning",
      cost: tokens / 2,
      readsWords: true,
      extractor: { meaning: 1, encoder: provenance(encoder), precision, tokens },
      prepare: async (options) =>
        (await import("../nn/prepare.js")).prepareBackbone(encoder, { ...options, precision }),
      async extract(page) {
        const words = textOf(await page.words());
        const { encode } = await (await import("../nn/encoders.js")).textEncoder(encoder, {
          precision,
        });
        return { vector: tensor(normalise((await encode(words, tokens)).mean)) };
      },
      ...kernelHead("vector"),
    };
    return [wording, meaning];
  },
};

const sketch = (features: Tensors) => sketchNgrams(features, 512);

const wording: Stream = {
  name: "text",
  cost: 1,
  readsWords: true,
  extractor: { text: 2 },
  extract: async (page) => hashNgrams(textOf(await page.words())),
  fit: (examples, { seed }) => fitNgrams(examples, seed),
  score: async (features, state) => ({
    logits: scoreNgrams(features, state),
    embedding: sketch(features),
  }),
  embed: sketch,
};
