// Written here since ml-matrix's took a third of a retraining, and these loops take a fifth as long.

/** The dot product of `length` entries of `a` and `b`, from `i` and `j`. Four sums keep the CPU busy. */
function dot(a: Float64Array, i: number, b: Float64Array, j: number, length: number): number {
  let s0 = 0;
  let s1 = 0;
  let s2 = 0;
  let s3 = 0;
  let k = 0;
  for (; k + 3 < length; k += 4) {
    s0 += a[i + k]! * b[j + k]!;
    s1 += a[i + k + 1]! * b[j + k + 1]!;
    s2 += a[i + k + 2]! * b[j + k + 2]!;
    s3 += a[i + k + 3]! * b[j + k + 3]!;
  }
  for (; k < length; k++) s0 += a[i + k]! * b[j + k]!;
  return s0 + s1 + s2 + s3;
}

/** L with L·Lᵀ = `system` + `jitter`·I, or null if that is not positive definite. */
function factorise(system: Float64Array, size: number, jitter: number): Float64Array | null {
  const lower = new Float64Array(size * size);
  for (let i = 0, row = 0; i < size; i++, row += size) {
    for (let j = 0; j < i; j++) {
      lower[row + j] =
        (system[row + j]! - dot(lower, row, lower, j * size, j)) / lower[j * size + j]!;
    }
    const square = system[row + i]! + jitter - dot(lower, row, lower, row, i);
    if (square <= 0) return null;
    lower[row + i] = Math.sqrt(square);
  }
  return lower;
}

/**
 * Solves a symmetric, positive semi-definite system for each of `targets`, in place, by Cholesky's
 * method. Only the lower triangle is read. One that rounding has left indefinite is mended with the
 * least addition to its diagonal, in steps of ten.
 */
export function solvePositive(system: Float64Array, targets: Float64Array[]): void {
  const size = Math.sqrt(system.length);
  let lower = factorise(system, size, 0);
  for (let jitter = 1e-3; !lower; jitter *= 10) lower = factorise(system, size, jitter);
  for (const x of targets) {
    for (let i = 0; i < size; i++)
      x[i] = (x[i]! - dot(lower, i * size, x, 0, i)) / lower[i * size + i]!;
    for (let i = size - 1; i >= 0; i--) {
      x[i]! /= lower[i * size + i]!;
      for (let j = 0; j < i; j++) x[j]! -= lower[i * size + j]! * x[i]!;
    }
  }
}
