import { refuse } from "../checks.js";

/** Points in the window from (0, 0) to (`width`, `height`). */
export interface Pattern {
  x: ArrayLike<number>;
  y: ArrayLike<number>;
  width: number;
  height: number;
}

/** The distances at which a function is estimated: 0 to `max` in `steps` equal steps. */
export interface Radii {
  max: number;
  steps: number;
}

/**
 * Throws unless the window has an area, the points lie in it, and the radii rise. The copy that it
 * gives has one shape whatever arrays came in, which keeps the loops over it compiled.
 */
export function checked({ x, y, width, height }: Pattern, { max, steps }: Radii): Pattern {
  const positive = (value: number) => value > 0 && Number.isFinite(value);
  if (!positive(width) || !positive(height)) refuse(`a ${width}×${height} window has no area`);
  if (!positive(max) || !positive(steps) || !Number.isInteger(steps))
    refuse(`radii need a positive max and a whole number of steps, not ${max} and ${steps}`);
  if (x.length !== y.length) refuse(`a pattern has ${x.length} x and ${y.length} y coordinates`);
  for (let i = 0; i < x.length; i++) {
    if (!(x[i]! >= 0 && x[i]! <= width && y[i]! >= 0 && y[i]! <= height))
      refuse(`the point (${x[i]}, ${y[i]}) is outside its ${width}×${height} window`);
  }
  return { x: Float64Array.from(x), y: Float64Array.from(y), width, height };
}

/** The indices of `values`, from the smallest value to the largest. */
export function ascending(values: ArrayLike<number>): number[] {
  return Array.from(values, (_, i) => i).sort((a, b) => values[a]! - values[b]!);
}
