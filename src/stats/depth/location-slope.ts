import { argmax } from "../calibration.js";
import { checkRows } from "../checks.js";
import { dealFolds, NO_FOLD } from "../folds.js";
import { seeded } from "../random.js";
import { type ClassifierOptions, fitClassifier } from "./classifiers.js";
import type { Point } from "./whitening.js";

/** Over how many equal intervals a curve's level (L) and its slope (S) are taken. */
export interface Space {
  levels: number;
  slopes: number;
}

/** Labelled curves, each given at two or more equal steps. Those of one group share a fold. */
export interface Curves {
  curves: ArrayLike<number>[];
  labels: number[];
  groups: number[];
  classes: number;
}

const FOLDS = 5;
/** The spaces that are tried, smallest first. */
const SPACES: Space[] = [1, 2, 3, 4, 6, 8, 12].flatMap((size) =>
  [...new Set([0, size >> 1, size])].map((slopes) => ({ levels: size - slopes, slopes })),
);

/**
 * The integrals of a curve over `levels` equal parts of its range, then of its derivative over
 * `slopes` parts (Mosler and Mozharovskyi, 2017). The range counts as 1, and the curve as straight
 * between its values.
 */
export function locationSlope(curve: ArrayLike<number>, { levels, slopes }: Space): Point {
  checkRows("curve", [curve], 2);
  const steps = curve.length - 1;
  const valueAt = (t: number) => {
    const k = Math.min(Math.floor(t), steps - 1);
    return curve[k]! + (t - k) * (curve[k + 1]! - curve[k]!);
  };
  const integral = (from: number, to: number) => {
    let sum = 0;
    for (let t = from; t < to; t = Math.floor(t) + 1) {
      const end = Math.min(Math.floor(t) + 1, to);
      sum += (end - t) * valueAt((t + end) / 2);
    }
    return sum / steps;
  };
  const over = (parts: number, measure: (from: number, to: number) => number) =>
    Array.from({ length: parts }, (_, i) =>
      measure((i * steps) / parts, ((i + 1) * steps) / parts),
    );
  return [...over(levels, integral), ...over(slopes, (from, to) => valueAt(to) - valueAt(from))];
}

/** The items of each class. */
export function byClass<T>(items: T[], labels: number[], classes: number): T[][] {
  const groups = Array.from({ length: classes }, (): T[] => []);
  for (const [i, item] of items.entries()) groups[labels[i]!]?.push(item);
  return groups;
}

/** The space in which the classifier is most often right in five-fold cross-validation. */
export function chooseSpace(
  { curves, labels, groups, classes }: Curves,
  options: ClassifierOptions,
): Space {
  const folds = dealFolds(labels, groups, FOLDS, seeded(options.seed ?? 0));
  const right = SPACES.map((space) => {
    const points = curves.map((curve) => locationSlope(curve, space));
    let count = 0;
    for (const fold of new Set(folds)) {
      if (fold === NO_FOLD) continue;
      const known = labels.map((label, i) => (folds[i] === fold ? -1 : label));
      const classify = fitClassifier(byClass(points, known, classes), options);
      points.forEach((point, i) => {
        if (folds[i] === fold && argmax(classify(point)) === labels[i]) count++;
      });
    }
    return count;
  });
  return SPACES[argmax(right)]!;
}
