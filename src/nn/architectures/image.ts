import { globalPool } from "../convolution.js";
import { ANY, constant, type Value } from "../graph.js";
import { flip, multiply, reshape, subtract } from "../ops.js";
import { tensor } from "../tensor.js";

export type ImageFeatures = {
  /** [batch, channels] */
  pooled: Value;
  /** The last feature map, row by row, as [batch, tokens, channels]. */
  tokens: Value;
  /** What the next block of a transformer would take, in the shape of `tokens`. */
  states?: Value;
  /** A summary of a transformer's middle blocks, as [batch, channels]. */
  middle?: Value;
};

export const IMAGENET = { mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225] };

/** Grey levels as the three standardised colours of ImageNet. */
export function imagenetColours(grey: Value): Value {
  const colours = (values: number[], change: (value: number) => number) =>
    constant(tensor(Float32Array.from(values, change), [1, 3, 1, 1]));
  const centred = subtract(
    grey,
    colours(IMAGENET.mean, (mean) => 255 * mean),
  );
  return multiply(
    centred,
    colours(IMAGENET.deviation, (deviation) => 1 / (255 * deviation)),
  );
}

export function tokensOf(map: Value): Value {
  return flip(reshape(map, [...map.shape.slice(0, 2), ANY]));
}

export function featuresOf(map: Value): ImageFeatures {
  return { pooled: reshape(globalPool(map), map.shape.slice(0, 2)), tokens: tokensOf(map) };
}
