import { type Tensors, tensor } from "./tensor.js";

export interface Optimiser {
  kind: "adam" | "sgd";
  /** The learning rate, which a schedule multiplies. */
  rate: number;
  /** Adam's β₁ (by default 0.9), or the momentum of SGD (by default none). */
  momentum?: number | undefined;
  /** Each step shrinks weights by this times the rate (Loshchilov and Hutter, 2019). */
  weightDecay?: number | undefined;
}

/** Multiples of the learning rate, as training goes from 0 to 1. */
export const SCHEDULES = {
  constant: () => 1,
  /** Down to nothing after a warm-up, as for BERT (Devlin et al., 2019). */
  linear: (done: number) => Math.min(done / 0.1, (1 - done) / 0.9),
  cosine: (done: number) => (1 + Math.cos(Math.PI * done)) / 2,
  /** Up from a 25th for 30% of the time, then down (Smith and Topin, 2019). */
  "one-cycle": (done: number): number =>
    done < 0.3 ? 1 - 0.96 * SCHEDULES.cosine(done / 0.3) : SCHEDULES.cosine((done - 0.3) / 0.7),
};

const BETA_2 = 0.999;
const EPSILON = 1e-8;

/**
 * Takes step number `step` (from 1) on `weights`, in place, keeping its own state in `moments`.
 * Says whether all weights are still finite.
 */
export function descend(
  optimiser: Optimiser,
  step: number,
  weights: Tensors,
  gradients: Tensors,
  moments: Tensors,
): boolean {
  const { kind, rate, momentum = kind === "adam" ? 0.9 : 0, weightDecay = 0 } = optimiser;
  const keep = 1 - rate * weightDecay;
  let total = 0;
  for (const [name, { data }] of Object.entries(gradients)) {
    const moment = (order: number) => {
      moments[`${order}/${name}`] ??= tensor(new Float32Array(data.length));
      return moments[`${order}/${name}`]!.data as Float32Array;
    };
    const [weight, gradient] = [weights[name]!.data, data] as [Float32Array, Float32Array];
    total +=
      kind === "adam"
        ? adam(weight, gradient, moment(1), moment(2), { rate, momentum, keep, step })
        : sgd(weight, gradient, moment(1), { rate, momentum, keep, step });
  }
  return Number.isFinite(total);
}

type Pace = { rate: number; momentum: number; keep: number; step: number };

/** Kingma and Ba (2015), in the faster form that ends their section 2. Gives the weights' sum. */
function adam(
  weights: Float32Array,
  gradients: Float32Array,
  means: Float32Array,
  squares: Float32Array,
  { rate, momentum, keep, step }: Pace,
): number {
  const correction = Math.sqrt(1 - BETA_2 ** step);
  const size = (rate * correction) / (1 - momentum ** step);
  const floor = EPSILON * correction;
  let total = 0;
  for (let i = 0; i < weights.length; i++) {
    const gradient = gradients[i]!;
    const mean = momentum * means[i]! + (1 - momentum) * gradient;
    const square = BETA_2 * squares[i]! + (1 - BETA_2) * gradient * gradient;
    means[i] = mean;
    squares[i] = square;
    weights[i] = keep * weights[i]! - (size * mean) / (Math.sqrt(square) + floor);
    total += weights[i]!;
  }
  return total;
}

/** With Polyak's momentum. Gives the weights' sum. */
function sgd(
  weights: Float32Array,
  gradients: Float32Array,
  velocities: Float32Array,
  { rate, momentum, keep }: Pace,
): number {
  let total = 0;
  for (let i = 0; i < weights.length; i++) {
    velocities[i] = momentum * velocities[i]! + gradients[i]!;
    weights[i] = keep * weights[i]! - rate * velocities[i]!;
    total += weights[i]!;
  }
  return total;
}
