import { Matrix, solve } from "ml-matrix";

export function softmax(logits: ArrayLike<number>): Float64Array {
  const top = logits[argmax(logits)]!;
  const result = new Float64Array(logits.length);
  let sum = 0;
  for (let i = 0; i < result.length; i++) sum += result[i] = Math.exp(logits[i]! - top);
  for (let i = 0; i < result.length; i++) result[i]! /= sum;
  return result;
}

/** The index of the largest value; the first of equals. */
export function argmax(values: ArrayLike<number>): number {
  let best = 0;
  for (let i = 1; i < values.length; i++) if (values[i]! > values[best]!) best = i;
  return best;
}

/** Σ coefficient × term. */
export function blend(terms: ArrayLike<number>[], coefficients: number[]): Float64Array {
  const sum = new Float64Array(terms[0]?.length ?? 0);
  terms.forEach((term, t) => {
    for (let c = 0; c < sum.length; c++) sum[c]! += coefficients[t]! * term[c]!;
  });
  return sum;
}

/** One labelled case: several vectors of scores, each with one entry a class. */
export interface Case {
  terms: ArrayLike<number>[];
  label: number;
  weight: number;
}

/** A Gaussian belief about each coefficient. */
export interface Prior {
  mean: number[];
  precision: number[];
}

/**
 * The non-negative coefficients under which `softmax(blend(terms))` best explains the labels: a
 * conditional logit (McFadden, 1974), by projected Newton steps. With one term it is temperature
 * scaling (Guo et al., 2017); with log-probabilities as terms, a logarithmic opinion pool.
 *
 * Cases that are all right would send the coefficients to infinity, so a fraction of one mistake is
 * spread over them (after Platt, 1999). Cases must be out of fold, or the result is overconfident.
 */
export function fitBlend(cases: Case[], prior: Prior): number[] {
  const smoothing = 0.15 / (1 + cases.reduce((sum, { weight }) => sum + weight, 0));
  let coefficients = prior.mean;
  let here = objective(cases, coefficients, prior, smoothing);
  for (let iteration = 0; iteration < 40; iteration++) {
    const free = coefficients.flatMap((value, t) =>
      value > 0 || here.gradient[t]! < 0 ? [t] : [],
    );
    if (free.length === 0) break;
    const newton = solve(
      here.hessian.selection(free, free),
      Matrix.columnVector(free.map((t) => here.gradient[t]!)),
    );
    const before = here.loss;
    for (let step = 1; step > 1e-3 && here.loss === before; step /= 2) {
      const trial = [...coefficients];
      free.forEach((t, row) => {
        trial[t] = Math.max(0, trial[t]! - step * newton.get(row, 0));
      });
      const there = objective(cases, trial, prior, smoothing);
      if (there.loss < before) [coefficients, here] = [trial, there];
    }
    if (before - here.loss < 1e-4 * (1 + before)) break;
  }
  return coefficients;
}

function objective(cases: Case[], coefficients: number[], prior: Prior, smoothing: number) {
  const count = coefficients.length;
  const gradient = coefficients.map((value, t) => prior.precision[t]! * (value - prior.mean[t]!));
  const hessian = Matrix.diag(prior.precision);
  let loss = gradient.reduce((sum, g, t) => sum + (g * (coefficients[t]! - prior.mean[t]!)) / 2, 0);
  const expected = new Float64Array(count);
  for (const { terms, label, weight } of cases) {
    const p = softmax(blend(terms, coefficients));
    const target = (c: number) => (c === label ? 1 - smoothing : 0) + smoothing / p.length;
    for (let c = 0; c < p.length; c++) loss -= weight * target(c) * Math.log(p[c]! + 1e-300);
    for (let t = 0; t < count; t++) {
      const term = terms[t]!;
      expected[t] = 0;
      for (let c = 0; c < p.length; c++) {
        expected[t]! += p[c]! * term[c]!;
        gradient[t]! += weight * (p[c]! - target(c)) * term[c]!;
      }
      for (let u = 0; u <= t; u++) {
        const other = terms[u]!;
        let covariance = -expected[t]! * expected[u]!;
        for (let c = 0; c < p.length; c++) covariance += p[c]! * term[c]! * other[c]!;
        const entry = hessian.get(t, u) + weight * covariance;
        hessian.set(t, u, entry).set(u, t, entry);
      }
    }
  }
  return { loss, gradient, hessian };
}
