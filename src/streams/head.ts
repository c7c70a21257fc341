import { CholeskyDecomposition, Matrix } from "ml-matrix";
import { dots } from "../nn/dots.js";
import { type Tensor, type Tensors, tensor } from "../nn/tensor.js";
import { seeded, shuffled } from "../stats/random.js";
import { concatenate, fromBytes, normalise, toBytes } from "../stats/vectors.js";
import type { Examples } from "./stream.js";

type Rows = Tensor<Float32Array>;

const RIDGE = 0.1;
const MAX_LANDMARKS = 1280;
const BATCH = 256;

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
  const landmarks = standardised(sample, scaling);
  const weights = balancedWeights(examples);
  const size = chosen.length;
  const gram = await kernel(landmarks, landmarks);
  const system = Matrix.from1DArray(size, size, gram.data);
  const targets = Matrix.zeros(size, examples.classes);

  if (size === examples.labels.length) {
    chosen.forEach((page, row) => {
      system.set(row, row, system.get(row, row) + RIDGE / weights[page]!);
      targets.set(row, examples.labels[page]!, 1);
    });
  } else {
    system.mul(RIDGE);
    for (let start = 0; start < weights.length; start += BATCH) {
      const batch: Float32Array[] = [];
      for (let i = start; i < Math.min(start + BATCH, weights.length); i++)
        batch.push(await read(i));
      const across = await kernel(landmarks, standardised(batch, scaling));
      for (let row = 0, at = 0; row < size; row++) {
        for (let page = start; page < start + batch.length; page++, at++) {
          const label = examples.labels[page]!;
          targets.set(row, label, targets.get(row, label) + weights[page]! * across.data[at]!);
          across.data[at]! *= Math.sqrt(weights[page]!);
        }
      }
      system.add(Matrix.from1DArray(size, size, (await dots(across, across)).data));
    }
  }

  const { bytes, scales } = toBytes(landmarks.data, landmarks.shape[1]!);
  const solution = solvePositive(system, targets).transpose().to1DArray();
  return {
    centre: tensor(scaling.centre),
    scale: tensor(scaling.scale),
    landmarks: tensor(bytes, landmarks.shape),
    landmarkScales: tensor(scales),
    coefficients: tensor(Float32Array.from(solution), [examples.classes, size]),
  };
}

/** A score for each class: near 1 for a page like its examples, near 0 otherwise. */
export async function scoreHead(vector: Float32Array, state: Tensors): Promise<Float32Array> {
  const { centre, scale, landmarks, landmarkScales, coefficients } = state;
  const rows = tensor(fromBytes(landmarks!.data, landmarkScales!.data), landmarks!.shape);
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

async function kernel(a: Rows, b: Rows): Promise<Rows> {
  const cosines = await dots(a, b);
  const { data } = cosines;
  for (let i = 0; i < data.length; i++) data[i] = Math.exp(data[i]! - 1);
  return cosines;
}

/** Single precision can leave the system slightly asymmetric or indefinite; both are mended. */
function solvePositive(system: Matrix, targets: Matrix): Matrix {
  for (let row = 0; row < system.rows; row++) {
    for (let column = 0; column < row; column++) system.set(column, row, system.get(row, column));
  }
  for (let jitter = 1e-3; ; jitter *= 10) {
    const cholesky = new CholeskyDecomposition(system);
    if (cholesky.isPositiveDefinite() || jitter > 1e3) return cholesky.solve(targets);
    for (let row = 0; row < system.rows; row++) system.set(row, row, system.get(row, row) + jitter);
  }
}
