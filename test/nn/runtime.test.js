import { expect, test } from "vitest";
import { ANY, constant, input, node, op } from "../../src/nn/graph.js";
import { openSession } from "../../src/nn/runtime.js";
import { tensor } from "../../src/nn/tensor.js";

test("a graph runs on inputs of any size", async () => {
  const x = op("LeakyRelu", [input("x", [ANY])], { alpha: { float: 0.5 } });
  const session = await openSession({ y: op("Mul", [x, x]) });
  const { y } = await session.run({ x: tensor(Float32Array.of(-4, 3)) });
  expect(y).toEqual(tensor(Float32Array.of(4, 9)));
  expect((await session.run({ x: tensor(new Float32Array(5)) })).y.shape).toEqual([5]);
});

test("any operator can be used, with several outputs and inputs left out", async () => {
  const ones = constant(tensor(new Float32Array(4).fill(1), [1, 4, 1]));
  const inputs = [input("x", [ANY, 1, 1]), ones, ones, null];
  const [, last] = node("LSTM", inputs, [[], []], { hidden_size: 1, direction: "forward" });
  const session = await openSession({ last });
  const result = await session.run({ x: tensor(Float32Array.of(1), [1, 1, 1]) });
  const gate = 1 / (1 + Math.exp(-1));
  expect(result.last.data[0]).toBeCloseTo(gate * Math.tanh(gate * Math.tanh(1)), 5);
});
