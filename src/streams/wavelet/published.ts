import { z } from "zod";
import type { Predictor } from "../../nn/network.js";
import { type Tensors, tensor } from "../../nn/tensor.js";
import { atLevel } from "../../pages/formats/pyramid.js";
import type { Size } from "../../pages/page.js";
import type { Stream } from "../stream.js";
import { toBatches } from "../trained-head.js";
import { subBand } from "./band.js";

/** The paper counts resolutions up from ⅛ size. One more than its three is the page in full. */
export const FULL_RESOLUTION = 4;

const side = z.int().min(256).max(4000);

export const publishedSettings = z.strictObject({
  /** 1, 2 and 3 are ⅛, ¼ and ½ of `page`, and 4 is all of it. */
  resolution: z.int().min(1).max(FULL_RESOLUTION).default(1),
  /** The width and height of a typical page; by default RVL-CDIP's. */
  page: z.tuple([side, side]).default([754, 1000]),
  epochs: z.int().min(1).default(100),
  /** Training ends after this many epochs with no lower validation loss. */
  patience: z.int().min(1).default(20),
  rate: z.number().positive().default(0.001),
  batch: z.int().min(1).default(32),
});
type Settings = z.output<typeof publishedSettings>;

/** A batch of more pixels than this goes through in parts, which keeps training within 1 GB. */
const PIXELS_AT_ONCE = 1.6e6;

/** The size of the band that the network takes. */
export function inputSize({
  page: [width, height],
  resolution,
}: Pick<Settings, "page" | "resolution">): Size {
  return atLevel({ width, height }, FULL_RESOLUTION - resolution);
}

const opened = new WeakMap<Tensors, Promise<Predictor>>();

async function open(state: Tensors, like: Tensors): Promise<Predictor> {
  const { openNetwork } = await import("../../nn/network.js");
  const { compCnn } = await import("./compcnn.js");
  return openNetwork(compCnn(state["output.bias"]!.data.length), [state], like);
}

/** DWT-CompCNN on the band as the file stores it, trained from nothing on the user's pages. */
export function publishedStream(settings: Settings): Stream {
  const { epochs, patience, rate, batch } = settings;
  const input = inputSize(settings);
  const pixels = input.width * input.height;
  return {
    name: "wavelet",
    cost: pixels * 1.6e-4,
    readsWords: false,
    trains: true,
    extractor: { band: 2, input },
    async extract(page) {
      const band = await subBand(page, input);
      return band && { band: tensor(band.data, [1, band.height, band.width]) };
    },
    async fit(examples, { seed, validation, checkpoint, start = {}, report, record }) {
      const { trainNetwork } = await import("../../nn/train.js");
      const { compCnn } = await import("./compcnn.js");
      const parts = Math.min(batch, Math.ceil((batch * pixels) / PIXELS_AT_ONCE));
      const inherited = Object.entries(start).filter(([name]) => name.startsWith("conv"));
      const { weights, ...run } = await trainNetwork({
        network: compCnn(examples.classes),
        weights: [Object.fromEntries(inherited)],
        examples: toBatches(examples),
        validation: validation && toBatches(validation),
        optimiser: { kind: "adam", rate },
        batch: Math.ceil(batch / parts),
        accumulate: parts,
        keep: "last",
        ...{ epochs, patience, seed, checkpoint },
        onProgress: ({ step, steps }) => report?.(step, steps),
      });
      record?.({ name: "DWT-CompCNN", ...run });
      return weights;
    },
    async score(features, state) {
      if (!opened.has(state)) opened.set(state, open(state, features));
      const { logits, hidden } = await (await opened.get(state)!).predict(features);
      return { logits: logits!.data, embedding: hidden!.data };
    },
  };
}
