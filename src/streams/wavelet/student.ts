// The small network that scripts/pretrain-wavelet.py teaches to imitate SigLIP.
import { convolve, globalPool } from "../../nn/convolution.js";
import { ANY, constant, type Graph, op, type Value } from "../../nn/graph.js";
import { add, affine, relu, reshape } from "../../nn/ops.js";
import { type Tensors, tensor } from "../../nn/tensor.js";
import { fromBytes } from "../../stats/vectors.js";
import { inkOf } from "./compcnn.js";

/**
 * From grey levels of [1, 1, rows, columns] to `pooled`, which says what is on the page, `cells`, which
 * says where, and `turn`: logits for the quarter turns clockwise that would make the page upright.
 *
 * The weights are its layer table. A unit of one convolution shrinks the map, and a unit of several is
 * a residual block. Batch normalisation is folded in, and each row is stored as bytes with a scale.
 */
export function student(weights: Tensors, grey: Value): Graph {
  const parts = (name: string) => {
    const { shape, data } = weights[`${name}.weight`]!;
    const exact = tensor(fromBytes(data, weights[`${name}.scale`]!.data), shape);
    return [constant(exact), constant(weights[`${name}.bias`]!)] as const;
  };
  const layer = (name: string, x: Value, stride = 1) => {
    const [kernels, bias] = parts(name);
    return convolve(x, kernels, bias, { stride, padding: (kernels.shape[2]! - stride + 1) >> 1 });
  };
  const has = (unit: number, index: number) => `units.${unit}.${index}.weight` in weights;

  let x = inkOf(grey);
  for (let unit = 0; has(unit, 0); unit++) {
    if (has(unit, 1)) {
      let y = layer(`units.${unit}.0`, x);
      for (let i = 1; has(unit, i); i++) y = layer(`units.${unit}.${i}`, relu(y));
      x = add(x, y);
    } else x = relu(layer(`units.${unit}.0`, x, unit === 0 ? 4 : 2));
  }
  const pooled = reshape(globalPool(relu(layer("hidden", x))), [1, ANY]);
  const cells = op("AveragePool", [x], { kernel_shape: [3, 3], strides: [3, 2] }, []);
  return { pooled, cells, turn: affine(pooled, ...parts("turn")) };
}
