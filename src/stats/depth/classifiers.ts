import { argmax, softmax } from "../calibration.js";
import { checkChoice } from "../checks.js";
import { ascending } from "../spatial/pattern.js";
import { alphaSeparator, type DepthPair } from "./alpha.js";
import { DEPTHS, type DepthName, depthIn } from "./depth.js";
import { centroid, type Point, project, squaredDistance, whiteningAxes } from "./whitening.js";

export const CLASSIFIERS = ["dd-alpha", "max-depth", "knn", "lda", "depth-knn"] as const;
export type ClassifierName = (typeof CLASSIFIERS)[number];
export const OUTSIDERS = ["lda", "knn", "depth"] as const;

/** Gives each class a share of 1. The largest share is the answer. */
export type Classifier = (point: Point) => number[];

export interface ClassifierOptions {
  classifier: ClassifierName;
  /** For the classifiers that work on depths. The default is "spatial". */
  depth?: DepthName;
  /**
   * What judges a point that is less deep in every class than all of that class's own points, where
   * depths say little. The default is "lda"; "depth" makes no exception.
   */
  outsiders?: (typeof OUTSIDERS)[number];
  seed?: number;
}

const MAX_NEIGHBOURS = 25;
/** So many points at most are left out in turn to choose the number of neighbours. */
const MAX_TRIALS = 200;

function shares(values: number[]): number[] {
  const total = values.reduce((sum, value) => sum + value, 0);
  return values.map((value) => (total > 0 ? value / total : 1 / values.length));
}

/** Gaussian classes with one covariance, and priors from their sizes. */
function lda(groups: Point[][]): Classifier {
  const axes = whiteningAxes(groups);
  const centres = groups.map((group) => project(centroid(group), axes));
  return (point) => {
    const from = project(point, axes);
    const logits = centres.map(
      (centre, c) => Math.log(groups[c]!.length) - squaredDistance(from, centre) / 2,
    );
    return [...softmax(logits)];
  };
}

/** A vote of the k nearest points by Euclidean distance, with k chosen by leaving one out. */
function knn(groups: Point[][]): Classifier {
  const points = groups.flat();
  const labels = groups.flatMap((group, c) => group.map(() => c));
  const nearest = (point: Point) => ascending(points.map((other) => squaredDistance(point, other)));
  // Nearer neighbours count a little more, which breaks ties.
  const vote = (rank: number) => 1 + 1e-3 / (rank + 1);
  const right = new Array<number>(MAX_NEIGHBOURS).fill(0);
  for (let i = 0; i < points.length; i += Math.ceil(points.length / MAX_TRIALS)) {
    const votes = groups.map(() => 0);
    const others = nearest(points[i]!).filter((other) => other !== i);
    others.slice(0, MAX_NEIGHBOURS).forEach((other, rank) => {
      votes[labels[other]!]! += vote(rank);
      if (argmax(votes) === labels[i]) right[rank]!++;
    });
  }
  const k = argmax(right) + 1;
  return (point) => {
    const votes = groups.map(() => 0);
    for (const [rank, other] of nearest(point).slice(0, k).entries()) {
      votes[labels[other]!]! += vote(rank);
    }
    return shares(votes);
  };
}

/** The same after whitening, so that no linear change of coordinates alters the answer. */
function affineKnn(groups: Point[][]): Classifier {
  const axes = whiteningAxes(groups);
  const classify = knn(groups.map((group) => group.map((point) => project(point, axes))));
  return (point) => classify(project(point, axes));
}

/** One α-separator for each pair of classes. They vote, and depth breaks ties. */
function alphaVote(plots: Point[][]): Classifier {
  const duels = plots.flatMap((first, a) =>
    plots.slice(0, a).map((second, b) => {
      const pair = (depths: Point): DepthPair => [depths[a]!, depths[b]!];
      return { a, b, pair, separate: alphaSeparator(first.map(pair), second.map(pair)) };
    }),
  );
  return (depths) => {
    const votes = shares(depths).map((share) => share / 2);
    for (const { a, b, pair, separate } of duels) votes[separate(pair(depths)) > 0 ? a : b]!++;
    return [...softmax(votes)];
  };
}

function onDepths(groups: Point[][], options: ClassifierOptions): Classifier {
  const { classifier, depth = "spatial", outsiders = "lda", seed } = options;
  checkChoice("depth", depth, DEPTHS);
  checkChoice("rule for outsiders", outsiders, OUTSIDERS);
  const functions = groups.map((group) => depthIn(group, depth, seed));
  const depthsOf = (point: Point) => functions.map((depthOf) => depthOf(point));
  const plots = groups.map((group) => group.map(depthsOf));
  const inside =
    classifier === "max-depth" ? shares : classifier === "dd-alpha" ? alphaVote(plots) : knn(plots);
  if (outsiders === "depth") return (point) => inside(depthsOf(point));
  const outside = outsiders === "lda" ? lda(groups) : affineKnn(groups);
  const rims = plots.map((plot, c) => plot.reduce((rim, depths) => Math.min(rim, depths[c]!), 1));
  return (point) => {
    const depths = depthsOf(point);
    return depths.every((value, c) => value < rims[c]!) ? outside(point) : inside(depths);
  };
}

/**
 * Learns from one group of points a class (Pokotylo, Mozharovskyi and Dyckerhoff, 2019). An empty
 * group's share is always 0. A depth means little unless its class has more points than dimensions.
 * @example fitClassifier([invoices, letters], { classifier: "dd-alpha" })([0.3, 1.2])
 */
export function fitClassifier(groups: Point[][], options: ClassifierOptions): Classifier {
  checkChoice("classifier", options.classifier, CLASSIFIERS);
  const present = groups.filter((group) => group.length > 0);
  let classify: Classifier;
  if (present.length < 2) classify = () => [1];
  else if (options.classifier === "lda") classify = lda(present);
  else if (options.classifier === "knn") classify = affineKnn(present);
  else classify = onDepths(present, options);
  return (point) => {
    const result = classify(point).values();
    return groups.map((group) => (group.length > 0 ? result.next().value! : 0));
  };
}
