import { dots } from "../nn/dots.js";
import { type Tensors, tensor } from "../nn/tensor.js";
import { mix } from "../stats/random.js";
import { concatenate, fromBytes, toBytes } from "../stats/vectors.js";
import { acrossClasses } from "../streams/head.js";
import type { Examples } from "../streams/stream.js";

const WIDTH = 512;
const A_CLASS = 32;

/** Long embeddings are folded to `WIDTH` with random signs, which keeps distances to about 3%. */
export function shortened(embedding: Float32Array): Float32Array {
  if (embedding.length <= WIDTH) return embedding;
  const short = new Float32Array(WIDTH);
  for (let i = 0; i < embedding.length; i++) {
    short[i % WIDTH]! += mix(i) & 1 ? embedding[i]! : -embedding[i]!;
  }
  return short;
}

/**
 * Where each class lies in a stream's embedding: its centre, then a sample of its pages. All are taken
 * from their common mean, so that rounding to bytes loses little.
 */
export async function fitExemplars(
  { labels, classes }: Examples,
  embed: (page: number) => Promise<Float32Array>,
  seed: number,
): Promise<Tensors> {
  const counts = new Array<number>(classes).fill(0);
  const sample = acrossClasses(labels, seed).filter((page) => counts[labels[page]!]!++ < A_CLASS);
  const points: Float32Array[] = [];
  for (const page of sample) points.push(shortened(await embed(page)));

  const width = points[0]!.length;
  const origin = new Float32Array(width);
  const centres = counts.map(() => new Float32Array(width));
  points.forEach((point, p) => {
    const label = labels[sample[p]!]!;
    const [centre, members] = [centres[label]!, Math.min(counts[label]!, A_CLASS)];
    for (let i = 0; i < width; i++) {
      origin[i]! += point[i]! / points.length;
      centre[i]! += point[i]! / members;
    }
  });
  const rows = concatenate([...centres, ...points]);
  for (let i = 0; i < rows.length; i++) rows[i]! -= origin[i % width]!;
  const { bytes, scales } = toBytes(rows, width);
  const squares = new Float32Array(scales.length);
  for (let i = 0; i < bytes.length; i++) {
    const row = Math.floor(i / width);
    squares[row]! += (bytes[i]! * scales[row]!) ** 2;
  }
  return {
    origin: tensor(origin),
    rows: tensor(bytes, [scales.length, width]),
    scales: tensor(scales),
    squares: tensor(squares),
    labels: tensor(Int32Array.from(sample, (page) => labels[page]!)),
  };
}

/**
 * A page's distance to each class's centre, followed by its distance to each class's nearest exemplar.
 * Both are infinite for a class that the stream has no page of.
 */
export async function distancesTo(
  embedding: Float32Array,
  exemplars: Tensors,
): Promise<Float32Array> {
  const { origin, rows, scales, squares, labels } = exemplars;
  const point = shortened(embedding).map((value, i) => value - origin!.data[i]!);
  const own = point.reduce((sum, value) => sum + value * value, 0);
  const { data: products } = await dots(
    tensor(point, [1, point.length]),
    tensor(fromBytes(rows!.data, scales!.data), rows!.shape),
  );
  const distance = (row: number) =>
    Math.sqrt(Math.max(0, own + squares!.data[row]! - 2 * products[row]!));
  const classes = products.length - labels!.data.length;
  const distances = new Float32Array(2 * classes).fill(Number.POSITIVE_INFINITY);
  labels!.data.forEach((label, exemplar) => {
    distances[label] = distance(label);
    distances[classes + label] = Math.min(
      distances[classes + label]!,
      distance(classes + exemplar),
    );
  });
  return distances;
}
