import {
  ANY,
  constant,
  type Graph,
  input,
  integers,
  node,
  op,
  type Value,
} from "../../nn/graph.js";
import { tensor } from "../../nn/tensor.js";
import type { LineNetwork, Lstm, Matrix } from "./traineddata.js";

/** Weights keep 7 bits, so that processors without VNNI cannot overflow on pairs of products. */
const MAX_WEIGHT = 63;

/** Columns `from` up to `to` of the matrices' rows, transposed: one row an input. */
function byInput(matrices: Matrix[], from: number, to: number) {
  const outputs = matrices.length * matrices[0]!.rows;
  const data = new Float32Array((to - from) * outputs);
  for (const [m, { rows, columns, weights }] of matrices.entries()) {
    for (let row = 0; row < rows; row++) {
      for (let i = from; i < to; i++) {
        data[(i - from) * outputs + m * rows + row] = weights[row * columns + i]!;
      }
    }
  }
  return tensor(data, [to - from, outputs]);
}

const biasOf = (matrices: Matrix[]) =>
  byInput(matrices, matrices[0]!.columns - 1, matrices[0]!.columns).data;

function quantised({ data, shape }: ReturnType<typeof byInput>): [Value, Value, Value] {
  const outputs = shape[1]!;
  const scales = new Float32Array(outputs).fill(1e-12);
  const weights = new Int8Array(data.length);
  for (let i = 0; i < data.length; i++) {
    scales[i % outputs] = Math.max(scales[i % outputs]!, Math.abs(data[i]!) / MAX_WEIGHT);
  }
  for (let i = 0; i < data.length; i++) weights[i] = Math.round(data[i]! / scales[i % outputs]!);
  return [
    constant(tensor(weights, [1, ...shape])),
    constant(tensor(scales, [1, outputs])),
    constant(tensor(new Int8Array(outputs), [1, outputs])),
  ];
}

const timeFirst = (x: Value) => op("Transpose", [x], { perm: [1, 0, 2] });

/** Over [time, batch, inputs]; gives all states and the last one. */
function lstm(
  x: Value,
  { gates: [cell, keep, forget, show], backwards }: Lstm,
  lengths: Value | null = null,
) {
  const gates = [keep, show, forget, cell];
  const inputs = cell.columns - 1 - cell.rows;
  const bias = new Float32Array(8 * cell.rows);
  bias.set(biasOf(gates));
  const b = constant(tensor(bias, [1, bias.length]));
  const attributes = { hidden_size: cell.rows, direction: backwards ? "reverse" : "forward" };
  const [w, ...wScale] = quantised(byInput(gates, 0, inputs));
  const [r, ...rScale] = quantised(byInput(gates, inputs, cell.columns - 1));
  return node(
    "com.microsoft.DynamicQuantizeLSTM",
    [x, w, r, b, lengths, null, null, null, ...wScale, ...rScale],
    [[], []],
    attributes,
  );
}

/**
 * The network as a graph from `strips` [lanes, 1, steps × stride, height] to `chances` [steps,
 * lanes, outputs]. `lengths` has the steps that each lane fills: a long stretch of bare paper would
 * upset the backward pass. Unlike Tesseract it pads with grey, not noise, and clips no cell state.
 */
export function lineGraph(network: LineNetwork): Graph {
  const { height, convolution, stride, softmax } = network;
  const [summary, ...along] = network.lstms as [Lstm, ...Lstm[]];
  const channels = convolution.rows;
  // Strips lie on their side, [lane, 1, x, y], so Tesseract's kernels need no reordering.
  const strips = input("strips", [ANY, 1, ANY, height]);
  const kernel = convolution.weights.filter((_, i) => i % 10 < 9);
  const convolved = op(
    "Conv",
    [
      strips,
      constant(tensor(kernel, [channels, 1, 3, 3])),
      constant(tensor(biasOf([convolution]))),
    ],
    { pads: [1, 1, 1, 1] },
  );
  const window = [stride, stride];
  // Tanh rises, so it can follow the pooling and touch a ninth of the values.
  const pooled = op("Tanh", [
    op("MaxPool", [convolved], { kernel_shape: window, strides: window }),
  ]);
  // Channels are moved last on their own, which ONNX Runtime does for nothing after the pooling.
  const pixels = op("Transpose", [pooled], { perm: [0, 2, 3, 1] });
  const columns = op("Reshape", [pixels, integers([-1, Math.floor(height / stride), channels])]);
  const [, summed] = lstm(timeFirst(columns), summary);
  const shape = op("Concat", [op("Shape", [pixels], { end: 2 }), integers([-1])], { axis: 0 });
  const lengths = input("lengths", [ANY], "int32");
  let x = timeFirst(op("Reshape", [summed, shape]));
  for (const layer of along) x = op("Squeeze", [lstm(x, layer, lengths)[0], integers([1])]);
  const product = op("MatMul", [x, constant(byInput([softmax], 0, softmax.columns - 1))]);
  const logits = op("Add", [product, constant(tensor(biasOf([softmax])))]);
  return { chances: op("Softmax", [logits], { axis: -1 }) };
}
