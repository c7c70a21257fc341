import { walk } from "../dist/model/walk.js";

/** About `count` of the items, spread evenly. */
export const spread = (items, count) =>
  items.filter((_, i) => i % Math.ceil(items.length / count) === 0);

/** About `count` paths from a folder, spread evenly over its subfolders. */
export async function filesIn(folder, count) {
  const paths = [];
  for await (const path of walk(folder)) paths.push(path);
  return spread(paths, count);
}
