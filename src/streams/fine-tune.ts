// Transfer learning in levels (Das et al., 2018): a head on a frozen network, then the two together.
import type { BackboneName } from "../nn/backbones.js";
import { constant, type Value } from "../nn/graph.js";
import { type Net, requireWeight, type Weights } from "../nn/layers.js";
import { mlp, runMlp } from "../nn/mlp.js";
import { inputsLike, openNetwork, type Predictor } from "../nn/network.js";
import { openRows } from "../nn/rows.js";
import { type Tensors, tensor } from "../nn/tensor.js";
import type { Training } from "../nn/train.js";
import { type Head, planOf, type Tuning } from "./regimen.js";
import type { Examples, FitContext, Shared, Stream } from "./stream.js";
import { toBatches, trainHead } from "./trained-head.js";

/** The part of a pretrained network that a model holds, and may train. */
export interface Trunk {
  backbone: BackboneName;
  /** Of its weights, where the backbone's record has none. */
  sha256?: string | undefined;
  /** From a batch of the stream's features to [batch, channels]. */
  embed(net: Net, features: Record<string, Value>): Value;
}

/**
 * The learning half of a stream whose features are a trunk's input. Its state is the trunk's
 * weights and the head's. It starts from the pretrained weights, from an earlier model's trunk
 * under a new head, or from another stream's trunk and, unless `newHeads`, its head.
 */
export function withTrunk(
  trunk: Trunk,
  { head, tune }: { head: Head; tune: Tuning & { newHeads?: boolean } },
  { fineTune, inherited }: Shared,
): Pick<Stream, "trains" | "fit" | "score"> {
  return {
    trains: true,
    async fit(examples, context) {
      const { start } = context;
      const { backboneWeights } = await import("../nn/prepare.js");
      const source = start ?? (await backboneWeights(trunk.backbone, { sha256: trunk.sha256 }));
      const body = weightsOf(trunk, await examples.features(0), [source]);
      const state =
        start && !inherited && !tune.newHeads
          ? start
          : { ...body, ...(await headOnFrozen(trunk, body, head, examples, context)) };
      if (!fineTune) return state;

      const { trainNetwork, validate } = await import("../nn/train.js");
      const isNorm = (name: string) => name.replace(/\w+$/, "running_var") in body;
      const training: Training = {
        ...planOf(tune),
        network: (net, inputs) => ({
          logits: mlp(net, trunk.embed(net, inputs), head, examples.classes),
        }),
        weights: [state],
        frozen: (name) => !tune.batchNorm && isNorm(name),
        examples: toBatches(examples),
        validation: context.validation && toBatches(context.validation),
        seed: context.seed,
        threads: context.threads,
        checkpoint: context.checkpoint,
        onProgress: ({ step, steps }) => context.report?.(step, steps),
      };
      const { weights, ...run } = await trainNetwork(training);
      // A short run can end worse than it began, and then its start is the best that was seen.
      const after = tune.keep === "best" && run.curve[run.kept]!.validation;
      const worse =
        after && after.accuracy < (await validate(training, training.validation!)).accuracy;
      context.record?.({ name: "whole network", ...run, kept: worse ? -1 : run.kept });
      return worse ? state : { ...state, ...weights };
    },
    async score(features, state) {
      if (!opened.has(state)) opened.set(state, openTrunk(trunk, state, features));
      const embedding = (await (await opened.get(state)!).predict(features)).vector!.data;
      return { logits: runMlp(embedding, state), embedding };
    },
  };
}

const opened = new WeakMap<Tensors, Promise<Predictor>>();

function openTrunk({ embed }: Trunk, weights: Tensors, like: Tensors, threads?: number) {
  return openNetwork((net, inputs) => ({ vector: embed(net, inputs) }), [weights], like, {
    threads,
  });
}

/** Those of the weights that the trunk reads. */
function weightsOf(trunk: Trunk, like: Tensors, weights: Weights): Tensors {
  const read: Tensors = {};
  const weight = (name: string, shape: number[]) => {
    read[name] = requireWeight(weights, name, shape);
    return constant(read[name]);
  };
  trunk.embed({ weight }, inputsLike(like, 1));
  return read;
}

/** Each page goes through the trunk once, when it is first asked for, and its vector waits on disk. */
async function headOnFrozen(
  trunk: Trunk,
  body: Tensors,
  head: Head,
  examples: Examples,
  context: FitContext,
) {
  const { predict, close } = await openTrunk(
    trunk,
    body,
    await examples.features(0),
    context.threads,
  );
  const rows = openRows();
  const embedded = (pages: Examples, first: number): Examples => ({
    ...pages,
    async features(page) {
      const known = rows.get(first + page);
      const vector = known ?? (await predict(await pages.features(page))).vector!.data;
      if (!known) rows.set(first + page, vector);
      return { vector: tensor(vector) };
    },
  });
  try {
    const validation = context.validation && embedded(context.validation, examples.labels.length);
    return await trainHead(embedded(examples, 0), head, { ...context, validation });
  } finally {
    rows.close();
    await close();
  }
}
