import { dots } from "../nn/dots.js";
import { type Tensor, type Tensors, tensor } from "../nn/tensor.js";
import { solvePositive } from "../stats/cholesky.js";
import { seeded, shuffled } from "../stats/random.js";
import { concatenate, normalise } from "../stats/vectors.js";
import type { Examples, Stream } from "./stream.js";

type Rows = Tensor<Float32Array>;

const RIDGE = 0.1;
const MAX_LANDMARKS = 1280;
const BATCH = 256;

/** The learning half of a stream whose `feature` is a dense vector, which is its embedding too. */
export function kernelHead(feature: string): Required<Pick<Stream, "fit" | "score" | "embed">> {
  const embed = (features: Tensors) => features[feature]!.data as Float32Array;
  return {
    fit: (examples, { seed }) => fitHead(examples, feature, seed),
    score: async (features, state) => ({
      logits: await scoreHead(embed(features), state),
      embedding: embed(features),
    }),
    embed,
  };
}

/**
 * A classifier for any dense feature: kernel ridge regression on one-hot targets (Rifkin and Klautau,
 * 2004), with the kernel exp(cos − 1) between standardised vectors. It has a closed form, and works
 * from one example a class. Past `MAX_LANDMARKS` pages, a sample of them spans the function while all
 * are fitted (the subset of regressors), so time is linear in pages and memory is flat.
 */
export async function fitHead(examples: Examples, feature: string, seed: number): Promise<Tensors> {
  const read = async (i: number) => (await examples.features(i))[feature]!.data as Float32Array;
  const chosen = acrossClasses(examples.labels, seed).slice(0, MAX_LANDMARKS);
  const sample: Float32Array[] = [];
  for (const i of chosen) sample.push(await read(i));
  const scaling = standardisation(sample);
  const packed = pack(standardised(sample, scaling));
  const landmarks = unpack(packed, scaling.centre.length);
  const weights = balancedWeights(examples);
  const size = chosen.length;
  const gram = await kernel(landmarks, landmarks);
  const system = new Float64Array(gram.data);
  const targets = Array.from({ length: examples.classes }, () => new Float64Array(size));

  if (size === examples.labels.length) {
    chosen.forEach((page, row) => {
      system[row * size + row]! += RIDGE / weights[page]!;
      targets[examples.labels[page]!]![row] = 1;
    });
  } else {
    for (let i = 0; i < system.length; i++) system[i]! *= RIDGE;
    for (let start = 0; start < weights.length; start += BATCH) {
      const batch: Float32Array[] = [];
      for (let i = start; i < Math.min(start + BATCH, weights.length); i++)
        batch.push(await read(i));
      const across = await kernel(landmarks, standardised(batch, scaling));
      for (let row = 0, at = 0; row < size; row++) {
        for (let page = start; page < start + batch.length; page++, at++) {
          targets[examples.labels[page]!]![row]! += weights[page]! * across.data[at]!;
          across.data[at]! *= Math.sqrt(weights[page]!);
        }
      }
      const { data: products } = await dots(across, across);
      for (let i = 0; i < system.length; i++) system[i]! += products[i]!;
    }
  }

  solvePositive(system, targets);
  const solution = concatenate(targets.map((row) => new Float32Array(row)));
  return {
    centre: tensor(scaling.centre),
    scale: tensor(scaling.scale),
    landmarks: packed,
    coefficients: tensor(solution, [examples.classes, size]),
  };
}

/** A score for each class: near 1 for a page like its examples, near 0 otherwise. */
export async function scoreHead(vector: Float32Array, state: Tensors): Promise<Float32Array> {
  const { centre, scale, landmarks, coefficients } = state;
  const rows = unpack(landmarks!, vector.length);
  const page = standardised([vector], { centre: centre!.data, scale: scale!.data });
  return (await dots(await kernel(page, rows), coefficients as Rows)).data;
}

/** Each page's weight, such that every class weighs the same and a document weighs 1 on average. */
export function balancedWeights({ labels, weights, classes }: Examples): number[] {
  const mass = new Float64Array(classes);
  labels.forEach((label, i) => {
    mass[label]! += weights[i]!;
  });
  const even = mass.reduce((sum, value) => sum + value) / mass.filter((value) => value > 0).length;
  return labels.map((label, i) => (weights[i]! * even) / mass[label]!);
}

/** All pages in a random order that takes one of each class in turn, so any prefix is balanced. */
export function acrossClasses(labels: number[], seed: number): number[] {
  const seen: number[] = [];
  return shuffled(labels.keys(), seeded(seed))
    .map((page) => {
      const turn = seen[labels[page]!] ?? 0;
      seen[labels[page]!] = turn + 1;
      return { page, turn };
    })
    .sort((a, b) => a.turn - b.turn)
    .map(({ page }) => page);
}

/** Variances are drawn towards their mean, the more the fewer examples there are. */
function standardisation(vectors: Float32Array[]) {
  const width = vectors[0]!.length;
  const centre = new Float32Array(width);
  const variance = new Float32Array(width);
  for (const vector of vectors) {
    for (let i = 0; i < width; i++) centre[i]! += vector[i]! / vectors.length;
  }
  for (const vector of vectors) {
    for (let i = 0; i < width; i++) variance[i]! += (vector[i]! - centre[i]!) ** 2 / vectors.length;
  }
  const typical = variance.reduce((sum, value) => sum + Math.sqrt(value), 0) / width;
  const floor = typical * (0.1 + 5 / vectors.length) + 1e-9;
  return { centre, scale: variance.map((value) => 1 / (Math.sqrt(value) + floor)) };
}

function standardised(
  vectors: Float32Array[],
  { centre, scale }: { centre: ArrayLike<number>; scale: ArrayLike<number> },
): Rows {
  const rows = concatenate(vectors);
  const width = centre.length;
  for (let start = 0; start < rows.length; start += width) {
    const row = rows.subarray(start, start + width);
    for (let i = 0; i < width; i++) row[i] = (row[i]! - centre[i]!) * scale[i]!;
    normalise(row);
  }
  return tensor(rows, [vectors.length, width]);
}

/** The levels of four bits lie closer near zero, where most of a vector's entries are. */
const LEVELS = Float32Array.from(
  { length: 16 },
  (_, code) => Math.sign(code - 7.5) * Math.abs(code - 7.5) ** 1.5,
);

/** The step of those levels for each of 1,024 shares of a row's peak: a root costs ten times as much. */
const STEPS = Uint8Array.from({ length: 1025 }, (_, share) =>
  Math.min(7, Math.floor(7.5 * ((share + 0.5) / 1024) ** (2 / 3))),
);

/** Landmarks are most of a model's size. Only their directions matter, and four bits keep those. */
function pack({ data, shape }: Rows): Tensor<Uint8Array> {
  const [count, width] = shape as [number, number];
  const stride = Math.ceil(width / 2);
  const codes = new Uint8Array(count * stride);
  for (let row = 0; row < count; row++) {
    const values = data.subarray(row * width, (row + 1) * width);
    let peak = 1e-30;
    for (let i = 0; i < width; i++) peak = Math.max(peak, Math.abs(values[i]!));
    for (let i = 0; i < width; i++) {
      const step = STEPS[Math.floor((1024 * Math.abs(values[i]!)) / peak)]!;
      codes[row * stride + (i >> 1)]! |= (values[i]! < 0 ? 7 - step : 8 + step) << (4 * (i & 1));
    }
  }
  return tensor(codes, [count, stride]);
}

const unpacked = new WeakMap<Tensor, Rows>();

function unpack(packed: Tensor, width: number): Rows {
  if (!unpacked.has(packed)) {
    const [count, stride] = packed.shape as [number, number];
    const [codes, rows] = [packed.data, new Float32Array(count * width)];
    for (let row = 0; row < count; row++) {
      const values = rows.subarray(row * width, (row + 1) * width);
      for (let i = 0; i < width; i++)
        values[i] = LEVELS[(codes[row * stride + (i >> 1)]! >> (4 * (i & 1))) & 15]!;
      normalise(values);
    }
    unpacked.set(packed, tensor(rows, [count, width]));
  }
  return unpacked.get(packed)!;
}

async function kernel(a: Rows, b: Rows): Promise<Rows> {
  const cosines = await dots(a, b);
  const { data } = cosines;
  for (let i = 0; i < data.length; i++) data[i] = Math.exp(data[i]! - 1);
  return cosines;
}
