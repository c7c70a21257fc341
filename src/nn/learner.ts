// A network's training graph: from one batch to its loss and gradients.
import { PagesortError } from "../errors.js";
import { mix, type Random, seeded } from "../stats/random.js";
import { constant, type Graph, input, op, scalar, sizeOf, type Value } from "./graph.js";
import { findWeight, type Net, type Start, type Weights } from "./layers.js";
import { inputsLike, mapValues, type Network } from "./network.js";
import { gradientsOf, logSoftmax, multiply, scale, sum } from "./ops.js";
import { openSession, type SessionOptions } from "./runtime.js";
import { type Tensor, type Tensors, tensor } from "./tensor.js";

export interface Example {
  /** Without a batch axis, and of the same shapes in every example. */
  inputs: Tensors;
  /** A class's index, or a probability for each class. */
  target: number | ArrayLike<number>;
  /** By default 1. Weights should average about 1, since they scale the gradient. */
  weight?: number | undefined;
}

export interface LearnerOptions extends SessionOptions {
  network: Network;
  /** What to start from. A weight that is not here is drawn at random. */
  weights?: Weights | undefined;
  /** Which weights, by name, stay as they start. They cost no gradient. */
  frozen?: ((name: string) => boolean) | undefined;
  seed?: number | undefined;
}

export interface Learner {
  /** All that was drawn or will be changed. The next batch sees changes that are made to them. */
  weights: Tensors;
  /** How many numbers the network has, and how many of them learn. */
  parameters: { total: number; trained: number };
  /**
   * Gives the examples' logits, and the gradients of `share` times their weighted cross-entropy.
   * Also moves running averages.
   */
  learn(
    batch: Example[],
    share: number,
    random: Random,
  ): Promise<{ logits: Float32Array[]; gradients: Tensors }>;
  close(): Promise<void>;
}

/** The share of each batch in a running average. */
const TRACKING = 0.1;

/** For batches of exactly `size` examples with inputs like these. */
export async function openLearner(
  options: LearnerOptions,
  like: Tensors,
  size: number,
): Promise<Learner> {
  const { network, weights: given = [], frozen = () => false, seed = 0 } = options;
  const random = seeded(seed);
  const weights: Tensors = {};
  const used = new Map<string, { value: Value; start: Tensor }>();
  const tracked: Graph = {};
  const masks: { shape: number[]; rate: number }[] = [];
  const net: Net = {
    weight(name, shape, rule) {
      if (used.has(name)) return used.get(name)!.value;
      const found = findWeight(given, name, shape);
      const start = found ?? draw(shape, rule, random);
      if (!found || !frozen(name)) weights[name] = tensor(start.data.slice(), shape);
      const value = frozen(name) ? constant(start) : input(`weight/${name}`, shape);
      used.set(name, { value, start: weights[name] ?? start });
      return value;
    },
    training: {
      learns: (name) => !frozen(name),
      track(name, value) {
        if (!frozen(name)) tracked[name] = value;
      },
      mask(shape, rate) {
        const kept = input(`mask/${masks.push({ shape, rate }) - 1}`, shape, "uint8");
        return op("DequantizeLinear", [kept, scalar(1 / (1 - rate))]);
      },
    },
  };

  const { logits } = network(net, inputsLike(like, size));
  const classes = logits.shape[1]!;
  const loss = sum(
    multiply(logSoftmax(logits), scale(input("loss/targets", logits.shape), -1)),
    [0, 1],
  );
  const names = [...used.keys()].filter((name) => !frozen(name));
  const found = gradientsOf(
    loss,
    names.map((name) => used.get(name)!.value),
  );
  const trained = names.filter((_, i) => found[i]);
  if (trained.length === 0)
    throw new PagesortError("BAD_OPTION", "every layer is frozen, so nothing can be learned");
  const gradients = Object.fromEntries(trained.map((name) => [name, found[names.indexOf(name)]!]));
  const session = await openSession({ "loss/logits": logits, ...tracked, ...gradients }, options);

  const count = (all: string[]) =>
    all.reduce((total, name) => total + sizeOf(used.get(name)!.value.shape), 0);
  const drawn = masks.map(({ shape }) => tensor(new Uint8Array(sizeOf(shape)), shape));
  return {
    weights,
    parameters: { total: count([...used.keys()]), trained: count(trained) },
    async learn(batch, share, random) {
      const targets = batch.flatMap((example) =>
        targetOf(example, classes).map((p) => p * share * (example.weight ?? 1)),
      );
      const feeds = mapValues(like, (first, name) =>
        stack(
          batch.map(({ inputs }) => inputs[name]),
          first,
          name,
        ),
      );
      feeds["loss/targets"] = tensor(Float32Array.from(targets), logits.shape);
      for (const name of names) feeds[`weight/${name}`] = weights[name]!;
      for (const [i, { rate }] of masks.entries())
        feeds[`mask/${i}`] = redraw(drawn[i]!, rate, random);

      const outputs = await session.run(feeds);
      for (const name of Object.keys(tracked)) {
        const [average, latest] = [weights[name]!.data, outputs[name]!.data];
        for (let i = 0; i < average.length; i++)
          average[i]! += TRACKING * (latest[i]! - average[i]!);
      }
      const all = outputs["loss/logits"]!.data as Float32Array;
      return {
        logits: batch.map((_, row) => all.subarray(row * classes, (row + 1) * classes)),
        gradients: mapValues(gradients, (_, name) => outputs[name]!),
      };
    },
    close: session.close,
  };
}

/** An example's target as a probability for each class. */
export function targetOf({ target }: Example, classes: number): number[] {
  const isIndex = typeof target === "number";
  const shares = isIndex
    ? Array.from({ length: classes }, (_, i) => Number(i === target))
    : Array.from(target);
  if (isIndex ? shares.includes(1) : shares.length === classes) return shares;
  throw new PagesortError("BAD_DATA", `the target ${target} does not fit ${classes} classes`);
}

function draw(shape: number[], start: Start, random: Random): Tensor<Float32Array> {
  const data = new Float32Array(sizeOf(shape));
  for (let i = 0; i < data.length; i++)
    data[i] = typeof start === "number" ? start : (2 * random() - 1) * start.bound;
  return tensor(data, shape);
}

/** ONNX's own Dropout has a state that cannot be saved, so a resumed run would differ. */
function redraw(mask: Tensor<Uint8Array>, rate: number, random: Random): Tensor {
  const { data } = mask;
  const [start, limit] = [(random() * 2 ** 32) | 0, Math.round(rate * 2 ** 16)];
  for (let i = 0; i < data.length; i += 2) {
    const bits = mix((start + i) | 0);
    data[i] = (limit - 1 - (bits >>> 16)) >>> 31;
    data[i + 1] = (limit - 1 - (bits & 0xffff)) >>> 31;
  }
  return mask;
}

function stack(parts: (Tensor | undefined)[], { shape, data }: Tensor, name: string): Tensor {
  const Kind =
    [Float32Array, Int32Array, Int8Array].find((kind) => data instanceof kind) ?? Uint8Array;
  const all = new Kind(parts.length * sizeOf(shape));
  for (const [row, part] of parts.entries()) {
    if (!part || `${part.shape}` !== `${shape}`)
      throw new PagesortError(
        "BAD_DATA",
        `one example's ${name} is [${part?.shape}], not [${shape}]`,
      );
    all.set(part.data, row * sizeOf(shape));
  }
  return tensor(all, [parts.length, ...shape]);
}
