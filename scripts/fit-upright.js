// Fits assets/upright.safetensors: a softmax over four turns, taught by the slow check that reads the page.
// usage: node scripts/fit-upright.js FOLDER…      the first page of every file in each is used
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { encodeTensors } from "../dist/nn/safetensors.js";
import { tensor } from "../dist/nn/tensor.js";
import { findInk, inkSize } from "../dist/pages/ink/ink.js";
import { edgePatterns, scoreOf, WEIGHTS } from "../dist/pages/ink/upright.js";
import { findTurn } from "../dist/pages/ocr/orientation.js";
import { recogniser } from "../dist/pages/ocr/recogniser.js";
import { openScan } from "../dist/pages/scan.js";

const [STEPS, RATE, MOMENTUM, PENALTY] = [100, 0.6, 0.92, 1];

const examples = [];
for (const folder of process.argv.slice(2)) {
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const scan = await openScan({ name: entry.name, path: join(entry.parentPath, entry.name) });
    const sheet = await scan.sheet(1);
    const image = await sheet.render(inkSize(sheet.size));
    const turn = await findTurn(findInk(image), async () => [await recogniser("eng")]);
    examples.push({ views: edgePatterns(image), turn });
    scan.close();
  }
}

const weights = new Float32Array(examples[0].views[0].length);
const velocity = new Float64Array(weights.length);
let loss;
for (let step = 0; step < STEPS; step++) {
  const gradient = weights.map((weight) => PENALTY * weight);
  loss = 0;
  for (const { views, turn } of examples) {
    const scores = views.map((view) => scoreOf(view, weights));
    const odds = scores.map((value) => Math.exp(value - Math.max(...scores)));
    const total = odds.reduce((a, b) => a + b);
    loss -= Math.log(odds[turn] / total) / examples.length;
    views.forEach((view, t) => {
      const error = odds[t] / total - (t === turn);
      for (let i = 0; i < view.length; i++) gradient[i] += error * view[i];
    });
  }
  for (let i = 0; i < weights.length; i++) {
    velocity[i] = MOMENTUM * velocity[i] - (RATE * gradient[i]) / examples.length;
    weights[i] += velocity[i];
  }
}
writeFileSync(WEIGHTS, encodeTensors({ weights: tensor(weights) }));
console.log(JSON.stringify({ pages: examples.length, loss }));
