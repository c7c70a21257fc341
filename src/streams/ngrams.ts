import { type Tensors, tensor } from "../nn/tensor.js";
import type { Word } from "../pages/page.js";
import { mix, seeded, shuffled } from "../stats/random.js";
import { normalise, toBytes } from "../stats/vectors.js";
import { balancedWeights } from "./head.js";
import type { Examples } from "./stream.js";

/** Each kind of n-gram hashes to buckets of its own, and has its share of a page's squared length. */
const KINDS = {
  /** Words, and pairs of them. */
  words: { start: 0, size: 2 ** 19, share: 0.25 },
  /** Runs of two to four characters, which carry scripts without spaces and survive OCR errors. */
  characters: { start: 2 ** 19, size: 2 ** 18, share: 0.25 },
  /** The runs of the page's opening again, as that is where a document says what it is. */
  opening: { start: 3 * 2 ** 18, size: 2 ** 17, share: 0.2 },
  /** The words that begin and end lines. */
  margins: { start: 7 * 2 ** 17, size: 2 ** 16, share: 0.15 },
  /** The shapes of words, such as "Aaa:" or "00/0/00", pairs of them, and the lengths of lines. */
  shapes: { start: 15 * 2 ** 16, size: 2 ** 16, share: 0.15 },
};
type Kind = (typeof KINDS)[keyof typeof KINDS];

const BUCKETS = 2 ** 20;
const MAX_CHARACTERS = 8000;
const OPENING = 250;
const MAX_COLUMNS = 2 ** 16;
const RIDGE = 0.2;
const SWEEPS = 6;

/** A page's words as `hashNgrams` takes them: line by line. */
export function textOf(words: Word[]): string {
  const gap = (i: number) => (i === 0 ? "" : words[i]!.line === words[i - 1]!.line ? " " : "\n");
  return words.map(({ text }, i) => gap(i) + text).join("");
}

const extend = (hash: number, code: number) => Math.imul(hash ^ code, 0x01000193);

function hashOf(text: string, hash = 1): number {
  for (let i = 0; i < text.length; i++) hash = extend(hash, text.charCodeAt(i));
  return hash;
}

const shapeOf = (token: string) =>
  token
    .replace(/[^\P{L}\p{Lu}]|\p{M}/gu, "a")
    .replace(/\p{Lu}/gu, "A")
    .replace(/(.)\1{2,}/gu, "$1$1");

/**
 * The buckets that a text's n-grams fall in, in rising order. How often they occur is left out, as it
 * only did harm. Every digit counts as 0, so that a date or an amount matches any other and no account
 * number reaches a model.
 */
export function hashNgrams(text: string): Tensors {
  const cased = text
    .slice(0, MAX_CHARACTERS)
    .normalize("NFKC")
    .replace(/\p{Nd}/gu, "0");
  const hits: number[] = [];
  const hit = ({ start, size }: Kind, hash: number) => hits.push(start + (mix(hash) & (size - 1)));
  const withPairs = (kind: Kind, items: string[]) => {
    let previous = 0;
    for (const item of items) {
      const hash = hashOf(item);
      hit(kind, hash);
      hit(kind, extend(mix(previous), hash));
      previous = hash;
    }
  };

  withPairs(KINDS.words, cased.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []);
  let read = 0;
  for (const line of cased.split("\n")) {
    const tokens = line.toLowerCase().match(/\S+/g);
    if (!tokens) continue;
    for (const token of tokens) {
      const padded = ` ${token} `;
      for (let start = 0; start < padded.length - 1; start++, read++) {
        let hash = extend(2, padded.charCodeAt(start));
        for (let end = start + 1; end < Math.min(start + 4, padded.length); end++) {
          hash = extend(hash, padded.charCodeAt(end));
          hit(KINDS.characters, hash);
          if (read < OPENING && end > start + 1) hit(KINDS.opening, hash);
        }
      }
    }
    for (const [side, part] of [tokens[0], tokens[0].slice(0, 3), tokens.at(-1)!].entries())
      hit(KINDS.margins, hashOf(part, mix(side + 1)));
    withPairs(KINDS.shapes, [...shapeOf(line).match(/\S+/g)!, "\n"]);
    hit(KINDS.shapes, Math.floor(2 * Math.log2(tokens.length)));
  }
  const sorted = Int32Array.from(hits).sort();
  return { buckets: tensor(sorted.filter((bucket, i) => bucket !== sorted[i - 1])) };
}

/** The n-grams folded into `width` numbers, keeping distances between texts (a count sketch). */
export function sketchNgrams({ buckets }: Tensors, width: number): Float32Array {
  const sketch = new Float32Array(width);
  for (const bucket of buckets!.data) sketch[(bucket >> 1) % width]! += bucket & 1 ? 1 : -1;
  return normalise(sketch);
}

/**
 * Ridge regression on one-hot targets, by coordinate descent in the dual (Hsieh et al., 2008). It holds
 * one page at a time, and its time is linear in pages and in classes.
 */
export async function fitNgrams(examples: Examples, seed: number): Promise<Tensors> {
  const { classes, labels } = examples;
  const vocabulary = await chooseVocabulary(examples);
  const weights = new Float32Array(vocabulary.length * classes);
  const duals = new Float32Array(labels.length * classes);
  const importance = balancedWeights(examples);
  const random = seeded(seed);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const page of shuffled(labels.keys(), random)) {
      const row = rowOf(await examples.features(page), vocabulary);
      const ridge = RIDGE / importance[page]!;
      const steps = scoresOf(row, weights, classes).map((score, c) => {
        const dual = page * classes + c;
        const step = (Number(c === labels[page]) - score - ridge * duals[dual]!) / (1 + ridge);
        duals[dual]! += step;
        return step;
      });
      add(row, weights, steps);
    }
  }
  const { bytes, scales } = toBytes(weights, classes);
  return {
    vocabulary: tensor(vocabulary),
    weights: tensor(bytes, [scales.length, classes]),
    weightScales: tensor(scales),
  };
}

/** A score for each class, on the scale of `scoreHead`. */
export function scoreNgrams(features: Tensors, state: Tensors): Float32Array {
  const { data: bytes, shape } = state.weights!;
  const { columns, values, length } = rowOf(features, state.vocabulary!.data as Int32Array);
  // A page has few of the columns, so they are read as bytes: as floats, all would take four times the room.
  const scores = new Float64Array(shape[1]!);
  for (let i = 0; i < length; i++) {
    const value = values[i]! * state.weightScales!.data[columns[i]!]!;
    const start = columns[i]! * scores.length;
    for (let c = 0; c < scores.length; c++) scores[c]! += value * bytes[start + c]!;
  }
  return Float32Array.from(scores);
}

/** The buckets that most pages fill. One that a single page fills says nothing of a class. */
async function chooseVocabulary(examples: Examples): Promise<Int32Array> {
  const frequency = new Uint32Array(BUCKETS);
  for (const page of examples.labels.keys()) {
    for (const bucket of (await examples.features(page)).buckets!.data) frequency[bucket]!++;
  }
  const filled: number[] = [];
  for (let bucket = 0; bucket < BUCKETS; bucket++) if (frequency[bucket]! > 1) filled.push(bucket);
  const kept = filled.sort((a, b) => frequency[b]! - frequency[a]!).slice(0, MAX_COLUMNS);
  return Int32Array.from(kept).sort();
}

const columnTables = new WeakMap<object, Int32Array>();

/** A sparse row in which each kind has its share of length 1, less the n-grams that are unknown. */
function rowOf({ buckets }: Tensors, vocabulary: Int32Array) {
  let table = columnTables.get(vocabulary);
  if (!table) {
    table = new Int32Array(BUCKETS).fill(-1);
    for (let column = 0; column < vocabulary.length; column++) table[vocabulary[column]!] = column;
    columnTables.set(vocabulary, table);
  }
  const { data } = buckets!;
  // Zeros follow the last entry, for loops that take four at a time.
  const columns = new Int32Array(data.length + 3);
  const values = new Float32Array(data.length + 3);
  let [length, i] = [0, 0];
  for (const { start, size, share } of Object.values(KINDS)) {
    const [first, from] = [length, i];
    for (; i < data.length && data[i]! < start + size; i++) {
      const column = table[data[i]!]!;
      if (column >= 0) columns[length++] = column;
    }
    values.fill(Math.sqrt(share / (i - from)), first, length);
  }
  return { columns, values, length };
}

type Row = ReturnType<typeof rowOf>;

/**
 * Each class's score. A column's weights lie side by side, so all classes are done in one pass, and
 * four columns share that pass. This and `add` are most of the time that many classes take to learn.
 */
function scoresOf({ columns, values, length }: Row, weights: Float32Array, classes: number) {
  const scores = new Float64Array(classes);
  for (let i = 0; i < length; i += 4) {
    const at0 = columns[i]! * classes;
    const at1 = columns[i + 1]! * classes;
    const at2 = columns[i + 2]! * classes;
    const at3 = columns[i + 3]! * classes;
    const value0 = values[i]!;
    const value1 = values[i + 1]!;
    const value2 = values[i + 2]!;
    const value3 = values[i + 3]!;
    for (let c = 0; c < classes; c++) {
      scores[c]! +=
        value0 * weights[at0 + c]! +
        value1 * weights[at1 + c]! +
        (value2 * weights[at2 + c]! + value3 * weights[at3 + c]!);
    }
  }
  return scores;
}

/** Adds the row to each class's weights, times that class's step. */
function add({ columns, values, length }: Row, weights: Float32Array, steps: Float64Array) {
  const classes = steps.length;
  for (let i = 0; i < length; i += 4) {
    const at0 = columns[i]! * classes;
    const at1 = columns[i + 1]! * classes;
    const at2 = columns[i + 2]! * classes;
    const at3 = columns[i + 3]! * classes;
    const value0 = values[i]!;
    const value1 = values[i + 1]!;
    const value2 = values[i + 2]!;
    const value3 = values[i + 3]!;
    for (let c = 0; c < classes; c++) {
      const step = steps[c]!;
      weights[at0 + c]! += step * value0;
      weights[at1 + c]! += step * value1;
      weights[at2 + c]! += step * value2;
      weights[at3 + c]! += step * value3;
    }
  }
}
