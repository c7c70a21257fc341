import type { Tensors } from "../../nn/tensor.js";
import { argmax } from "../../stats/calibration.js";
import { type DepthName, depthIn } from "../../stats/depth/depth.js";
import { locationSlope, type Space } from "../../stats/depth/location-slope.js";
import type { Point } from "../../stats/depth/whitening.js";
import { SUMMARIES, type Summary } from "../../stats/spatial/summaries.js";
import { learnedPoints } from "./curves.js";
import type { LayoutSettings } from "./index.js";
import { sampleOf, samplesOf } from "./samples.js";

/** Depth in one class against depth in another (Li, Cuesta-Albertos and Liu, 2012). */
export interface DdPlot {
  function: Summary;
  space: Space;
  depth: DepthName;
  /** For each of the two classes, its examples' two depths. */
  examples: Point[][];
  /** The page's two depths. */
  page: Point;
}

/**
 * A page among the examples of two classes. A stream that classifies by depths or curves is shown in
 * its own space; any other, by the function that best sets the two classes apart.
 */
export function ddPlot(
  features: Tensors,
  state: Tensors,
  { function: own, classifier, depth }: LayoutSettings,
  labels: number[],
): DdPlot | null {
  const plot = (name: Summary, space: Space, groups: Point[][], curve: ArrayLike<number>) => {
    if (groups.length < 2 || groups.some((group) => group.length < 2)) return null;
    const functions = groups.map((group) => depthIn(group, depth));
    const depths = (point: Point) => functions.map((depthOf) => depthOf(point));
    const examples = groups.map((group) => group.map(depths));
    return { function: name, space, depth, examples, page: depths(locationSlope(curve, space)) };
  };
  if (own !== "histograms" && classifier !== "kernel") {
    const { space, groups } = learnedPoints(state);
    const chosen = labels.map((label) => groups[label]!);
    return plot(own, space, chosen, features[own]!.data);
  }
  const samples = labels.map((label) => samplesOf(state, label));
  // A depth says little unless a class has several points for each dimension.
  const fewest = Math.min(...samples.map(({ length }) => length));
  const space = { levels: Math.min(Math.ceil(fewest / 4), 4), slopes: 0 };
  const plots = SUMMARIES.map((name) => {
    const groups = samples.map((group) => group.map((one) => locationSlope(one[name], space)));
    return plot(name, space, groups, sampleOf(features)[name]);
  });
  const deeperInOwn = (one: DdPlot | null) =>
    one?.examples.flatMap((group, c) => group.filter((depths) => argmax(depths) === c)).length ?? 0;
  return plots[argmax(plots.map(deeperInOwn))]!;
}
