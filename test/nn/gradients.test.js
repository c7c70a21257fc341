import { expect, test } from "vitest";
import { BACKBONES } from "../../src/nn/backbones.js";
import { convolve, globalPool, maxPool, normaliseBatch } from "../../src/nn/convolution.js";
import { constant, input, op, sizeOf } from "../../src/nn/graph.js";
import { fixedNet } from "../../src/nn/layers.js";
import * as ops from "../../src/nn/ops.js";
import { backboneWeights } from "../../src/nn/prepare.js";
import { openSession } from "../../src/nn/runtime.js";
import { tensor } from "../../src/nn/tensor.js";
import { seeded, shuffled } from "../../src/stats/random.js";
import { dot, gap, grey, noise, reference } from "./made.js";

const fixed = (name, shape) => constant(tensor(noise(name, sizeOf(shape)), shape));
const lossOf = (y) => ops.sum(ops.multiply(y, fixed("loss", y.shape)), [...y.shape.keys()]);
const conv = (window) => (x, kernels, bias) => convolve(x, kernels, bias ?? null, window);
const known = { mean: fixed("mean", [3]), variance: op("Exp", [fixed("variance", [3])]) };

// biome-ignore format: a table
const CASES = [
  ["add", ops.add, [2, 1, 3], [4, 1]],
  ["subtract", ops.subtract, [3], [2, 3]],
  ["multiply", ops.multiply, [2, 3, 2, 2], [2, 3, 1, 1]],
  ["multiply by a row", ops.multiply, [2, 3, 2], [2]],
  ["a value used twice", (x) => ops.multiply(x, ops.scale(x, 3)), [4]],
  ["reshape", (x) => ops.reshape(x, [3, Number.NaN]), [2, 6]],
  ["transpose", (x) => ops.transpose(x, [1, 2, 0]), [2, 3, 4]],
  ["slice", (x) => ops.slice(x, 1, 1, 3), [2, 4, 2]],
  ["concat", (a, b) => ops.concat([a, b], -1), [2, 3], [2, 1]],
  ["gather", (x) => ops.gather(x, constant(tensor(Int32Array.of(2, 0, 2, 2), [2, 2]))), [4, 3]],
  ["expand", (x) => ops.expand(x, [2, 3, 4]), [3, 1]],
  ["sum", (x) => ops.sum(x, [0, -1]), [2, 3, 4]],
  ["mean", (x) => ops.mean(x, [1]), [2, 3, 4]],
  ["matmul", ops.matmul, [2, 3, 4], [4, 2]],
  ["affine", ops.affine, [2, 3], [4, 3], [4]],
  ...["relu", "sigmoid", "tanh", "silu", "gelu", "geluTanh", "softmax", "logSoftmax"].map((name) => [name, { ...ops }[name], [3, 4]]),
  ["layer norm", (...all) => ops.normalise(...all, 1e-5), [2, 2, 5], [5], [5]],
  ["batch norm", (...all) => normaliseBatch(...all, 1e-5).y, [2, 3, 2, 2], [3], [3]],
  ["batch norm of vectors", (...all) => normaliseBatch(...all, 1e-5).y, [5, 3], [3], [3]],
  ["frozen batch norm", (...all) => normaliseBatch(...all, 1e-5, known).y, [2, 3, 2, 2], [3], [3]],
  ["convolution", conv(), [2, 2, 4, 5], [3, 2, 3, 3], [3]],
  ["convolution of one channel", conv({ padding: 0 }), [2, 1, 4, 5], [3, 1, 3, 3], [3]],
  ["strided convolution", conv({ stride: 2 }), [2, 2, 4, 5], [3, 2, 3, 3]],
  ["patches", conv({ stride: 2, padding: 0 }), [2, 1, 4, 5], [3, 1, 2, 2]],
  ["pointwise", conv(), [2, 3, 2, 3], [4, 3, 1, 1], [4]],
  ["strided pointwise", conv({ stride: 2 }), [2, 3, 4, 3], [4, 3, 1, 1]],
  ["depthwise", conv(), [2, 3, 4, 5], [3, 1, 5, 5]],
  ["wide depthwise", conv(), [2, 16, 3, 2], [16, 1, 3, 3], [16]],
  ["strided depthwise", conv({ stride: 2 }), [2, 3, 6, 5], [3, 1, 5, 5]],
  ["strided depthwise that leaves an edge unread", conv({ stride: 3, padding: 0 }), [2, 2, 8, 7], [2, 1, 3, 3]],
  ["strided depthwise, padded as TensorFlow", conv({ stride: 2, padding: "same" }), [2, 2, 4, 5], [2, 1, 3, 3]],
  ["max pool", (x) => maxPool(x, 2), [2, 2, 5, 4]],
  ["overlapping max pool", (x) => maxPool(x, 3, { stride: 2, padding: 1 }), [2, 2, 5, 4]],
  ["global pool", globalPool, [2, 3, 2, 2]],
];

test.each(CASES)(
  "the gradient of %s matches finite differences",
  async (_, operator, ...shapes) => {
    const variables = shapes.map((shape, i) => input(`x${i}`, shape));
    const loss = lossOf(operator(...variables));
    const session = await openSession({ loss, ...ops.gradientsOf(loss, variables) });
    // Evenly spread numbers, so that no step crosses zero or changes a maximum.
    const spread = (count) => Array.from({ length: count }, (_, i) => ((i + 0.25) / count) * 4 - 2);
    const draw = (shape, i) => Float32Array.from(shuffled(spread(sizeOf(shape)), seeded(i)));
    const feeds = Object.fromEntries(
      shapes.map((shape, i) => [`x${i}`, tensor(draw(shape, i), shape)]),
    );
    const gradients = await session.run(feeds);
    const step = 2 ** -7;
    for (const [index, { shape, data }] of Object.values(feeds).entries()) {
      const slopes = [];
      for (const [i, value] of data.entries()) {
        const at = async (shift) => {
          data[i] = value + shift;
          return (await session.run(feeds)).loss.data[0];
        };
        slopes.push(((await at(step)) - (await at(-step))) / (2 * step));
        data[i] = value;
      }
      expect(gradients[index].shape).toEqual(shape);
      expect(gap(gradients[index].data, slopes)).toBeLessThan(2e-3);
    }
  },
);

test("of equal maxima, only one gets the gradient", async () => {
  const x = input("x", [1, 1, 2, 2]);
  const [gradient] = ops.gradientsOf(ops.sum(maxPool(x, 2), [0, 1, 2, 3]), [x]);
  const session = await openSession({ gradient });
  const result = await session.run({ x: tensor(new Float32Array(4), x.shape) });
  expect([...result.gradient.data].sort()).toEqual([0, 0, 0, 1]);
});

const FEATURES = {
  "efficientnet-b0": (network, net) => {
    const pages = tensor(new Float32Array(grey(75, 64, 3).data), [3, 1, 75, 64]);
    return network(net, constant(pages)).pooled;
  },
  distilbert: (network, net) => {
    const ids = tensor(Int32Array.from(reference.texts.distilbert.ids.slice(0, 24)), [2, 12]);
    const mask = tensor(new Float32Array(24).fill(1, 0, 19), [2, 12]);
    const { first, mean } = network(net, constant(ids), constant(mask));
    return ops.add(first, mean);
  },
};

test.each(Object.entries(reference.gradients))(
  "all gradients of %s match PyTorch's",
  async (name, expected) => {
    const saved = fixedNet([await backboneWeights(name)]);
    const [variables, feeds] = [{}, {}];
    const net = {
      weight(key, shape) {
        feeds[`w/${key}`] = tensor(saved.weight(key, shape).source.data, shape);
        variables[key] = input(`w/${key}`, shape);
        return variables[key];
      },
      training: {
        learns: () => true,
        track() {},
        mask: () => constant(tensor(Float32Array.of(1), [])),
      },
    };
    const loss = lossOf(FEATURES[name](BACKBONES[name].network, net));
    const keys = Object.keys(expected);
    const session = await openSession({
      ...ops.gradientsOf(
        loss,
        keys.map((key) => variables[key]),
      ),
    });
    const gradients = await session.run(feeds);
    await session.close();

    // A bias that a normalisation cancels has no gradient but rounding error, hence the floor.
    const floor = 1e-2 * Math.max(...Object.values(expected).map(([length]) => length));
    const errors = keys.map((key, i) => {
      const { data } = gradients[i];
      const direction = noise(key.replace("distilbert.", ""), data.length);
      const ours = [Math.sqrt(dot(data, data)), dot(data, direction)];
      return gap(ours, expected[key]) / Math.max(expected[key][0], floor);
    });
    expect(Math.max(...errors)).toBeLessThan(1e-4);
  },
);
