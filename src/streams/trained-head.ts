import { mlp, runMlp } from "../nn/mlp.js";
import type { Tensors } from "../nn/tensor.js";
import type { Examples as Batches } from "../nn/train.js";
import { mean } from "../stats/metrics.js";
import { type Head, planOf } from "./regimen.js";
import type { Examples, FitContext, Stream } from "./stream.js";

/** Pages as the training loop takes them. */
export function toBatches({ labels, weights, features }: Examples): Batches {
  const usual = mean(weights);
  return {
    count: labels.length,
    get: async (i) => ({
      inputs: await features(i),
      target: labels[i]!,
      weight: weights[i]! / usual,
    }),
  };
}

/** Trains fully connected layers on the feature `vector`, by gradient descent. */
export async function trainHead(
  examples: Examples,
  head: Head,
  { seed, validation, checkpoint, record, report }: Omit<FitContext, "classes">,
): Promise<Tensors> {
  const { trainNetwork } = await import("../nn/train.js");
  const stepsAnEpoch = Math.ceil(examples.labels.length / (head.batch * head.accumulate));
  const { weights, ...run } = await trainNetwork({
    ...planOf(head),
    epochs: Math.max(head.epochs, Math.ceil(head.steps / stepsAnEpoch)),
    network: (net, { vector }) => ({ logits: mlp(net, vector!, head, examples.classes) }),
    examples: toBatches(examples),
    validation: validation && toBatches(validation),
    seed,
    checkpoint: checkpoint && `${checkpoint}.head`,
    device: "cpu",
    onProgress: ({ step, steps }) => report?.(step, steps, "head"),
  });
  record?.({ name: "head", ...run });
  return weights;
}

/** The learning half of a stream whose one feature is a frozen backbone's `vector`. */
export function withHead(head: Head): Pick<Stream, "fit" | "score"> {
  return {
    fit: (examples, context) => trainHead(examples, head, context),
    async score({ vector }, state) {
      const embedding = vector!.data as Float32Array;
      return { logits: runMlp(embedding, state), embedding };
    },
  };
}
