// Batches of many kinds, drawn from labelled documents, for fitting and judging the split model.
import { seeded, shuffled } from "../dist/stats/random.js";

/**
 * Named lists of batches, with the `weight` that each list has in the fit. A document is a list of
 * pages. `letters` are mostly of one page; the mixes differ in how many of those they take.
 */
export function mixesOf({ letters, forms, receipts, office }) {
  const random = seeded(1);
  const long = letters.filter((pages) => pages.length > 1);
  const short = letters.filter((pages) => pages.length === 1);
  const some = (documents, count) => shuffled(documents, random).slice(0, count);
  const even = () => [...long, ...some(short, 0.8 * long.length)];
  const draw = (rounds, documents, sizes) =>
    Array.from({ length: rounds }, () => batchesOf(shuffled(documents(), random), sizes)).flat();
  const changed = (batches, change) =>
    batches.map((batch) => batch.map((page) => ({ ...page, ...change(page) })));
  const unstamped = { serials: [], stamps: [] };
  // An archive's pages come from many copiers and bear its stamps. An office's need do neither.
  const unmarked = () => ({ ...unstamped, margins: some(letters, 1)[0].at(-1).margins });
  const misread = ({ openings }) => ({
    ...unstamped,
    numbered: undefined,
    startsMidSentence: false,
    openings: random() < 0.5 ? openings : 0,
  });
  const mix = (weight, batches) => ({ weight, batches });
  return {
    "mostly one page": mix(
      4,
      draw(2, () => letters),
    ),
    "half later pages": mix(2, draw(4, even, [80])),
    "none of one page": mix(
      0,
      draw(2, () => long),
    ),
    "a file each": mix(2, long),
    "alike in a row": mix(2, batchesOf(alikeOrder(shuffled(letters, random)))),
    "no stamps or marks": mix(3, changed(draw(3, even), unmarked)),
    "badly read": mix(3, changed(draw(3, even), misread)),
    forms: mix(
      1.5,
      draw(2, () => forms),
    ),
    receipts: mix(
      2,
      draw(1, () => receipts),
    ),
    "unseen kinds": mix(
      2,
      draw(2, () => [...office, ...some(long, 20)]),
    ),
  };
}

/** Small and large batches, since cues weigh what two pages share by how common it is in their batch. */
function batchesOf(order, sizes = [3, 10, 40]) {
  const batches = [];
  while (order.length > 0)
    batches.push(order.splice(0, sizes[batches.length % sizes.length]).flat());
  return batches;
}

/** Each document followed by the one that looks most like it, as in a stack from one sender. */
function alikeOrder(left) {
  const order = [left.pop()];
  const vectorOf = (document) => document[0].features.vector.data;
  while (left.length > 0) {
    const last = vectorOf(order.at(-1));
    const likeness = left.map((next) => vectorOf(next).reduce((sum, x, i) => sum + x * last[i], 0));
    order.push(...left.splice(likeness.indexOf(Math.max(...likeness)), 1));
  }
  return order;
}
