// A few fully connected layers on a vector: the head of a backbone, or a meta-classifier.
import type { Value } from "./graph.js";
import { batchNorm, dropout, linear, type Net } from "./layers.js";
import { relu } from "./ops.js";
import type { Tensors } from "./tensor.js";

export interface MlpShape {
  /** Whether the input goes through batch normalisation. */
  batchNorm: boolean;
  inputDropout: number;
  /** The width of each hidden layer. */
  hidden: number[];
  /** After each hidden layer. */
  dropout: number;
}

const EPSILON = 1e-5;

/** From [batch, features] to logits. Its weights' names begin with `mlp.`. */
export function mlp(net: Net, features: Value, shape: MlpShape, classes: number): Value {
  let x = shape.batchNorm ? batchNorm(net, "mlp.norm", features, EPSILON) : features;
  x = dropout(net, x, shape.inputDropout);
  for (const [layer, width] of shape.hidden.entries())
    x = dropout(net, relu(linear(net, `mlp.${layer}`, x, width)), shape.dropout);
  return linear(net, `mlp.${shape.hidden.length}`, x, classes);
}

/** The logits for one vector. For so little work, a session would cost more than it saves. */
export function runMlp(features: Float32Array, weights: Tensors): Float32Array {
  const of = (name: string) => weights[`mlp.${name}`]?.data as Float32Array;
  const [mean, variance] = [of("norm.running_mean"), of("norm.running_var")];
  const [gain, shift] = [of("norm.weight"), of("norm.bias")];
  let x = mean
    ? features.map(
        (v, i) => ((v - mean[i]!) / Math.sqrt(variance[i]! + EPSILON)) * gain[i]! + shift[i]!,
      )
    : features;
  for (let layer = 0; of(`${layer}.bias`); layer++) {
    const [rows, given] = [of(`${layer}.weight`), layer > 0 ? x.map((v) => Math.max(0, v)) : x];
    x = of(`${layer}.bias`).map((bias, row) => {
      let total = bias;
      for (let i = 0, at = row * given.length; i < given.length; i++)
        total += rows[at++]! * given[i]!;
      return total;
    });
  }
  return x;
}
