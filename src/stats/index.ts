// `pagesort/stats`: point patterns and data depth, for any data. See docs/layout.md.
export {
  type Classifier,
  type ClassifierName,
  type ClassifierOptions,
  fitClassifier,
} from "./depth/classifiers.js";
export {
  type Depth,
  type DepthName,
  mahalanobisDepth,
  projectionDepth,
  spatialDepth,
} from "./depth/depth.js";
export { type Curves, chooseSpace, locationSlope, type Space } from "./depth/location-slope.js";
export type { Point } from "./depth/whitening.js";
export type { Pattern, Radii } from "./spatial/pattern.js";
export { type PermutationTest, permutationTest, type Replicate } from "./spatial/permutation.js";
export {
  type DistanceCorrection,
  fFunction,
  gFunction,
  jFunction,
  kFunction,
  lFunction,
  type PairCorrection,
  type Summary,
  summaries,
} from "./spatial/summaries.js";
