// DWT-CompCNN (Bisen et al., 2023, section III). docs/bisen.md lists what the paper leaves open.
import { maxPool } from "../../nn/convolution.js";
import { ANY, scalar, type Value } from "../../nn/graph.js";
import { conv, dropout, linear } from "../../nn/layers.js";
import type { Network } from "../../nn/network.js";
import { add, relu, reshape, scale } from "../../nn/ops.js";

const BLOCKS = [
  { filters: 16, drop: 0.1 },
  { filters: 32, drop: 0.15 },
  { filters: 64, drop: 0.2 },
  { filters: 128, drop: 0.25 },
  { filters: 256, drop: 0.3 },
];
const DENSE = 512;
/** The last pooling leaves about this many rows of any band, so that the dense layer does not grow with it. */
const ROWS = 3;

/** Grey levels as ink: 0 is paper and 1 is black. */
export const inkOf = (grey: Value) => add(scale(grey, -1 / 255), scalar(1));

/** On `band`, which is grey levels of [batch, 1, rows, columns], each side at least 32. */
export function compCnn(classes: number): Network {
  return (net, { band }) => {
    let x = inkOf(band!);
    for (const [index, { filters, drop }] of BLOCKS.entries()) {
      const [, , rows, columns] = x.shape as [number, number, number, number];
      const last = Math.max(1, Math.min(columns, Math.floor(rows / ROWS)));
      const window = index < BLOCKS.length - 1 ? 2 : last;
      x = dropout(net, relu(maxPool(conv(net, `conv${index + 1}`, x, filters, 3), window)), drop);
    }
    const hidden = relu(linear(net, "fc6", reshape(x, [x.shape[0]!, ANY]), DENSE));
    return { logits: linear(net, "output", hidden, classes), hidden };
  };
}
