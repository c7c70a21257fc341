import { type Tensors, tensor } from "../../nn/tensor.js";
import type { Box } from "../../pages/page.js";
import { type ClassifierOptions, fitClassifier } from "../../stats/depth/classifiers.js";
import { byClass, chooseSpace, locationSlope } from "../../stats/depth/location-slope.js";
import type { Point } from "../../stats/depth/whitening.js";
import type { Radii } from "../../stats/spatial/pattern.js";
import { SUMMARIES, summaries } from "../../stats/spatial/summaries.js";
import type { Examples } from "../stream.js";

/** Every page is stretched to a square with this side. */
export const SIDE = 1000;
export const RADII: Radii = { max: 150, steps: 60 };
const PROBES = 128 * 128;
/** K counts pairs, so a page of more boxes than any text has, such as a halftone, is thinned. */
const MAX_POINTS = 10_000;

/** The boxes' centres as `x` and `y`, and their five summary functions by name. */
export function curvesOf(all: Box[]): Tensors {
  const boxes = all.filter((_, i) => i % Math.ceil(all.length / MAX_POINTS) === 0);
  const centre = (from: number, to: number) => SIDE * Math.min(Math.max((from + to) / 2, 0), 1);
  const x = Float32Array.from(boxes, ({ left, right }) => centre(left, right));
  const y = Float32Array.from(boxes, ({ top, bottom }) => centre(top, bottom));
  const curves = summaries({ x, y, width: SIDE, height: SIDE }, RADII, PROBES);
  const named = SUMMARIES.map((name) => [name, tensor(Float32Array.from(curves[name]))]);
  return { x: tensor(x), y: tensor(y), ...Object.fromEntries(named) };
}

/** Depth is measured against a class's own points, so they are the state, with their space. */
export async function fitCurves(
  examples: Examples,
  feature: string,
  options: ClassifierOptions & { seed: number },
): Promise<Tensors> {
  const { labels, groups, classes } = examples;
  const curves = [];
  for (const i of labels.keys()) curves.push((await examples.features(i))[feature]!.data);
  const space = chooseSpace({ curves, labels, groups, classes }, options);
  const points = curves.flatMap((curve) => locationSlope(curve, space));
  return {
    points: tensor(Float32Array.from(points), [labels.length, space.levels + space.slopes]),
    labels: tensor(Int32Array.from(labels)),
    choices: tensor(Int32Array.of(space.levels, space.slopes, classes, options.seed)),
  };
}

/** What `fitCurves` learned: the space, and each class's examples as points in it. */
export function learnedPoints(state: Tensors) {
  const [levels = 0, slopes = 0, classes = 0, seed] = state.choices!.data;
  const labels = [...state.labels!.data];
  const size = levels + slopes;
  const points: Point[] = labels.map((_, i) => [
    ...state.points!.data.subarray(i * size, (i + 1) * size),
  ]);
  return { space: { levels, slopes }, groups: byClass(points, labels, classes), seed };
}

/** The same as a function from a curve to each class's share. */
export function curveClassifier(state: Tensors, options: ClassifierOptions) {
  const { space, groups, seed } = learnedPoints(state);
  const classify = fitClassifier(groups, { ...options, seed });
  return (curve: ArrayLike<number>) => classify(locationSlope(curve, space).map(Math.fround));
}
