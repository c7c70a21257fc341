import { maxPool } from "../convolution.js";
import type { Value } from "../graph.js";
import { batchNorm, conv, type Net } from "../layers.js";
import { add, relu } from "../ops.js";
import { featuresOf, type ImageFeatures, imagenetColours } from "./image.js";

/** ResNet-18 (He et al., 2016), on grey levels of [batch, 1, rows, columns]. */
export function resnet18(net: Net, grey: Value): ImageFeatures {
  const unit = (
    name: string,
    norm: string,
    x: Value,
    outputs: number,
    kernel: number,
    stride = 1,
  ) => batchNorm(net, norm, conv(net, name, x, outputs, kernel, { stride, bias: false }));

  let x = relu(unit("conv1", "bn1", imagenetColours(grey), 64, 7, 2));
  x = maxPool(x, 3, { stride: 2, padding: 1 });
  for (const [stage, channels] of [64, 128, 256, 512].entries()) {
    for (const at of [`layer${stage + 1}.0`, `layer${stage + 1}.1`]) {
      const stride = channels / x.shape[1]!;
      const inner = relu(unit(`${at}.conv1`, `${at}.bn1`, x, channels, 3, stride));
      if (stride > 1) x = unit(`${at}.downsample.0`, `${at}.downsample.1`, x, channels, 1, stride);
      x = relu(add(x, unit(`${at}.conv2`, `${at}.bn2`, inner, channels, 3)));
    }
  }
  return featuresOf(x);
}
