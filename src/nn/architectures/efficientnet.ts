// EfficientNet (Tan and Le, 2019), with the names and rounding of timm.
import { globalPool } from "../convolution.js";
import type { Value } from "../graph.js";
import { batchNorm, type ConvOptions, conv, type Net } from "../layers.js";
import { add, multiply, sigmoid, silu } from "../ops.js";
import { featuresOf, type ImageFeatures, imagenetColours } from "./image.js";

/** Table 1 of the paper, which is B0. */
const STAGES = [
  { expansion: 1, kernel: 3, stride: 1, channels: 16, layers: 1 },
  { expansion: 6, kernel: 3, stride: 2, channels: 24, layers: 2 },
  { expansion: 6, kernel: 5, stride: 2, channels: 40, layers: 2 },
  { expansion: 6, kernel: 3, stride: 2, channels: 80, layers: 3 },
  { expansion: 6, kernel: 5, stride: 1, channels: 112, layers: 3 },
  { expansion: 6, kernel: 5, stride: 2, channels: 192, layers: 4 },
  { expansion: 6, kernel: 3, stride: 1, channels: 320, layers: 1 },
];

export interface Scaling {
  wider: number;
  deeper: number;
  /** Weights ported from TensorFlow expect its padding and its epsilon. */
  tensorflow: boolean;
}

/** To the nearest multiple of eight that loses no more than a tenth. */
export function widen(channels: number, { wider }: Scaling): number {
  const rounded = Math.round((channels * wider) / 8) * 8;
  return rounded < 0.9 * channels * wider ? rounded + 8 : rounded;
}

/** On grey levels of [batch, 1, rows, columns]. */
export function efficientnet(net: Net, grey: Value, scaling: Scaling): ImageFeatures {
  const unit = (
    name: string,
    norm: string,
    x: Value,
    outputs: number,
    kernel = 1,
    options: ConvOptions = {},
  ) => {
    const padding = scaling.tensorflow && options.stride === 2 ? "same" : kernel >> 1;
    const mixed = conv(net, name, x, outputs, kernel, { ...options, padding, bias: false });
    return batchNorm(net, norm, mixed, scaling.tensorflow ? 1e-3 : 1e-5);
  };

  const mbconv = (
    at: string,
    x: Value,
    { expansion, kernel, stride, channels }: (typeof STAGES)[0],
  ) => {
    const [inputs, outputs] = [x.shape[1]!, widen(channels, scaling)];
    const inner = inputs * expansion;
    const [wide, norm, narrow, lastNorm] =
      expansion === 1
        ? [x, "bn1", "conv_pw", "bn2"]
        : [silu(unit(`${at}.conv_pw`, `${at}.bn1`, x, inner)), "bn2", "conv_pwl", "bn3"];
    const filtered = silu(
      unit(`${at}.conv_dw`, `${at}.${norm}`, wide, inner, kernel, { stride, depthwise: true }),
    );
    const squeezed = silu(conv(net, `${at}.se.conv_reduce`, globalPool(filtered), inputs / 4, 1));
    const excited = multiply(
      filtered,
      sigmoid(conv(net, `${at}.se.conv_expand`, squeezed, inner, 1)),
    );
    const y = unit(`${at}.${narrow}`, `${at}.${lastNorm}`, excited, outputs);
    return stride === 1 && inputs === outputs ? add(x, y) : y;
  };

  let x = silu(
    unit("conv_stem", "bn1", imagenetColours(grey), widen(32, scaling), 3, { stride: 2 }),
  );
  for (const [index, stage] of STAGES.entries())
    for (let layer = 0; layer < Math.ceil(stage.layers * scaling.deeper); layer++)
      x = mbconv(`blocks.${index}.${layer}`, x, layer === 0 ? stage : { ...stage, stride: 1 });
  return featuresOf(silu(unit("conv_head", "bn2", x, widen(1280, scaling))));
}
