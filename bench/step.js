// CPU seconds of one training step (forward, backward and Adam) on one thread, beside PyTorch's.
// usage: node bench/step.js [--python PATH] [--batch 4] [--size 384] [--tokens 256] [--steps 2] [NETWORK…]
// Weights are random, which does not change the time. PyTorch needs timm and transformers.
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { BACKBONES } from "../dist/nn/backbones.js";
import { linear } from "../dist/nn/layers.js";
import { tensor } from "../dist/nn/tensor.js";
import { trainNetwork } from "../dist/nn/train.js";
import { measure } from "./measure.js";

const text = (value) => ({ type: "string", default: value });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    python: text(""),
    batch: text("4"),
    size: text("384"),
    tokens: text("256"),
    steps: text("2"),
  },
});
const [batch, size, tokens, steps] = ["batch", "size", "tokens", "steps"].map((key) =>
  Number(values[key]),
);

/** The least of `steps` steps, after one to warm up. */
async function ours(name) {
  const { network, stride } = BACKBONES[name];
  const draw = (Kind, length, limit, random) => Kind.from({ length }, () => limit * random());
  const inputs = (random) =>
    stride
      ? { grey: tensor(draw(Uint8Array, size * size, 256, random), [1, size, size]) }
      : {
          ids: tensor(draw(Int32Array, tokens, 30_000, random)),
          mask: tensor(new Uint8Array(tokens).fill(1)),
        };
  const pages = Array.from({ length: batch }, (_, i) => ({
    inputs: inputs(Math.random),
    target: i % 16,
  }));
  const marks = [];
  await trainNetwork({
    network: (net, { grey, ids, mask }) => ({
      logits: linear(
        net,
        "output",
        stride ? network(net, grey).pooled : network(net, ids, mask).first,
        16,
      ),
    }),
    examples: { count: batch, get: (i) => pages[i] },
    epochs: steps + 1,
    batch,
    optimiser: { kind: "adam", rate: 1e-5 },
    onProgress() {
      const { user, system } = process.cpuUsage();
      marks.push({ cpu: (user + system) / 1e6, wall: performance.now() / 1000 });
    },
  });
  const least = (key) => Math.min(...marks.slice(1).map((mark, i) => mark[key] - marks[i][key]));
  return { cpu: least("cpu"), wall: least("wall") };
}

for (const name of positionals.length > 0 ? positionals : ["efficientnet-b1", "distilbert"]) {
  const { cpu, wall } = await ours(name);
  let line = `${name}, batch ${batch}: ${cpu.toFixed(2)} s of CPU (${wall.toFixed(2)} s by the clock)`;
  if (values.python) {
    const script = fileURLToPath(new URL("step.py", import.meta.url));
    const peer = Number(
      (await measure(values.python, [script, name, batch, size, tokens, steps])).stdout,
    );
    line += `; PyTorch ${peer.toFixed(2)} s; ${(cpu / peer).toFixed(2)}×`;
  }
  console.log(line);
}
