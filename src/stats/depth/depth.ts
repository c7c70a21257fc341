import { normal, seeded } from "../random.js";
import { centroid, dot, type Point, project, squaredDistance, whiteningAxes } from "./whitening.js";

export const DEPTHS = ["mahalanobis", "spatial", "projection"] as const;
export type DepthName = (typeof DEPTHS)[number];

/** How central a point is in a sample: from 1 at its centre to 0 far from it. */
export type Depth = (point: Point) => number;

/** 1 / (1 + the squared Mahalanobis distance from the mean). */
export function mahalanobisDepth(sample: Point[]): Depth {
  const axes = whiteningAxes([sample]);
  const centre = project(centroid(sample), axes);
  return (point) => 1 / (1 + squaredDistance(project(point, axes), centre));
}

/** 1 − the length of the mean unit vector to the whitened sample (Vardi and Zhang, 2000). */
export function spatialDepth(sample: Point[]): Depth {
  const axes = whiteningAxes([sample]);
  const members = sample.map((member) => project(member, axes));
  return (point) => {
    const from = project(point, axes);
    const pull = from.map(() => 0);
    for (const member of members) {
      const distance = Math.sqrt(squaredDistance(from, member));
      if (distance === 0) continue;
      for (let k = 0; k < pull.length; k++) pull[k]! += (from[k]! - member[k]!) / distance;
    }
    return Math.max(1 - Math.sqrt(dot(pull, pull)) / members.length, 0);
  };
}

function median(values: Float64Array): number {
  values.sort();
  return (values[(values.length - 1) >> 1]! + values[values.length >> 1]!) / 2;
}

/**
 * 1 / (1 + the most MADs from the median in any direction) (Zuo and Serfling, 2000). The MAD is not
 * scaled. Only so many random directions are tried, so the result is a little too high, the more so
 * in many dimensions.
 */
export function projectionDepth(sample: Point[], { directions = 1000, seed = 0 } = {}): Depth {
  const random = seeded(seed);
  const axes = whiteningAxes([sample]);
  const members = sample.map((member) => project(member, axes));
  const along = new Float64Array(members.length);
  const views = Array.from({ length: directions }, () => {
    const direction = axes.map(() => normal(random));
    for (let i = 0; i < along.length; i++) along[i] = dot(members[i]!, direction);
    const centre = median(along);
    for (let i = 0; i < along.length; i++) along[i] = Math.abs(along[i]! - centre);
    return { direction, centre, spread: Math.max(median(along), 1e-6) };
  });
  return (point) => {
    const from = project(point, axes);
    let outlyingness = 0;
    for (const { direction, centre, spread } of views) {
      outlyingness = Math.max(outlyingness, Math.abs(dot(from, direction) - centre) / spread);
    }
    return 1 / (1 + outlyingness);
  };
}

/** The depth function of that name, in a sample of at least one point. */
export function depthIn(sample: Point[], name: DepthName, seed = 0): Depth {
  if (name === "projection") return projectionDepth(sample, { seed });
  return name === "spatial" ? spatialDepth(sample) : mahalanobisDepth(sample);
}
