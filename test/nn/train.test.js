import { mkdtempSync, rmSync, truncateSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { globalPool, maxPool } from "../../src/nn/convolution.js";
import { ANY } from "../../src/nn/graph.js";
import { batchNorm, conv, dropout, linear } from "../../src/nn/layers.js";
import { openNetwork } from "../../src/nn/network.js";
import { relu, reshape } from "../../src/nn/ops.js";
import { descend } from "../../src/nn/optimiser.js";
import { tensor } from "../../src/nn/tensor.js";
import { trainNetwork } from "../../src/nn/train.js";
import { normal, seeded } from "../../src/stats/random.js";
import { gap } from "./made.js";

const folder = mkdtempSync(join(tmpdir(), "pagesort-train-"));
afterAll(() => rmSync(folder, { recursive: true }));

const listed = (all) => ({ count: all.length, get: (index) => all[index] });
const adam = (rate) => ({ kind: "adam", rate });

/** Points whose class is whether their signs agree, which no line separates. */
function quadrants(count, seed) {
  const random = seeded(seed);
  return Array.from({ length: count }, () => {
    const x = Float32Array.of(normal(random), normal(random));
    return { inputs: { x: tensor(x) }, target: Number(x[0] * x[1] > 0) };
  });
}

/** Noisy pages ruled across or down. */
function ruled(count, seed, side = 12) {
  const random = seeded(seed);
  return Array.from({ length: count }, (_, index) => {
    const line = (i) => (index % 2 ? i % side : Math.floor(i / side)) % 3 === 0;
    const data = Uint8Array.from(
      { length: side ** 2 },
      (_, i) => (line(i) ? 0 : 130) + 125 * random(),
    );
    return { inputs: { grey: tensor(data, [1, side, side]) }, target: index % 2 };
  });
}

const mlp = (net, { x }) => ({ logits: linear(net, "out", relu(linear(net, "hidden", x, 32)), 2) });
const cnn = (net, { grey }) => {
  const first = relu(batchNorm(net, "norm", maxPool(conv(net, "conv", grey, 16, 3), 2)));
  const second = relu(conv(net, "depthwise", first, 16, 3, { depthwise: true }));
  const pooled = reshape(globalPool(second), [ANY, 16]);
  return { logits: linear(net, "out", dropout(net, pooled, 0.2), 2) };
};
const points = {
  network: mlp,
  examples: listed(quadrants(200, 1)),
  epochs: 3,
  optimiser: adam(0.02),
};
const pages = {
  network: cnn,
  examples: listed(ruled(42, 1)),
  validation: listed(ruled(20, 2)),
  epochs: 8,
  batch: 8,
  optimiser: adam(0.03),
  schedule: "one-cycle",
};

test.each([adam(0.02), { kind: "sgd", rate: 0.1, momentum: 0.9 }])(
  "$kind learns",
  async (optimiser) => {
    const validation = listed(quadrants(100, 2));
    const { curve, kept, parameters } = await trainNetwork({
      ...points,
      validation,
      optimiser,
      epochs: 20,
    });
    expect(curve[kept].validation.accuracy).toBeGreaterThan(0.94);
    expect(parameters).toEqual({ total: 162, trained: 162 });
  },
);

test("two steps of Adam are those of its paper", () => {
  const [weights, moments] = [{ w: tensor(Float32Array.of(1)) }, {}];
  for (const [i, gradient] of [2, -1].entries())
    descend(adam(0.1), i + 1, weights, { w: tensor(Float32Array.of(gradient)) }, moments);
  const second = (0.18 - 0.1) / 0.19 / Math.sqrt((0.999 * 0.004 + 0.001) / (1 - 0.999 ** 2));
  expect(weights.w.data[0]).toBeCloseTo(0.9 - 0.1 * second, 6);
});

test("a convolutional network learns, the same on any number of threads", async () => {
  const trained = await trainNetwork(pages);
  const unseen = ruled(20, 3);
  const { predict } = await openNetwork(cnn, [trained.weights], unseen[0].inputs);
  for (const { inputs, target } of unseen) {
    const { data } = (await predict(inputs)).logits;
    expect(Number(data[1] > data[0])).toBe(target);
  }
  expect(await trainNetwork({ ...pages, threads: 3 })).toEqual(trained);
  expect((await trainNetwork({ ...pages, seed: 1 })).curve).not.toEqual(trained.curve);
});

test("dropout drops its share, anew for each batch, and keeps the mean", async () => {
  const network = (net, { x }) => ({ logits: linear(net, "out", dropout(net, x, 0.25), 2) });
  const weights = [
    {
      "out.weight": tensor(new Float32Array(8000), [2, 4000]),
      "out.bias": tensor(new Float32Array(2)),
    },
  ];
  const examples = listed([{ inputs: { x: tensor(new Float32Array(4000).fill(1)) }, target: 0 }]);
  const moved = async (epochs) => {
    const trained = await trainNetwork({
      network,
      weights,
      examples,
      epochs,
      optimiser: { kind: "sgd", rate: 2e-6 },
    });
    return trained.weights["out.weight"].data.subarray(0, 4000);
  };
  const untouched = (row) => row.filter((x) => x === 0).length / 4000;
  expect(untouched(await moved(1))).toBeCloseTo(0.25, 1);
  expect(Math.max(...(await moved(1))) * 1e6).toBeCloseTo(1 / 0.75, 4);
  expect(Math.abs(untouched(await moved(2)) - 0.25 ** 2)).toBeLessThan(0.015);
});

test("accumulated batches equal one large batch", async () => {
  const whole = await trainNetwork({ ...points, batch: 40 });
  const parts = await trainNetwork({ ...points, batch: 10, accumulate: 4 });
  expect(gap(whole.weights["out.weight"].data, parts.weights["out.weight"].data)).toBeLessThan(
    1e-5,
  );
});

test("soft targets and example weights set the probabilities", async () => {
  const inputs = { x: tensor(Float32Array.of(1, 1)) };
  const examples = listed([
    { inputs, target: [0.6, 0.4], weight: 1.5 },
    { inputs, target: 1, weight: 0.5 },
  ]);
  const { weights } = await trainNetwork({ ...points, examples, epochs: 150, schedule: "cosine" });
  const { data } = (await (await openNetwork(mlp, [weights], inputs)).predict(inputs)).logits;
  expect(1 / (1 + Math.exp(data[1] - data[0]))).toBeCloseTo(0.45, 2);
});

test("frozen layers, and the weights that were given, stay as they are", async () => {
  const { weights } = await trainNetwork({ ...pages, epochs: 1 });
  const before = structuredClone(weights);
  const frozen = (name) => !name.startsWith("out.");
  const tuned = await trainNetwork({ ...pages, epochs: 1, weights: [weights], frozen });
  expect(Object.keys(tuned.weights).sort()).toEqual(["out.bias", "out.weight"]);
  expect(tuned.weights["out.bias"]).not.toEqual(before["out.bias"]);
  expect(weights).toEqual(before);
});

test("it stops when the validation loss does not fall, and keeps the best epoch", async () => {
  const contrary = quadrants(100, 2).map((example) => ({ ...example, target: 1 - example.target }));
  const settings = { ...points, validation: listed(contrary), optimiser: adam(0.005), epochs: 50 };
  const { curve, kept, weights } = await trainNetwork({ ...settings, patience: 4 });
  expect(curve).toHaveLength(5);
  expect(curve[kept].validation.accuracy).toBe(
    Math.max(...curve.map((x) => x.validation.accuracy)),
  );
  expect(kept).toBeLessThan(4);
  expect(
    (await trainNetwork({ ...settings, validation: undefined, epochs: kept + 1 })).weights,
  ).toEqual(weights);

  const halted = await trainNetwork({
    ...settings,
    epochs: 4,
    plateau: { patience: 2, factor: 0 },
  });
  expect(halted.curve.slice(2).map((x) => x.validation)).toEqual([
    curve[2].validation,
    curve[2].validation,
  ]);
});

test("a run that is stopped, or dies, resumes to the same weights", async () => {
  const expected = await trainNetwork(pages);
  const checkpoint = join(folder, "run");
  const stop = new AbortController();
  const stopped = trainNetwork({
    ...pages,
    checkpoint,
    signal: stop.signal,
    onProgress: ({ step }) => step === 9 && stop.abort(),
  });
  await expect(stopped).rejects.toMatchObject({ code: "ABORTED" });

  const seen = [];
  const onProgress = ({ step }) => {
    if (seen.push(step) === 12) throw new Error("killed");
  };
  await expect(trainNetwork({ ...pages, checkpoint, onProgress })).rejects.toThrow("killed");
  expect(await trainNetwork({ ...pages, checkpoint, onProgress })).toEqual(expected);
  expect([seen[0], seen[12]]).toEqual([10, 19]);

  const other = { ...pages, epochs: 2 };
  expect(await trainNetwork({ ...other, checkpoint })).toEqual(await trainNetwork(other));
  truncateSync(checkpoint, 999);
  expect(await trainNetwork({ ...other, checkpoint })).toEqual(await trainNetwork(other));
});

test.each([
  ["DIVERGED", { optimiser: { kind: "sgd", rate: 1e20 } }],
  ["BAD_OPTION", { examples: listed([]) }],
  ["BAD_OPTION", { frozen: () => true }],
  ["BAD_DATA", { examples: listed([{ ...quadrants(1, 1)[0], target: 2 }]) }],
  [
    "BAD_DATA",
    {
      examples: listed([
        ...quadrants(1, 1),
        { inputs: { x: tensor(new Float32Array(3)) }, target: 0 },
      ]),
    },
  ],
  ["BAD_MODEL", { weights: [{ "out.bias": tensor(new Float32Array(3)) }] }],
  ["NO_DEVICE", { device: "tpu" }],
  ["NO_DEVICE", { device: process.platform === "darwin" ? "dml" : "coreml" }],
])("it fails with %s", async (code, change) => {
  await expect(trainNetwork({ ...points, ...change })).rejects.toMatchObject({ code });
});
