// Layers are operators with named weights. Names, shapes and starting values are PyTorch's.
import { PagesortError } from "../errors.js";
import { convolve, normaliseBatch, type Window } from "./convolution.js";
import { ANY, constant, type Value } from "./graph.js";
import { affineInt8, gatherInt8 } from "./int8.js";
import { affine, gather, multiply, normalise, reshape } from "./ops.js";
import type { TensorReader } from "./safetensors.js";
import type { Tensor, Tensors } from "./tensor.js";

export type Precision = "int8" | "fp32";

/** How a weight starts when none was saved: at one number, or uniform within ± `bound`. */
export type Start = number | { bound: number };

/** What an architecture is written against, so that one definition both infers and trains. */
export interface Net {
  weight(name: string, shape: number[], start: Start): Value;
  /** Present when large weights are to be stored in eight bits: reads one to be quantised. */
  int8?: ((name: string, shape: number[]) => Tensor<Float32Array>) | undefined;
  /** Present only in the graph of a training step. */
  training?: {
    learns(name: string): boolean;
    /** Moves the running average of this name towards `value` after each batch. */
    track(name: string, value: Value): void;
    /** Zero at this rate, else 1 / (1 − rate), drawn anew for each batch. */
    mask(shape: number[], rate: number): Value;
  };
}

/** Where weights are looked for, first to last: say a head and tuned blocks, then a backbone. */
export type Weights = (Tensors | TensorReader)[];

/** The first weight of this name, if there is one. */
export function findWeight(weights: Weights, name: string, shape: number[]) {
  const isReader = (source: Weights[number]): source is TensorReader =>
    typeof source.read === "function";
  const source = weights.find((each) =>
    isReader(each) ? each.names.includes(name) : name in each,
  );
  if (!source) return undefined;
  const found = isReader(source) ? source.read(name) : source[name]!;
  if (found.data instanceof Float32Array && `${found.shape}` === `${shape}`)
    return found as Tensor<Float32Array>;
  throw new PagesortError(
    "BAD_MODEL",
    `the weight ${name} is [${found.shape}], not [${shape}] floats`,
  );
}

export function requireWeight(weights: Weights, name: string, shape: number[]) {
  const found = findWeight(weights, name, shape);
  if (!found) throw new PagesortError("BAD_MODEL", `the weight ${name} is missing`);
  return found;
}

/** For inference: every weight is a constant of the graph. */
export function fixedNet(weights: Weights, precision: Precision = "fp32"): Net {
  const read = (name: string, shape: number[]) => requireWeight(weights, name, shape);
  const weight = (name: string, shape: number[]) => constant(read(name, shape));
  return precision === "int8" ? { weight, int8: read } : { weight };
}

/** A fully connected layer on the last axis. */
export function linear(net: Net, name: string, x: Value, outputs: number): Value {
  const inputs = x.shape.at(-1)!;
  const start = { bound: inputs ** -0.5 };
  const bias = net.weight(`${name}.bias`, [outputs], start);
  if (net.int8) return affineInt8(x, net.int8(`${name}.weight`, [outputs, inputs]), bias);
  const weight = net.weight(`${name}.weight`, [outputs, inputs], start);
  return reshape(affine(reshape(x, [ANY, inputs]), weight, bias), x.shape.with(-1, outputs));
}

export function embedding(net: Net, name: string, ids: Value, shape: number[]): Value {
  if (net.int8) return gatherInt8(net.int8(`${name}.weight`, shape), ids);
  return gather(net.weight(`${name}.weight`, shape, { bound: 0.035 }), ids);
}

export interface ConvOptions extends Window {
  /** One kernel a channel; `outputs` must then be the number of channels. */
  depthwise?: boolean;
  bias?: boolean;
}

/** A convolution of [batch, channels, rows, columns], by default with a bias and size-keeping. */
export function conv(
  net: Net,
  name: string,
  x: Value,
  outputs: number,
  kernel: number,
  { depthwise = false, bias = true, ...window }: ConvOptions = {},
): Value {
  const depth = depthwise ? 1 : x.shape[1]!;
  const start = { bound: (depth * kernel ** 2) ** -0.5 };
  const kernels = net.weight(`${name}.weight`, [outputs, depth, kernel, kernel], start);
  return convolve(x, kernels, bias ? net.weight(`${name}.bias`, [outputs], start) : null, window);
}

/** On axis 1. A frozen layer keeps to its running moments even in training. */
export function batchNorm(net: Net, name: string, x: Value, epsilon = 1e-5): Value {
  const vector = (part: string, start: number) =>
    net.weight(`${name}.${part}`, [x.shape[1]!], start);
  const running = { mean: vector("running_mean", 0), variance: vector("running_var", 1) };
  const training = net.training?.learns(`${name}.weight`) ? net.training : undefined;
  const known = training ? undefined : running;
  const { y, mean, variance } = normaliseBatch(
    x,
    vector("weight", 1),
    vector("bias", 0),
    epsilon,
    known,
  );
  training?.track(`${name}.running_mean`, mean);
  training?.track(`${name}.running_var`, variance);
  return y;
}

/** On the last axis. */
export function layerNorm(net: Net, name: string, x: Value, epsilon = 1e-5): Value {
  const shape = x.shape.slice(-1);
  return normalise(
    x,
    net.weight(`${name}.weight`, shape, 1),
    net.weight(`${name}.bias`, shape, 0),
    epsilon,
  );
}

/** Does nothing outside training. */
export function dropout(net: Net, x: Value, rate: number): Value {
  return net.training && rate > 0 ? multiply(x, net.training.mask(x.shape, rate)) : x;
}
