import { type Graph, input, op, type Value } from "./graph.js";
import { fixedNet, type Net, type Precision, type Weights } from "./layers.js";
import { openSession, type SessionOptions } from "./runtime.js";
import { type Tensor, type Tensors, tensor } from "./tensor.js";

/**
 * A classifier: from a batch of each input to `logits` of [batch, classes], and to whatever else
 * is worth having. Inputs that are bytes arrive as floats; 32-bit integers stay as they are.
 * @example
 * const head: Network = (net, { x }) => {
 *   const hidden = relu(linear(net, "hidden", x, 256));
 *   return { logits: linear(net, "output", dropout(net, hidden, 0.5), 16), hidden };
 * };
 */
export type Network = (net: Net, inputs: Record<string, Value>) => Graph & { logits: Value };

export interface Predictor<Output extends string = string> {
  /** The outputs for one example. Neither side has a batch axis. */
  predict(inputs: Tensors): Promise<Record<Output, Tensor<Float32Array>>>;
  close(): Promise<void>;
}

export function mapValues<A, B>(record: Record<string, A>, change: (value: A, name: string) => B) {
  return Object.fromEntries(Object.entries(record).map(([name, x]) => [name, change(x, name)]));
}

/** A graph's inputs for batches of examples like this one. */
export function inputsLike(example: Tensors, batch: number): Record<string, Value> {
  return mapValues(example, ({ shape, data }, name) => {
    if (data instanceof Float32Array) return input(name, [batch, ...shape]);
    if (data instanceof Int32Array) return input(name, [batch, ...shape], "int32");
    const bytes = input(name, [batch, ...shape], data instanceof Int8Array ? "int8" : "uint8");
    return op("Cast", [bytes], { to: 1 });
  });
}

/**
 * Readies a trained network for inputs of the types and shapes of `like`, where `ANY` may stand
 * for a size that varies.
 * @example await openNetwork(network, [trained.weights, await backboneWeights(name)], inputs)
 */
export async function openNetwork<Output extends string>(
  network: (net: Net, inputs: Record<string, Value>) => Record<Output, Value>,
  weights: Weights,
  like: Tensors,
  options: SessionOptions & { precision?: Precision } = {},
): Promise<Predictor<Output>> {
  const { run, close } = await openSession(
    network(fixedNet(weights, options.precision), inputsLike(like, 1)),
    options,
  );
  return {
    async predict(inputs) {
      const outputs = await run(
        mapValues(inputs, ({ shape, data }) => tensor(data, [1, ...shape])),
      );
      const single = mapValues(outputs, ({ shape, data }) => tensor(data, shape.slice(1)));
      return single as Record<Output, Tensor<Float32Array>>;
    },
    close,
  };
}
