// Rebuilds assets/split, and prints figures that are cross-validated by document. DATA holds
// stream/train, with one TIFF a document, and {forms3,receipts8,rvl16}/train, with one folder a class.
//
//   node scripts/train-split.js DATA
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cuesOf } from "../dist/filing/cues.js";
import { firstnessOf, readPage } from "../dist/filing/look.js";
import { FILES, splitStream } from "../dist/filing/split-model.js";
import { rangesOf, SURE, startsByContent } from "../dist/filing/starts.js";
import { withDocument } from "../dist/model/document.js";
import { resolveSettings } from "../dist/model/settings.js";
import { encodeTensors } from "../dist/nn/safetensors.js";
import { blend, fitBlend, softmax } from "../dist/stats/calibration.js";
import { sum } from "../dist/stats/metrics.js";
import { mixesOf } from "./split-batches.js";
import { documentsIn, firstPageScores, partScores } from "./stream-pages.js";

const FOLDS = 5;
/**
 * Mean and precision of the belief about a weight. The sets have hardly a "page 1 of 2" or a stack of
 * one form that the head does not know, so for those cues the belief has to carry.
 */
const PRIORS = {
  sameForm: [3, 10],
  pageOne: [3, 3],
  lastPage: [3, 3],
  moreToCome: [3, 3],
  laterPage: [2, 1],
  // It holds for half of the later pages and under 1% of first ones.
  nextSerial: [4.5, 3],
  opens: [2, 1],
  rise: [1, 3],
  afterCover: [1, 3],
};
/** The share of pages whose label no cue could explain, such as a letter behind a stray slip. */
const INEXPLICABLE = 0.03;
const stream = splitStream();
const settings = resolveSettings();

/** The pages with content of a document that lies in these files. */
async function readDocument(files, fold) {
  const pages = [];
  for (const bytes of files) {
    const opening = { source: { name: "page", bytes }, cache: true };
    await withDocument(opening, settings, { startPage() {} }, async (document) => {
      for (let number = 1; number <= document.pageCount; number++) {
        if (await document.is(number, "blank")) continue;
        const read = await readPage(await document.page(number), settings);
        const { features } = await document.extract(number, stream);
        pages.push({ ...read, label: null, features, fold, first: pages.length === 0 });
      }
    });
  }
  return pages;
}

async function readSet(documents) {
  const set = [];
  for await (const files of documents) set.push(await readDocument(files, set.length % FOLDS));
  return set;
}

const trainOf = (name) => join(process.argv[2], name, "train");
function* firstOfEach(name, count, classes = readdirSync(trainOf(name)).sort()) {
  for (const folder of classes.map((label) => join(trainOf(name), label))) {
    for (const file of readdirSync(folder).sort().slice(0, count))
      yield [readFileSync(join(folder, file))];
  }
}

const OFFICE = ["email", "form", "invoice", "letter", "memo", "resume"];
const sets = {
  letters: await readSet(documentsIn(trainOf("stream"))),
  forms: await readSet(firstOfEach("forms3", 10)),
  receipts: await readSet(firstOfEach("receipts8", 4)),
  // Single pages, all taken for first ones, though a few are not.
  office: await readSet(firstOfEach("rvl16", 10, OFFICE)),
};
// The head never sees the office's pages, so the weights learn how far to trust it on unknown kinds.
const taught = [sets.letters, sets.forms, sets.receipts].flat(2);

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
const pages = Object.values(sets).flat(2);
for (let fold = 0; fold < FOLDS; fold++) {
  const head = await fitHead(taught.filter((page) => page.fold !== fold));
  for (const page of pages.filter((page) => page.fold === fold))
    page.firstness = await firstnessOf(stream, page.features, head);
}

const mixes = mixesOf(sets);
const cases = Object.values(mixes).flatMap(({ batches, weight }) => {
  const share = weight / batches.flat().length;
  return (weight > 0 ? batches : []).flatMap((batch) => {
    const [cuesAt, starts] = [cuesOf(batch), batch.map(({ first }) => Number(first))];
    return batch.slice(1).map((page, i) => ({ ...page, share, cues: cuesAt(i + 1, starts) }));
  });
});

/** No cue may count against its sign. First and later pages weigh the same, whatever the sets' mix. */
function fitWeights(chosen) {
  const names = Object.keys(chosen[0].cues);
  const priors = [...names.map((name) => PRIORS[name] ?? [1, 0.3]), [0, 0.1], [0, 0.1]];
  const prior = { mean: priors.map(([mean]) => mean), precision: priors.map(([, of]) => of) };
  const mass = [false, true].map((first) =>
    sum(chosen.map((page) => (page.first === first ? page.share : 0))),
  );
  // A page comes up in many batches, but the evidence is only that of the letters' pages, once.
  const half = sets.letters.flat().length / 2;
  const rows = chosen.map(({ first, share, cues }) => ({
    terms: [...Object.values(cues), 1, -1].map((value) => [0, value]),
    label: Number(first),
    weight: (half * share) / mass[Number(first)],
  }));
  let fitted = fitBlend(rows, prior);
  // Expectation-maximisation: a page counts as far as its label is likely to be explicable.
  for (let round = 0; round < 4; round++) {
    const discounted = rows.map((row) => {
      const chance = softmax(blend(row.terms, fitted))[row.label];
      return { ...row, weight: (row.weight * chance) / (chance + INEXPLICABLE) };
    });
    fitted = fitBlend(discounted, prior);
  }
  const weights = [
    ...names.map((name, i) => [name, fitted[i]]),
    ["bias", fitted.at(-2) - fitted.at(-1)],
  ];
  return Object.fromEntries(weights.map(([name, weight]) => [name, Number(weight.toFixed(3))]));
}

const byFold = Array.from({ length: FOLDS }, (_, fold) =>
  fitWeights(cases.filter((page) => page.fold !== fold)),
);
for (const [name, { batches }] of Object.entries(mixes)) {
  const judged = batches.map((batch) => {
    const byWeights = byFold.map((weights) => startsByContent(batch, weights));
    const starts = batch.map(({ fold }, i) => byWeights[fold][i]);
    return { starts, truth: batch.map(({ first }) => first) };
  });
  console.log(`${name}: ${firstPageScores(judged)}`);
  for (const sure of new Set([0.8, 0.9, 0.95, SURE])) {
    const cut = judged.map(({ starts, truth }) => ({ parts: rangesOf(starts, sure), truth }));
    console.log(`  sure from ${sure}: ${partScores(cut)}`);
  }
}

const model = { extractor: JSON.stringify(stream.extractor), weights: fitWeights(cases) };
writeFileSync(FILES.weights, `${JSON.stringify(model, null, 2)}\n`);
writeFileSync(FILES.head, encodeTensors(await fitHead(taught)));
