// Rebuilds assets/split from a folder of one TIFF a document, and prints cross-validated figures.
//
//   node scripts/train-split.js stream/train
import { writeFileSync } from "node:fs";
import { cuesAt } from "../dist/filing/cues.js";
import { firstnessOf, readPage } from "../dist/filing/look.js";
import { FILES, splitStream } from "../dist/filing/split-model.js";
import { startsByContent } from "../dist/filing/starts.js";
import { withDocument } from "../dist/model/document.js";
import { resolveSettings } from "../dist/model/settings.js";
import { encodeTensors } from "../dist/nn/safetensors.js";
import { fitBlend } from "../dist/stats/calibration.js";
import { seeded, shuffled } from "../dist/stats/random.js";
import { documentsIn, firstPageScores } from "./stream-pages.js";

const FOLDS = 5;
const ROUNDS = 4;
/**
 * Mean and precision of the belief about a weight. The set is all letters and memos, with hardly a
 * "page 1 of 2" or a stack of one form, so for those cues the belief has to carry.
 */
const PRIORS = {
  sameForm: [3, 10],
  pageOne: [3, 3],
  lastPage: [3, 3],
  moreToCome: [3, 3],
  laterPage: [2, 1],
  // It holds for 45% of later pages and under 1% of first ones.
  nextSerial: [4.5, 3],
  opens: [1, 3],
  rise: [1, 3],
  afterCover: [1, 3],
};
const stream = splitStream();
const settings = resolveSettings();
const random = seeded(1);

const documents = [];
for await (const pictures of documentsIn(process.argv[2])) {
  const fold = documents.length % FOLDS;
  const pages = [];
  for (const bytes of pictures) {
    const opening = { source: { name: "page", bytes }, cache: true };
    await withDocument(opening, settings, { startPage() {} }, async (document) => {
      const wording = await readPage(await document.page(1), settings);
      const { features } = await document.extract(1, stream);
      pages.push({ ...wording, label: null, features, fold, first: pages.length === 0 });
    });
  }
  documents.push(pages);
}
const pages = documents.flat();

function fitHead(chosen) {
  const examples = {
    classes: 2,
    labels: chosen.map(({ first }) => Number(first)),
    weights: chosen.map(() => 1),
    groups: [...chosen.keys()],
    features: async (i) => chosen[i].features,
  };
  return stream.fit(examples, { seed: 0, classes: ["later", "first"] });
}

// The weights are fitted on what the head says of pages that it has not seen.
for (let fold = 0; fold < FOLDS; fold++) {
  const head = await fitHead(pages.filter((page) => page.fold !== fold));
  for (const page of pages.filter((page) => page.fold === fold))
    page.firstness = await firstnessOf(stream, page.features, head);
}

/** Small and large batches, since cues weigh a word by how common it is in its batch. */
function batchesOf(order) {
  const batches = [];
  while (order.length > 0) batches.push(order.splice(0, [3, 10, 40][batches.length % 3]).flat());
  return batches;
}

/** Each document followed by the one that looks most like it, as in a stack from one sender. */
function alikeOrder() {
  const left = shuffled(documents, random);
  const order = [left.pop()];
  const vectorOf = (document) => document[0].features.vector.data;
  while (left.length > 0) {
    const last = vectorOf(order.at(-1));
    const likeness = left.map((next) => vectorOf(next).reduce((sum, x, i) => sum + x * last[i], 0));
    order.push(...left.splice(likeness.indexOf(Math.max(...likeness)), 1));
  }
  return order;
}

const mixed = Array.from({ length: ROUNDS }, () => batchesOf(shuffled(documents, random))).flat();
const alike = batchesOf(alikeOrder());
const cases = [...mixed, ...alike].flatMap((batch) => {
  const starts = batch.map(({ first }) => Number(first));
  return batch.slice(1).map((page, i) => ({ page, cues: cuesAt(batch, i + 1, starts) }));
});

/** No cue may count against its sign. First and later pages weigh the same, whatever the set's mix. */
function fitWeights(chosen) {
  const names = Object.keys(chosen[0].cues);
  const priors = [...names.map((name) => PRIORS[name] ?? [1, 0.3]), [0, 0.1], [0, 0.1]];
  const share = (first) =>
    (first ? documents.length : pages.length - documents.length) / pages.length;
  const fitted = fitBlend(
    chosen.map(({ page, cues }) => ({
      terms: [...Object.values(cues), 1, -1].map((value) => [0, value]),
      label: Number(page.first),
      weight: 0.5 / share(page.first) / (ROUNDS + 1),
    })),
    { mean: priors.map(([mean]) => mean), precision: priors.map(([, precision]) => precision) },
  );
  const weights = [
    ...names.map((name, i) => [name, fitted[i]]),
    ["bias", fitted.at(-2) - fitted.at(-1)],
  ];
  return Object.fromEntries(weights.map(([name, weight]) => [name, Number(weight.toFixed(3))]));
}

const byFold = Array.from({ length: FOLDS }, (_, fold) =>
  fitWeights(cases.filter(({ page }) => page.fold !== fold)),
);
for (const [name, batches] of Object.entries({ mixed, alike })) {
  const chances = batches.flatMap((batch) => {
    const starts = byFold.map((weights) => startsByContent(batch, weights));
    return batch.map(({ fold }, i) => starts[fold][i]).slice(1);
  });
  const truth = batches.flatMap((batch) => batch.slice(1).map(({ first }) => first));
  console.log(`${name} batches, cross-validated: ${firstPageScores(chances, truth)}`);
}

const model = { extractor: JSON.stringify(stream.extractor), weights: fitWeights(cases) };
writeFileSync(FILES.weights, `${JSON.stringify(model, null, 2)}\n`);
writeFileSync(FILES.head, encodeTensors(await fitHead(pages)));
