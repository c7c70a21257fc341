import { type Tensors, tensor } from "../nn/tensor.js";
import { mix, seeded, shuffled } from "../stats/random.js";
import { fromBytes, normalise, toBytes } from "../stats/vectors.js";
import { balancedWeights } from "./head.js";
import type { Examples } from "./stream.js";

/** Word n-grams hash to the even buckets and character n-grams to the odd ones. */
const BUCKETS = 2 ** 20;
const MAX_CHARACTERS = 8000;
const MAX_COLUMNS = 2 ** 16;
const RIDGE = 0.3;
const SWEEPS = 6;

const extend = (hash: number, code: number) => Math.imul(hash ^ code, 0x01000193);

/**
 * The buckets of a text's words, word pairs, and runs of two to four characters, with their counts.
 * Runs of characters carry scripts that have no spaces, and survive OCR errors. Every digit counts as
 * 0, so that a date or an amount matches any other and no account number reaches a model.
 */
export function hashNgrams(text: string): Tensors {
  const plain = text
    .slice(0, MAX_CHARACTERS)
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{Nd}/gu, "0");
  const hits: number[] = [];
  const hit = (hash: number, kind: number) => hits.push((mix(hash) & (BUCKETS - 2)) | kind);
  let previous = 0;
  for (const word of plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []) {
    let hash = 1;
    for (let i = 0; i < word.length; i++) hash = extend(hash, word.charCodeAt(i));
    hit(hash, 0);
    hit(extend(mix(previous), hash), 0);
    previous = hash;
  }
  for (const token of plain.match(/\S+/g) ?? []) {
    const padded = ` ${token} `;
    for (let start = 0; start < padded.length - 1; start++) {
      let hash = extend(2, padded.charCodeAt(start));
      for (let end = start + 1; end < Math.min(start + 4, padded.length); end++) {
        hash = extend(hash, padded.charCodeAt(end));
        hit(hash, 1);
      }
    }
  }
  const buckets: number[] = [];
  const counts: number[] = [];
  for (const bucket of Int32Array.from(hits).sort()) {
    if (bucket === buckets.at(-1)) counts[counts.length - 1]!++;
    else {
      buckets.push(bucket);
      counts.push(1);
    }
  }
  return {
    buckets: tensor(Int32Array.from(buckets)),
    counts: tensor(Uint8Array.from(counts, (count) => Math.min(count, 255))),
  };
}

const SUBLINEAR = Float32Array.from({ length: 256 }, (_, count) => 1 + Math.log(count));

/** The n-grams folded into `width` numbers, keeping distances between texts (a count sketch). */
export function sketchNgrams({ buckets, counts }: Tensors, width: number): Float32Array {
  const sketch = new Float32Array(width);
  buckets!.data.forEach((bucket, i) => {
    sketch[(bucket >> 2) % width]! += SUBLINEAR[counts!.data[i]!]! * (bucket & 2 ? 1 : -1);
  });
  return normalise(sketch);
}

/**
 * Ridge regression on one-hot targets over TF-IDF vectors, by coordinate descent in the dual (Hsieh
 * et al., 2008). It holds one page at a time, and its time is linear in pages and in classes.
 */
export async function fitNgrams(examples: Examples, seed: number): Promise<Tensors> {
  const { classes, labels } = examples;
  const vocabulary = await chooseVocabulary(examples);
  const weights = new Float32Array(vocabulary.idf.data.length * classes);
  const duals = new Float32Array(labels.length * classes);
  const importance = balancedWeights(examples);
  const random = seeded(seed);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const page of shuffled(labels.keys(), random)) {
      const row = tfidf(await examples.features(page), vocabulary);
      const ridge = RIDGE / importance[page]!;
      const steps = multiply(row, weights, classes).map((score, c) => {
        const residual = Number(c === labels[page]) - score - ridge * duals[page * classes + c]!;
        const step = residual / (1 + ridge);
        duals[page * classes + c]! += step;
        return step;
      });
      for (let i = 0; i < row.length; i++) {
        const [start, value] = [row.columns[i]! * classes, row.values[i]!];
        for (let c = 0; c < classes; c++) weights[start + c]! += value * steps[c]!;
      }
    }
  }
  const { bytes, scales } = toBytes(weights, classes);
  return {
    ...vocabulary,
    weights: tensor(bytes, [scales.length, classes]),
    weightScales: tensor(scales),
  };
}

/** A score for each class, on the scale of `scoreHead`. */
export function scoreNgrams(features: Tensors, state: Tensors): Float32Array {
  const weights = fromBytes(state.weights!.data, state.weightScales!.data);
  return multiply(tfidf(features, state), weights, state.weights!.shape[1]!);
}

/** The buckets that most pages fill. One that a single page fills says nothing of a class. */
async function chooseVocabulary(examples: Examples) {
  const pages = examples.labels.length;
  const frequency = new Uint32Array(BUCKETS);
  for (let page = 0; page < pages; page++) {
    for (const bucket of (await examples.features(page)).buckets!.data) frequency[bucket]!++;
  }
  const filled: number[] = [];
  for (let bucket = 0; bucket < BUCKETS; bucket++) if (frequency[bucket]! > 1) filled.push(bucket);
  const kept = filled.sort((a, b) => frequency[b]! - frequency[a]!).slice(0, MAX_COLUMNS);
  const buckets = Int32Array.from(kept).sort();
  const idf = Float32Array.from(
    buckets,
    (bucket) => 1 + Math.log((1 + pages) / (1 + frequency[bucket]!)),
  );
  return { vocabulary: tensor(buckets), idf: tensor(idf) };
}

const columnTables = new WeakMap<object, Int32Array>();

/** A sparse row in which word and character n-grams have the same length, and the whole has 1. */
function tfidf({ buckets, counts }: Tensors, { vocabulary, idf }: Tensors) {
  let table = columnTables.get(vocabulary!);
  if (!table) {
    table = new Int32Array(BUCKETS).fill(-1);
    for (let column = 0; column < vocabulary!.data.length; column++)
      table[vocabulary!.data[column]!] = column;
    columnTables.set(vocabulary!, table);
  }
  const columns = new Int32Array(buckets!.data.length);
  const values = new Float32Array(columns.length);
  const squares = [0, 0];
  let length = 0;
  for (let i = 0; i < columns.length; i++) {
    const bucket = buckets!.data[i]!;
    const column = table[bucket]!;
    if (column < 0) continue;
    const value = SUBLINEAR[counts!.data[i]!]! * idf!.data[column]!;
    squares[bucket & 1]! += value * value;
    columns[length] = column;
    values[length++] = value;
  }
  const scales = squares.map((square) => 1 / Math.sqrt(2 * square));
  for (let i = 0; i < length; i++) values[i]! *= scales[vocabulary!.data[columns[i]!]! & 1]!;
  return { columns, values, length };
}

function multiply(row: ReturnType<typeof tfidf>, weights: Float32Array, classes: number) {
  const scores = new Float32Array(classes);
  for (let i = 0; i < row.length; i++) {
    const [start, value] = [row.columns[i]! * classes, row.values[i]!];
    for (let c = 0; c < classes; c++) scores[c]! += value * weights[start + c]!;
  }
  return scores;
}
