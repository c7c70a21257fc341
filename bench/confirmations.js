// What confirmations in the review page's order teach, beside as many random ones. The true labels
// stand in for the person. TRAIN gives the first examples and the heap; TEST only scores. Without TEST,
// each draw holds ten of each class out of TRAIN.
// usage: node bench/confirmations.js TRAIN [TEST] [--draws 3] [--confirm 200] [--retrain-every 100] [-j N]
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
const HELD_OUT = 10;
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
    doubts = doubts.filter(({ result }) => result.label === null);
    // The page asks for the list again after each answer, and opens its head.
    const confirmed = [];
    while (doubts.length > 0 && confirmed.length < Math.min(left, values["retrain-every"])) {
      doubts = inOrder(doubts, undefined, confirmed).flat();
      confirmed.push(doubts.shift());
    }
    examples.push(...confirmed.map(({ document }) => document));
    left -= confirmed.length;
  }
  return examples;
}

function report(title, evaluations) {
  const of = (figure) => percent(mean(evaluations.map((evaluation) => evaluation[figure])));
  console.log(
    `${title}: accuracy ${of("accuracy")}; ${of("coverage")} accepted, ${of("acceptedAccuracy")} of them right`,
  );
}

const scores = { "page's order": [], random: [] };
for (let draw = 0; draw < values.draws; draw++) {
  const [first, held, heap, counts] = [[], [], [], {}];
  for (const document of shuffled(train.documents, seeded(draw))) {
    const before = counts[document.label] ?? 0;
    counts[document.label] = before + 1;
    if (before < FIRST_EXAMPLES) first.push(document);
    else (!test && before < FIRST_EXAMPLES + HELD_OUT ? held : heap).push(document);
  }
  const chosen = {
    "page's order": await inPageOrder(first, heap),
    random: [...first, ...shuffled(heap, seeded(-1 - draw)).slice(0, values.confirm)],
  };
  for (const [name, examples] of Object.entries(chosen)) {
    const scored = test ?? { documents: held, skipped: [] };
    const { evaluation } = await evaluate(await trained(examples), scored);
    scores[name].push(evaluation);
    report(`draw ${draw}, ${name}, ${examples.length - first.length} confirmed`, [evaluation]);
  }
}
for (const [name, evaluations] of Object.entries(scores)) report(`mean, ${name}`, evaluations);
await executor.close();
