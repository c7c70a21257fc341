import type { Tensor, TensorData } from "./tensor.js";

/** A size that is known only when the graph runs. Sums and products of it stay unknown. */
export const ANY = Number.NaN;

export type ElementType = "float32" | "int32" | "uint8" | "int8" | "int64" | "bool";

/** Numbers are integers, as most of ONNX's attributes are; write a float as `{ float: 0.5 }`. */
export type Attribute = number | number[] | string | string[] | { float: number };

export interface Node {
  /** An ONNX operator of opset 20, or one of ONNX Runtime's own as `com.microsoft.Name`. */
  operator: string;
  /** Null leaves out an optional input. */
  inputs: (Value | null)[];
  attributes: Record<string, Attribute>;
  outputs: Value[];
}

/** A tensor in a graph. A graph is no more than the values that its outputs were made from. */
export interface Value {
  shape: number[];
  source:
    | { input: string; type: ElementType }
    | { data: TensorData | BigInt64Array }
    | { node: Node };
  /** For each value that this one was made from, how to get its gradient from this one's. */
  gradients?: [Value, (gradient: Value) => Value][];
}

/** A network, as its named outputs. */
export type Graph = Record<string, Value>;

/** A tensor that is given to each run under this name. */
export function input(name: string, shape: number[], type: ElementType = "float32"): Value {
  return { shape, source: { input: name, type } };
}

export function constant({ shape, data }: Tensor): Value {
  return { shape, source: { data } };
}

export function scalar(value: number): Value {
  return constant({ shape: [], data: Float32Array.of(value) });
}

/** The 64-bit integers in which ONNX takes shapes, axes and bounds. */
export function integers(values: number[], shape = [values.length]): Value {
  return { shape, source: { data: BigInt64Array.from(values, BigInt) } };
}

/**
 * Any ONNX operator, with a shape for each output. Only gradients and the layers built on this one
 * read those shapes, so `[]` will do where nothing of that kind follows.
 * @example const [states] = node("LSTM", [x, w, r, b], [[ANY, 1, 1, 96]], { hidden_size: 96 });
 */
export function node<const Shapes extends number[][]>(
  operator: string,
  inputs: Node["inputs"],
  shapes: Shapes,
  attributes: Node["attributes"] = {},
): { [Index in keyof Shapes]: Value } {
  const made: Node = { operator, inputs, attributes, outputs: [] };
  made.outputs = shapes.map((shape) => ({ shape, source: { node: made } }));
  return made.outputs as { [Index in keyof Shapes]: Value };
}

/**
 * Any ONNX operator with one output, by default of its first input's shape.
 * @example op("Softmax", [logits], { axis: -1 })
 */
export function op(
  operator: string,
  inputs: Node["inputs"],
  attributes: Node["attributes"] = {},
  shape: number[] = inputs[0]!.shape,
): Value {
  return node(operator, inputs, [shape], attributes)[0];
}

/** All that `roots` depend on, each after its own `parents`. No recursion: graphs run deep. */
export function ancestry(roots: Value[], parents: (value: Value) => Value[]): Value[] {
  const opened = new Set<Value>();
  const done = new Set<Value>();
  const stack = roots.toReversed();
  while (stack.length > 0) {
    const value = stack.at(-1)!;
    if (opened.has(value)) done.add(stack.pop()!);
    else stack.push(...parents(value).toReversed());
    opened.add(value);
  }
  return [...done];
}

/** The number of elements in a shape. */
export function sizeOf(shape: number[]): number {
  return shape.reduce((product, size) => product * size, 1);
}
