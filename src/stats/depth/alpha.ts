import { ascending } from "../spatial/pattern.js";
import { dot, type Point } from "./whitening.js";

/** A point's depths in two classes. */
export type DepthPair = [number, number];

/** The products of the two depths, up to the third degree. */
function extended([a, b]: DepthPair): Point {
  return [a, b, a * a, a * b, b * b, a * a * a, a * a * b, a * b * b, b * b * b];
}

/**
 * The direction (cos, sin) whose half-plane through the origin holds the first `positives` points
 * and none of the rest, with the fewest errors; of equals, the one with the widest margin.
 */
function bestTurn(u: number[], v: number[], positives: number) {
  // Turning from −π, a point enters the half-plane a quarter turn before its own angle, and leaves
  // a quarter turn after.
  const angles: number[] = [];
  const changes: number[] = [];
  let errors = 0;
  u.forEach((_, i) => {
    const sign = i < positives ? 1 : -1;
    const angle = Math.atan2(sign * v[i]!, sign * u[i]!);
    const enters = angle - Math.PI / 2 + (angle < -Math.PI / 2 ? 2 * Math.PI : 0);
    const leaves = angle + Math.PI / 2 - (angle >= Math.PI / 2 ? 2 * Math.PI : 0);
    if (enters < leaves) errors++;
    angles.push(enters, leaves);
    changes.push(-1, 1);
  });
  const order = ascending(angles);
  let best = { errors: Infinity, margin: 0, angle: 0 };
  order.forEach((event, k) => {
    errors += changes[event]!;
    const next = k + 1 < order.length ? angles[order[k + 1]!]! : angles[order[0]!]! + 2 * Math.PI;
    const margin = next - angles[event]!;
    if (margin > 0 && (errors < best.errors || (errors === best.errors && margin > best.margin)))
      best = { errors, margin, angle: angles[event]! + margin / 2 };
  });
  return { errors: best.errors, cos: Math.cos(best.angle), sin: Math.sin(best.angle) };
}

/**
 * The α-procedure (Lange, Mosler and Mozharovskyi, 2014): a polynomial in the two depths that is
 * positive for the `first` class. It starts from the best line through the DD-plot's origin, then
 * turns towards one more product at a time for as long as that lowers the training error.
 */
export function alphaSeparator(
  first: DepthPair[],
  second: DepthPair[],
): (depths: DepthPair) => number {
  const points = [...first, ...second].map(extended);
  let weights = extended([1, 0]).map((_, k): number => (k === 0 ? 1 : 0));
  const unused = new Set([...weights.keys()].slice(2));
  for (let errors = Infinity, candidates = [1]; errors > 0; candidates = [...unused]) {
    const current = points.map((point) => dot(point, weights));
    const turns = candidates.map((product) => {
      const values = points.map((point) => point[product]!);
      return { product, ...bestTurn(current, values, first.length) };
    });
    const [turn] = turns.sort((a, b) => a.errors - b.errors);
    if (!turn || turn.errors >= errors) break;
    weights = weights.map((weight, k) => (k === turn.product ? turn.sin : weight * turn.cos));
    unused.delete(turn.product);
    errors = turn.errors;
  }
  return (depths) => dot(extended(depths), weights);
}
