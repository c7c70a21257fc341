// Eight-bit inference. Weights have a step for each output channel and activations one for each
// token (Yao et al., 2022, ZeroQuant), so a token with huge values spoils no other token.
import { constant, integers, op, scalar, type Value } from "./graph.js";
import { add, gather, multiply, scale } from "./ops.js";
import { type Tensor, tensor } from "./tensor.js";

/**
 * Rounds each row to bytes. x86 CPUs without VNNI add the products of neighbouring bytes in 16
 * bits, and saturate; with each pair's sum kept within ±128, 255 times it always fits.
 */
export function quantise({ shape, data }: Tensor<Float32Array>, layout: "rows" | "columns") {
  const [rows, columns] = shape as [number, number];
  const bytes = new Int8Array(data.length);
  const steps = new Float32Array(rows);
  const [down, across] = layout === "rows" ? [columns, 1] : [1, rows];
  for (let row = 0; row < rows; row++) {
    const weights = data.subarray(row * columns, (row + 1) * columns);
    let peak = 1e-30;
    for (let i = 0; i < columns; i += 2) {
      const first = weights[i]!;
      const second = weights[i + 1] ?? 0;
      peak = Math.max(peak, Math.abs(first), Math.abs(second), Math.abs(first + second));
    }
    steps[row] = peak / 127;
    const factor = 127 / peak;
    for (let i = 0; i < columns; i++)
      bytes[row * down + i * across] = Math.floor(weights[i]! * factor + 0.5);
  }
  return { bytes: tensor(bytes, layout === "rows" ? shape : [columns, rows]), steps };
}

const quantised = new WeakMap<Value, { bytes: Value; step: Value; zero: Value }>();

/** Done once for a value, however many layers read it. */
function quantiseTokens(x: Value) {
  if (quantised.has(x)) return quantised.get(x)!;
  // GELU gives little below zero, so most of the range can go to what is above.
  const level = "node" in x.source && x.source.node.operator === "Gelu" ? 32 : 128;
  const extreme = (operator: string) => op(operator, [x, integers([-1])], {}, x.shape.with(-1, 1));
  const ends = [
    scale(extreme("ReduceMax"), 1 / (255 - level)),
    scale(extreme("ReduceMin"), -1 / level),
  ];
  const step = op("Max", [...ends, scalar(1e-20)]);
  const steps = op("Reshape", [step, integers([-1])]);
  const zero = constant(tensor(Uint8Array.of(level), []));
  // WebGPU cannot expand bytes.
  const zeros = op("Cast", [op("Expand", [scalar(level), op("Shape", [steps])])], { to: 2 });
  const bytes = op("QuantizeLinear", [x, steps, zeros], { axis: -2 });
  quantised.set(x, { bytes, step, zero });
  return { bytes, step, zero };
}

/** x Wᵀ + b for x of [1, tokens, inputs] or [rows, inputs], and W of [outputs, inputs]. */
export function affineInt8(x: Value, weight: Tensor<Float32Array>, bias: Value): Value {
  const { bytes, step, zero } = quantiseTokens(x);
  const stored = quantise(weight, "columns");
  const inputs = [bytes, constant(stored.bytes), scalar(1), constant(tensor(stored.steps)), zero];
  const shape = x.shape.with(-1, weight.shape[0]!);
  return add(multiply(op("com.microsoft.MatMulIntegerToFloat", inputs, {}, shape), step), bias);
}

export function gatherInt8(table: Tensor<Float32Array>, ids: Value): Value {
  const { bytes, steps } = quantise(table, "rows");
  const rows = op("Cast", [gather(constant(bytes), ids)], { to: 1 });
  return multiply(rows, gather(constant(tensor(steps, [steps.length, 1])), ids));
}
