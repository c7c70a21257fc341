import { readDataset } from "../dist/model/dataset.js";

/** About `count` paths from a data set, spread evenly over its classes. */
export async function filesIn(data, count) {
  const paths = (await readDataset(data)).documents.map(({ source }) => source.path);
  return paths.filter((_, i) => i % Math.ceil(paths.length / count) === 0);
}
