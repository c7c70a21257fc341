import { z } from "zod";
import { TEXT_BACKBONES, type TextBackboneName } from "../nn/backbones.js";
import { tensor } from "../nn/tensor.js";
import { concatenate, normalise } from "../stats/vectors.js";
import { fitHead, scoreHead } from "./head.js";
import { fitNgrams, hashNgrams, scoreNgrams, sketchNgrams } from "./ngrams.js";
import { provenance } from "./provenance.js";
import { Head, tuning } from "./regimen.js";
import type { Family } from "./stream.js";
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

/** The encoder's share of the logits; the n-grams have the rest. Both are on one scale. */
const ENCODER_SHARE = 0.25;

/** What the page says: hashed n-grams for its exact wording, and a frozen encoder for its sense. */
export const text: Family<typeof settings> = {
  settings,
  streams({ encoder: named, precision, tokens, head, tune }, shared) {
    const english = shared.languages.every((code) => code === "eng");
    const encoder = named ?? (english ? "distilbert" : "minilm-multilingual");
    if (head) return [textNetwork({ encoder, precision, tokens, head, tune }, shared)];
    return [
      {
        name: "text",
        cost: 2 + tokens / 2,
        readsWords: true,
        extractor: { text: 1, encoder: provenance(encoder), precision, tokens },
        prepare: async (options) =>
          (await import("../nn/prepare.js")).prepareBackbone(encoder, { ...options, precision }),
        async extract(page) {
          const words = (await page.words()).map((word) => word.text).join(" ");
          const { encode } = await (await import("../nn/encoders.js")).textEncoder(encoder, {
            precision,
          });
          const { mean } = await encode(words, tokens);
          return { ...hashNgrams(words), sense: tensor(normalise(mean)) };
        },
        fit: async (examples, { seed }) => ({
          ...(await fitHead(examples, "sense", seed)),
          ...(await fitNgrams(examples, seed)),
        }),
        async score(features, state) {
          const sense = features.sense!.data as Float32Array;
          const bySense = await scoreHead(sense, state);
          return {
            logits: scoreNgrams(features, state).map(
              (logit, c) => (1 - ENCODER_SHARE) * logit + ENCODER_SHARE * bySense[c]!,
            ),
            embedding: concatenate([sketchNgrams(features, 512), sense]),
          };
        },
      },
    ];
  },
};
