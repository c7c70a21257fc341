// Operators on feature maps of [batch, channels, rows, columns], with their gradients.
import { ANY, integers, type Node, node, op, scalar, sizeOf, type Value } from "./graph.js";
import {
  add,
  concat,
  differentiable,
  expand,
  flip,
  matmul,
  multiply,
  reshape,
  scale,
  slice,
  subtract,
  sum,
  transpose,
} from "./ops.js";

export interface Window {
  stride?: number;
  /** On each side; by default half the kernel. "same" pads as TensorFlow does. */
  padding?: number | "same";
}

type Quad = [number, number, number, number];

/** The output's rows and columns, and the padding at the top, left, bottom and right. */
function geometry(x: Value, kernel: number, { stride = 1, padding = kernel >> 1 }: Window) {
  const sizes = x.shape.slice(2);
  const margins = sizes.map((size) =>
    padding === "same"
      ? Math.max(0, (Math.ceil(size / stride) - 1) * stride + kernel - size)
      : 2 * padding,
  );
  const pads = [Math.floor, Math.ceil].flatMap((round) => margins.map((both) => round(both / 2)));
  const output = sizes.map((size, i) => Math.floor((size + margins[i]! - kernel) / stride) + 1);
  const placing: Node["attributes"] = pads.includes(ANY) ? { auto_pad: "SAME_UPPER" } : { pads };
  const attributes = { ...placing, kernel_shape: [kernel, kernel], strides: [stride, stride] };
  return { output, pads, stride, attributes };
}

/** With square kernels of [outputs, channels, k, k], or of [channels, 1, k, k] for depthwise. */
export function convolve(x: Value, kernels: Value, bias: Value | null, window: Window = {}): Value {
  const [batch, channels, rows, columns] = x.shape as Quad;
  const [outputs, depth, kernel] = kernels.shape as Quad;
  const { output, pads, stride, attributes } = geometry(x, kernel, window);
  const group = channels / depth;
  const y = op("Conv", [x, kernels, bias], { ...attributes, group }, [batch, outputs, ...output]);

  const flat = (map: Value) => reshape(map, [batch, ANY, sizeOf(output)]);
  const pointwise = kernel === 1 && stride === 1 && group === 1 && pads[0] === 0;

  const towardsInput = (g: Value) => {
    if (pointwise)
      return reshape(matmul(flip(reshape(kernels, [outputs, depth])), flat(g)), x.shape);
    const output_padding = [rows, columns].map(
      (size, i) => (size + pads[i]! + pads[i + 2]! - kernel) % stride,
    );
    return op("ConvTranspose", [g, kernels], { ...attributes, group, output_padding }, x.shape);
  };
  const towardsKernels = (g: Value) => {
    if (group > 1 && stride > 1) return correlateStrided(g, x, pads, kernel, stride);
    const each =
      group > 1
        ? correlate(g, pad(x, pads), kernel)
        : matmul(flat(g), flip(flat(pointwise ? x : taps(pad(x, pads), kernel, stride, output))));
    return reshape(sum(each, [0]), kernels.shape);
  };
  differentiable(y, [x, towardsInput], [kernels, towardsKernels]);
  if (bias) y.gradients!.push([bias, channelSum]);
  return y;
}

/** With a list of axes, Pad would break where ONNX Runtime moves channels last for a GPU. */
function pad(x: Value, [top, left, bottom, right]: number[]): Value {
  const [batch, channels, rows, columns] = x.shape as Quad;
  const shape = [batch, channels, top! + rows + bottom!, left! + columns + right!];
  return op("Pad", [x, integers([0, 0, top!, left!, 0, 0, bottom!, right!])], {}, shape);
}

/** What each of a kernel's taps reads, one below another. */
function taps(padded: Value, kernel: number, stride: number, output: number[]): Value {
  const each = Array.from({ length: kernel ** 2 }, (_, tap) => {
    const start = [Math.floor(tap / kernel), tap % kernel];
    const end = start.map((first, i) => first + (output[i]! - 1) * stride + 1);
    const bounds = [start, end, [2, 3], [stride, stride]].map((list) => integers(list));
    return op("Slice", [padded, ...bounds], {}, [...padded.shape.slice(0, 2), ...output]);
  });
  return concat(each, 2);
}

/**
 * Each channel of `g` against the same channel of `padded`, at k × k offsets. It multiplies k copies
 * of `g`, each a row further down, by k of `padded`, each a column further left: `taps` copies k².
 */
function correlate(g: Value, padded: Value, k: number): Value {
  const [batch, channels, rows, columns] = padded.shape as Quad;
  const length = rows * columns + k - 1;
  const zeros = (count: number) => expand(scalar(0), [batch, channels, count]);
  const staggered = (map: Value, first: number, step: number) => {
    const line = reshape(map, [batch, channels, ANY]);
    const spare = length - line.shape[2]!;
    const between = zeros(spare + step);
    const copies = Array.from({ length: k }, () => [between, line])
      .flat()
      .slice(1);
    const parts = [zeros(first), ...copies, zeros(spare - first - (k - 1) * step)];
    return reshape(
      concat(
        parts.filter(({ shape }) => shape[2]! > 0),
        2,
      ),
      [batch, channels, k, length],
    );
  };
  return matmul(
    staggered(pad(g, [0, 0, 0, k - 1]), k - 1, columns),
    flip(staggered(padded, k - 1, -1)),
  );
}

/**
 * The same with a stride s, for the whole batch. A strided copy is slow, so `x` is dealt just once
 * into its s × s phases, and the tap at s·p + u is phase u against `g` moved on by p.
 */
function correlateStrided(g: Value, x: Value, [top, left]: number[], k: number, s: number): Value {
  const [batch, channels, rows, columns] = x.shape as Quad;
  const reach = Math.ceil(k / s);
  const [high, wide] = g.shape.slice(2).map((size) => size + reach - 1) as [number, number];
  const padded = pad(x, [top!, left!, s * high - rows - top!, s * wide - columns - left!]);
  const byRow = transpose(reshape(padded, [ANY, high, s, s * wide]), [0, 2, 1, 3]);
  const phases = flip(reshape(byRow, [ANY, high * wide, s]));
  const moved = Array.from({ length: reach ** 2 }, (_, i) => {
    const [down, across] = [Math.floor(i / reach), i % reach];
    return pad(g, [down, across, reach - 1 - down, reach - 1 - across]);
  });
  const lines = (map: Value) => reshape(map, [batch, channels, ANY, high * wide]);
  const products = sum(matmul(lines(concat(moved, 2)), flip(lines(phases))), [0]);
  const woven = transpose(reshape(products, [channels, reach, reach, s, s]), [0, 1, 3, 2, 4]);
  return slice(slice(reshape(woven, [channels, 1, reach * s, reach * s]), 2, 0, k), 3, 0, k);
}

/** The sum of `a` times `b` in each channel. For maps, a matrix product spares writing them out. */
function channelDot(a: Value, b: Value): Value {
  if (a.shape.length === 2) return channelSum(multiply(a, b));
  const line = (map: Value) => reshape(map, [...map.shape.slice(0, 2), 1, ANY]);
  return channelSum(matmul(line(a), flip(line(b))));
}

function channelSum(x: Value): Value {
  return reshape(sum(sum(reshape(x, [x.shape[0]!, x.shape[1]!, ANY]), [2]), [0]), [x.shape[1]!]);
}

export function maxPool(x: Value, kernel: number, window: Window = {}): Value {
  const { output, attributes } = geometry(x, kernel, { stride: kernel, padding: 0, ...window });
  const shape = [...x.shape.slice(0, 2), ...output];
  const towardsInput = (g: Value) => {
    const [, places] = node("MaxPool", [x], [shape, shape], attributes);
    const flat = [expand(scalar(0), [sizeOf(x.shape)]), reshape(places, [ANY]), reshape(g, [ANY])];
    return reshape(op("ScatterElements", flat, { reduction: "add" }), x.shape);
  };
  return differentiable(op("MaxPool", [x], attributes, shape), [x, towardsInput]);
}

/** The mean of each channel, as [batch, channels, 1, 1]. */
export function globalPool(x: Value): Value {
  const y = op("GlobalAveragePool", [x], {}, [...x.shape.slice(0, 2), 1, 1]);
  return differentiable(y, [x, (g) => expand(scale(g, 1 / sizeOf(x.shape.slice(2))), x.shape)]);
}

export interface Moments {
  mean: Value;
  variance: Value;
}

/**
 * Batch normalisation of axis 1 (Ioffe and Szegedy, 2015), by the `known` moments or else by the
 * batch's own, which are returned: the variance unbiased, so it needs two numbers a channel.
 */
export function normaliseBatch(
  x: Value,
  gain: Value,
  shift: Value,
  epsilon: number,
  known?: Moments,
): Moments & { y: Value } {
  const count = sizeOf(x.shape) / x.shape[1]!;
  const spread = (perChannel: Value) =>
    reshape(
      perChannel,
      x.shape.map((size, axis) => (axis === 1 ? size : 1)),
    );
  const centre = known?.mean ?? scale(channelSum(x), 1 / count);
  const centred = subtract(x, spread(centre));
  const variance = known?.variance ?? scale(channelDot(centred, centred), 1 / count);
  const standardised = (times: Value, plus: Value) =>
    op("BatchNormalization", [x, times, plus, centre, variance], { epsilon: { float: epsilon } });
  const y = standardised(gain, shift);

  const sharpness = op("Reciprocal", [op("Sqrt", [add(variance, scalar(epsilon))])]);
  // Without `centred`, which then need not be kept.
  const towardsGain = (g: Value) =>
    multiply(subtract(channelDot(g, x), multiply(channelSum(g), centre)), sharpness);
  const towardsInput = (g: Value) => {
    const factor = spread(multiply(gain, sharpness));
    if (known) return multiply(g, factor);
    const common = standardised(scale(towardsGain(g), 1 / count), scale(channelSum(g), 1 / count));
    return multiply(subtract(g, common), factor);
  };
  differentiable(y, [x, towardsInput], [gain, towardsGain], [shift, channelSum]);
  return { y, mean: centre, variance: scale(variance, count / Math.max(1, count - 1)) };
}
