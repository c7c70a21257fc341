import { expect, test } from "vitest";
import { linear } from "../../dist/nn/layers.js";
import { tensor } from "../../dist/nn/tensor.js";
import { withTrunk } from "../../dist/streams/fine-tune.js";
import { Head, tuning } from "../../dist/streams/regimen.js";

const diagonal = (size) => tensor(Float32Array.of(size, 0, 0, size), [2, 2]);
const zeros = () => tensor(new Float32Array(2));
/** Says that [1, 0] is of class 0, and [0, 1] of class 1. */
const start = {
  "trunk.weight": diagonal(1),
  "trunk.bias": zeros(),
  "mlp.0.weight": diagonal(20),
  "mlp.0.bias": zeros(),
};
const pages = (labels) => ({
  classes: 2,
  labels,
  weights: [1, 1],
  groups: [0, 1],
  features: async (i) => ({ x: tensor(Float32Array.of(1 - i, i)) }),
});

// The examples teach the opposite of what the start says.
test.each([
  ["keeps its start if training made it worse", [0, 1], "best", 0],
  ["keeps what it learned if that is better", [1, 0], "best", 1],
  ["keeps its last epoch when told to", [0, 1], "last", 1],
])("a fine-tuned network %s", async (_, truth, keep, guess) => {
  const stream = withTrunk(
    { backbone: "efficientnet-b0", embed: (net, { x }) => linear(net, "trunk", x, 2) },
    { head: Head.parse({}), tune: tuning(0.8, 8).parse({ keep, schedule: "constant" }) },
    { fineTune: true, inherited: false },
  );
  const runs = [];
  const context = { seed: 0, start, validation: pages(truth), record: (run) => runs.push(run) };
  const state = await stream.fit(pages([1, 0]), context);
  const { logits } = await stream.score(await pages(truth).features(0), state);
  expect(logits.indexOf(Math.max(...logits))).toBe(guess);
  expect(runs[0].kept === -1).toBe(guess === 0);
});
