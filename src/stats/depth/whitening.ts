import { EigenvalueDecomposition, Matrix } from "ml-matrix";
import { checkRow, checkRows } from "../checks.js";

export type Point = number[];

/** The least variance of a direction, once each coordinate has been scaled to a variance of 1. */
const MIN_VARIANCE = 1e-10;

export function dot(a: Point, b: Point): number {
  let sum = 0;
  for (let k = 0; k < a.length; k++) sum += a[k]! * b[k]!;
  return sum;
}

export function squaredDistance(a: Point, b: Point): number {
  let sum = 0;
  for (let k = 0; k < a.length; k++) sum += (a[k]! - b[k]!) ** 2;
  return sum;
}

export function centroid(sample: Point[]): Point {
  // Taken from the first point, so that a constant coordinate's mean is exactly that constant.
  return sample[0]!.map(
    (first, k) =>
      first + sample.reduce((sum, point) => sum + (point[k]! - first), 0) / sample.length,
  );
}

/** The point's coordinates along `axes`. */
export function project(point: Point, axes: Point[]): Point {
  checkRow("point", point, axes.length);
  return axes.map((axis) => dot(point, axis));
}

/**
 * Axes along which the pooled covariance within the groups is the identity. A direction in which
 * nothing varies is given a tiny variance, so a point that strays along it is very far away.
 */
export function whiteningAxes(groups: Point[][]): Point[] {
  checkRows("point", groups.flat());
  const residuals = new Matrix(
    groups.flatMap((group) => {
      const mean = centroid(group);
      return group.map((point) => Array.from(point, (value, k) => value - mean[k]!));
    }),
  );
  const covariance = residuals
    .transpose()
    .mmul(residuals)
    .div(Math.max(residuals.rows - groups.length, 1));
  const scales = covariance.diag().map((variance) => Math.sqrt(variance) || 1);
  const correlation = covariance.divRowVector(scales).divColumnVector(scales);
  const eigen = new EigenvalueDecomposition(correlation, { assumeSymmetric: true });
  return eigen.realEigenvalues.map((variance, axis) => {
    const deviation = Math.sqrt(Math.max(variance, MIN_VARIANCE));
    return scales.map((scale, k) => eigen.eigenvectorMatrix.get(k, axis) / (scale * deviation));
  });
}
