// Operators that can be differentiated. Their gradients need shapes that are known in full.
import { ancestry, integers, type Node, node, op, scalar, sizeOf, type Value } from "./graph.js";

/** Gives `result` the rules for its operands' gradients. */
export function differentiable(result: Value, ...gradients: NonNullable<Value["gradients"]>) {
  return Object.assign(result, { gradients }) as Value;
}

/** The gradient of a scalar for each of `variables`, by reverse accumulation; null where none. */
export function gradientsOf(loss: Value, variables: Value[]): (Value | null)[] {
  const operandsOf = (value: Value) => (value.gradients ?? []).map(([operand]) => operand);
  const order = ancestry([loss], operandsOf);
  const varying = new Set(variables);
  for (const value of order) if (operandsOf(value).some((x) => varying.has(x))) varying.add(value);

  const sums = new Map([[loss, scalar(1)]]);
  for (const value of order.reverse()) {
    for (const [operand, rule] of value.gradients ?? []) {
      if (!varying.has(operand)) continue;
      const [before, part] = [sums.get(operand), rule(sums.get(value)!)];
      sums.set(operand, before ? add(before, part) : part);
    }
  }
  return variables.map((variable) => sums.get(variable) ?? null);
}

function broadcast(a: number[], b: number[]): number[] {
  const rank = Math.max(a.length, b.length);
  return Array.from({ length: rank }, (_, i) => Math.max(a.at(i - rank) ?? 1, b.at(i - rank) ?? 1));
}

/** Sums a gradient over the axes along which an operand of this shape was repeated. */
function unbroadcast(gradient: Value, shape: number[]): Value {
  const rank = gradient.shape.length;
  const axes = [...gradient.shape.keys()].filter(
    (axis) => gradient.shape[axis] !== (shape.at(axis - rank) ?? 1),
  );
  return reshape(axes.length > 0 ? sum(gradient, axes) : gradient, shape);
}

function binary(operator: string, a: Value, b: Value): Value {
  return op(operator, [a, b], {}, broadcast(a.shape, b.shape));
}

export function add(a: Value, b: Value): Value {
  return differentiable(
    binary("Add", a, b),
    [a, (g) => unbroadcast(g, a.shape)],
    [b, (g) => unbroadcast(g, b.shape)],
  );
}

export function subtract(a: Value, b: Value): Value {
  return differentiable(
    binary("Sub", a, b),
    [a, (g) => unbroadcast(g, a.shape)],
    [b, (g) => scale(unbroadcast(g, b.shape), -1)],
  );
}

export function multiply(a: Value, b: Value): Value {
  return differentiable(
    binary("Mul", a, b),
    [a, (g) => unbroadcast(multiply(g, b), a.shape)],
    [b, (g) => unbroadcast(multiply(g, a), b.shape)],
  );
}

export function scale(x: Value, factor: number): Value {
  return multiply(x, scalar(factor));
}

/** `shape` may hold one `ANY`, which stands for whatever is left. */
export function reshape(x: Value, shape: number[]): Value {
  if (shape.length === x.shape.length && shape.every((size, i) => size === x.shape[i])) return x;
  const rest = sizeOf(x.shape) / sizeOf(shape.filter((size) => !Number.isNaN(size)));
  const known = shape.map((size) => size || rest);
  const result = op("Reshape", [x, integers(known.map((size) => size || -1))], {}, known);
  return differentiable(result, [x, (g) => reshape(g, x.shape)]);
}

export function transpose(x: Value, perm: number[]): Value {
  const shape = perm.map((axis) => x.shape[axis]!);
  const back = perm.map((_, axis) => perm.indexOf(axis));
  return differentiable(op("Transpose", [x], { perm }, shape), [x, (g) => transpose(g, back)]);
}

/** Entries `start` up to `end` along one axis. */
export function slice(x: Value, axis: number, start: number, end: number): Value {
  const bounds = [start, end, axis].map((bound) => integers([bound]));
  const result = op("Slice", [x, ...bounds], {}, x.shape.with(axis, end - start));
  const margin = (size: number) => x.shape.map(() => 0).with(axis, size);
  const margins = () => integers([...margin(start), ...margin(x.shape[axis]! - end)]);
  return differentiable(result, [x, (g) => op("Pad", [g, margins()], {}, x.shape)]);
}

export function concat(parts: Value[], axis: number): Value {
  const ends = [0];
  for (const part of parts) ends.push(ends.at(-1)! + part.shape.at(axis)!);
  const result = op("Concat", parts, { axis }, parts[0]!.shape.with(axis, ends.at(-1)!));
  const rule = (i: number) => (g: Value) => slice(g, axis, ends[i]!, ends[i + 1]!);
  return differentiable(result, ...parts.map((x, i): [Value, (g: Value) => Value] => [x, rule(i)]));
}

/** The rows of `table` that 32-bit `ids` name. */
export function gather(table: Value, ids: Value): Value {
  const result = op("Gather", [table, ids], {}, [...ids.shape, ...table.shape.slice(1)]);
  const scatter = (g: Value) => {
    const rows = op("Cast", [reshape(ids, [...ids.shape, 1])], { to: 7 });
    return op("ScatterND", [expand(scalar(0), table.shape), rows, g], { reduction: "add" });
  };
  return differentiable(result, [table, scatter]);
}

export function expand(x: Value, shape: number[]): Value {
  const result = op("Expand", [x, integers(shape)], {}, shape);
  return differentiable(result, [x, (g) => unbroadcast(g, x.shape)]);
}

function reduce(operator: string, x: Value, axes: number[]): Value {
  const shape = axes.reduce((kept, axis) => kept.with(axis, 1), x.shape);
  return op(operator, [x, integers(axes)], {}, shape);
}

/** Each of `axes` stays, with a size of one. */
export function sum(x: Value, axes: number[]): Value {
  return differentiable(reduce("ReduceSum", x, axes), [x, (g) => expand(g, x.shape)]);
}

/** Each of `axes` stays, with a size of one. */
export function mean(x: Value, axes: number[]): Value {
  const result = reduce("ReduceMean", x, axes);
  const share = sizeOf(result.shape) / sizeOf(x.shape);
  return differentiable(result, [x, (g) => expand(scale(g, share), x.shape)]);
}

/** Swaps the last two axes. ONNX Runtime folds this into a product that follows it. */
export function flip(x: Value): Value {
  const axes = [...x.shape.keys()];
  return transpose(x, [...axes.slice(0, -2), axes.length - 1, axes.length - 2]);
}

/** The matrix product over the last two axes; the others are broadcast. */
export function matmul(a: Value, b: Value): Value {
  const batch = broadcast(a.shape.slice(0, -2), b.shape.slice(0, -2));
  return differentiable(
    op("MatMul", [a, b], {}, [...batch, a.shape.at(-2)!, b.shape.at(-1)!]),
    [a, (g) => unbroadcast(matmul(g, flip(b)), a.shape)],
    [b, (g) => unbroadcast(matmul(flip(a), g), b.shape)],
  );
}

/** x Wᵀ + b for x of [rows, inputs] and W of [outputs, inputs]. */
export function affine(x: Value, weight: Value, bias: Value): Value {
  return differentiable(
    op("Gemm", [x, weight, bias], { transB: 1 }, [x.shape[0]!, weight.shape[0]!]),
    [x, (g) => op("Gemm", [g, weight], {}, x.shape)],
    [weight, (g) => op("Gemm", [g, x], { transA: 1 }, weight.shape)],
    [bias, (g) => unbroadcast(g, bias.shape)],
  );
}

/** An operator that works on each element, with its slope in terms of its result. */
function elementwise(
  operator: string,
  x: Value,
  slope: (y: Value) => Value,
  attributes: Node["attributes"] = {},
): Value {
  const y = op(operator, [x], attributes);
  return differentiable(y, [x, (g) => multiply(g, slope(y))]);
}

export function relu(x: Value): Value {
  return elementwise("Relu", x, (y) => op("Sign", [y]));
}

export function sigmoid(x: Value): Value {
  return elementwise("Sigmoid", x, (y) => subtract(y, multiply(y, y)));
}

export function tanh(x: Value): Value {
  return elementwise("Tanh", x, (y) => subtract(scalar(1), multiply(y, y)));
}

/** x σ(x), whose slope is σ(x) + y (1 − σ(x)) (Ramachandran, Zoph and Le, 2017). */
export function silu(x: Value): Value {
  const gate = sigmoid(x);
  const y = binary("Mul", x, gate);
  return differentiable(y, [x, (g) => multiply(g, add(gate, subtract(y, multiply(y, gate))))]);
}

/** x Φ(x), whose slope is Φ(x) + x φ(x) (Hendrycks and Gimpel, 2016). */
export function gelu(x: Value): Value {
  return elementwise("Gelu", x, () => {
    const below = scale(add(op("Erf", [scale(x, Math.SQRT1_2)]), scalar(1)), 0.5);
    const exponent = add(scale(multiply(x, x), -0.5), scalar(-Math.log(2 * Math.PI) / 2));
    return add(below, multiply(x, op("Exp", [exponent])));
  });
}

/** The same paper's approximation of GELU by tanh, which equals x σ(a x + b x³). */
export function geluTanh(x: Value): Value {
  const a = 2 * Math.sqrt(2 / Math.PI);
  const b = 0.044715 * a;
  const slope = (y: Value) => {
    const square = multiply(x, x);
    const gate = sigmoid(multiply(x, add(scale(square, b), scalar(a))));
    const inner = add(scale(square, 3 * b), scalar(a));
    return add(gate, multiply(subtract(y, multiply(y, gate)), inner));
  };
  return elementwise("Gelu", x, slope, { approximate: "tanh" });
}

/** Over the last axis. */
export function softmax(x: Value): Value {
  const y = op("Softmax", [x]);
  return differentiable(y, [x, (g) => multiply(y, subtract(g, sum(multiply(g, y), [-1])))]);
}

/** Over the last axis. */
export function logSoftmax(x: Value): Value {
  const y = op("LogSoftmax", [x]);
  return differentiable(y, [x, (g) => subtract(g, multiply(op("Exp", [y]), sum(g, [-1])))]);
}

/** Standardises the last axis, then scales and shifts it (Ba, Kiros and Hinton, 2016). */
export function normalise(x: Value, gain: Value, shift: Value, epsilon: number): Value {
  const row = x.shape.with(-1, 1);
  const [y, centre, sharpness] = node("LayerNormalization", [x, gain, shift], [x.shape, row, row], {
    epsilon: { float: epsilon },
  });
  const standard = multiply(subtract(x, centre), sharpness);
  const towardsInput = (g: Value) => {
    const scaled = multiply(g, gain);
    const along = multiply(standard, mean(multiply(scaled, standard), [-1]));
    return multiply(subtract(subtract(scaled, mean(scaled, [-1])), along), sharpness);
  };
  return differentiable(
    y,
    [x, towardsInput],
    [gain, (g) => unbroadcast(multiply(g, standard), gain.shape)],
    [shift, (g) => unbroadcast(g, shift.shape)],
  );
}
