// Accuracy from few examples, and how well strangers are refused, at the default effort.
// usage: node bench/refusing.js DATA [few,receipts,shop,kind,open]
// DATA holds rvl16/{train,test} and receipts8/{train,test,other-shops}. Features are cached.
import { join } from "node:path";
import { bestGuess } from "../dist/model/classify.js";
import { readDataset } from "../dist/model/dataset.js";
import { learn, settingsFor } from "../dist/model/learn.js";
import { streamsOf } from "../dist/model/settings.js";
import { classifyEach, expand } from "../dist/model/sorter.js";
import { localPool } from "../dist/run/local.js";
import { auroc, mean } from "../dist/stats/metrics.js";
import { seeded, shuffled } from "../dist/stats/random.js";

const [data, chosen] = process.argv.slice(2);
const executor = localPool();
const listed = async (name) => (await readDataset(join(data, name))).documents;
const [rvl, rvlTest, receipts, receiptsTest] = await Promise.all(
  ["rvl16/train", "rvl16/test", "receipts8/train", "receipts8/test"].map(listed),
);
const otherShops = [];
for await (const path of expand([join(data, "receipts8/other-shops")]))
  otherShops.push({ source: { name: path, path }, label: "receipt" });

const classesOf = (documents) => [...new Set(documents.map(({ label }) => label))];
const among = (documents, classes, wanted = true) =>
  documents.filter(({ label }) => classes.includes(label) === wanted);
const draw = (documents, count, seed) =>
  classesOf(documents).flatMap((name) =>
    shuffled(among(documents, [name]), seeded(seed)).slice(0, count),
  );

/** Trains on these documents, and gives a function that judges others. */
async function trained(documents, choices = {}) {
  const { stored } = await learn({ documents, skipped: [] }, settingsFor(choices), executor);
  return async (probes) => {
    const results = [];
    const sources = probes.map(({ source }) => source);
    for await (const result of classifyEach({ stored, executor, cache: true }, sources))
      results.push({ ...result, right: bestGuess(result) === probes[results.length].label });
    const accepted = results.filter(({ label }) => label !== null);
    const share = (some) => mean(some.map(({ right }) => Number(right)));
    return {
      right: share(results),
      refused: 1 - accepted.length / results.length,
      accepted: accepted.length / results.length,
      "accepted right": share(accepted),
      filed: (share(accepted) * accepted.length) / results.length,
      confidences: results.map(({ confidence }) => confidence),
    };
  };
}

/** Prints the mean of each figure over the draws, and its range. */
async function report(title, draws, figuresOf) {
  const rows = [];
  for (let seed = 0; seed < draws; seed++) rows.push(await figuresOf(seed));
  const figures = Object.keys(rows[0]).map((name) => {
    const values = rows.map((row) => 100 * row[name]);
    const range = `(${Math.min(...values).toFixed(1)} to ${Math.max(...values).toFixed(1)})`;
    return `${name} ${mean(values).toFixed(1)}% ${draws > 1 ? range : ""}`.trim();
  });
  console.log(`${title}: ${figures.join("; ")}`);
}

const pick = (figures, ...names) => Object.fromEntries(names.map((name) => [name, figures[name]]));
const shops = classesOf(receipts);

const STUDIES = {
  async few() {
    for (const [name, train, test, count] of [
      ["receipts8", receipts, receiptsTest, 5],
      ["rvl16", rvl, rvlTest, 5],
      ["rvl16", rvl, rvlTest, 20],
    ]) {
      await report(`${name} from ${count} a class`, 5, async (seed) => {
        const judge = await trained(draw(train, count, seed));
        return pick(await judge(test), "right", "accepted", "accepted right");
      });
    }
  },
  receipts: () =>
    report("receipts8", 1, async () => {
      const judge = await trained(receipts);
      return {
        ...pick(await judge(receiptsTest), "right", "filed"),
        "other shops refused": (await judge(otherShops)).refused,
        "rvl16 refused": (await judge(rvlTest)).refused,
      };
    }),
  shop: () =>
    report("each shop alone", shops.length, async (i) => {
      const judge = await trained(among(receipts, [shops[i]]));
      const others = [...among(receiptsTest, [shops[i]], false), ...otherShops];
      return {
        ...pick(await judge(among(receiptsTest, [shops[i]])), "accepted"),
        "others refused": (await judge(others)).refused,
      };
    }),
  kind: () =>
    report("five shops as one class beside rvl16", 2, async (seed) => {
      const five = among(receipts, shuffled(shops, seeded(seed)).slice(0, 5));
      const judge = await trained([...rvl, ...five.map((one) => ({ ...one, label: "receipt" }))]);
      return { "other shops filed as receipts": (await judge(otherShops)).filed };
    }),
  // The shipped wavelet network has seen pages of every class, though no label, so it is left out.
  open: () =>
    report("rvl16 without 4 classes", 4, async (i) => {
      const out = shuffled(classesOf(rvl), seeded(0)).slice(4 * i, 4 * i + 4);
      const unbiased = streamsOf(settingsFor({})).filter(({ pretrainedOn }) => !pretrainedOn);
      const judge = await trained(among(rvl, out, false), {
        streams: unbiased.map(({ name }) => name),
      });
      const [known, strange] = [
        await judge(among(rvlTest, out, false)),
        await judge(among(rvlTest, out)),
      ];
      return {
        AUROC: auroc(known.confidences, strange.confidences),
        "strangers refused": strange.refused,
      };
    }),
};
for (const name of chosen?.split(",") ?? Object.keys(STUDIES)) await STUDIES[name]();
await executor.close();
