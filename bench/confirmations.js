// What confirmations in the review page's order teach, beside as many random ones. The true labels
// stand in for the person. TRAIN gives the first examples and the heap; TEST only scores.
// usage: node bench/confirmations.js TRAIN TEST [--draws 3] [--confirm 200] [--retrain-every 100] [-j N]
import { parseArgs } from "node:util";
import { readDataset } from "../dist/model/dataset.js";
import { learn, settingsFor } from "../dist/model/learn.js";
import { classifyEach } from "../dist/model/sorter.js";
import { localPool } from "../dist/run/local.js";
import { inOrder } from "../dist/server/review/order.js";
import { mean } from "../dist/stats/metrics.js";
import { seeded, shuffled } from "../dist/stats/random.js";
import { evaluate } from "../dist/study/evaluate.js";
import { percent } from "../dist/study/report/wording.js";

const FIRST_EXAMPLES = 5;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    draws: { type: "string", default: "3" },
    confirm: { type: "string", default: "200" },
    "retrain-every": { type: "string", default: "100" },
    jobs: { type: "string", short: "j" },
  },
});
const [train, test] = await Promise.all(positionals.map((path) => readDataset(path)));
const executor = localPool({ jobs: values.jobs && Number(values.jobs) });

async function trained(documents) {
  const { stored } = await learn({ documents, skipped: [] }, settingsFor({}), executor);
  return { stored, executor, cache: true };
}

/** As in use, what a model files leaves the review folder for good. */
async function inPageOrder(first, heap) {
  const examples = [...first];
  let doubts = heap.map((document, id) => ({ id, document }));
  for (let left = Number(values.confirm); left > 0 && doubts.length > 0; ) {
    let i = 0;
    for await (const result of classifyEach(
      await trained(examples),
      doubts.map(({ document }) => document.source),
    ))
      doubts[i++].result = result;
    doubts = inOrder(doubts.filter(({ result }) => result.label === null)).flat();
    const confirmed = doubts.splice(0, Math.min(left, values["retrain-every"]));
    examples.push(...confirmed.map(({ document }) => document));
    left -= confirmed.length;
  }
  return examples;
}

const scores = { "page's order": [], random: [] };
for (let draw = 0; draw < values.draws; draw++) {
  const [first, heap] = [[], []];
  for (const document of shuffled(train.documents, seeded(draw))) {
    const enough = first.filter(({ label }) => label === document.label).length >= FIRST_EXAMPLES;
    (enough ? heap : first).push(document);
  }
  const chosen = {
    "page's order": await inPageOrder(first, heap),
    random: [...first, ...shuffled(heap, seeded(-1 - draw)).slice(0, values.confirm)],
  };
  for (const [name, examples] of Object.entries(chosen)) {
    const { accuracy, coverage, acceptedAccuracy } = (await evaluate(await trained(examples), test))
      .evaluation;
    scores[name].push(accuracy);
    console.log(
      `draw ${draw}, ${name}, ${examples.length - first.length} confirmed: accuracy ${percent(accuracy)}; ` +
        `${percent(coverage)} accepted, ${percent(acceptedAccuracy)} of them right`,
    );
  }
}
for (const [name, accuracies] of Object.entries(scores))
  console.log(`mean accuracy, ${name}: ${percent(mean(accuracies))}`);
await executor.close();
