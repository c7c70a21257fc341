// Written here since ml-matrix's took a third of a retraining, and these loops take under a fifth as long.

/** Vectors are solved for four at a time, so that each entry of the matrix is fetched once for them all. */
const BLOCK = 4;

/**
 * One step of substitution in each of four vectors: its entry `i` loses the dot product of its entries
 * `from` to `to` with those of `row`, and is divided by the row's own.
 */
function substitute(row: Float64Array, block: Float64Array[], i: number, from: number, to: number) {
  const a = block[0]!;
  const b = block[1]!;
  const c = block[2]!;
  const d = block[3]!;
  let restA = a[i]!;
  let restB = b[i]!;
  let restC = c[i]!;
  let restD = d[i]!;
  for (let k = from; k < to; k++) {
    const entry = row[k]!;
    restA -= entry * a[k]!;
    restB -= entry * b[k]!;
    restC -= entry * c[k]!;
    restD -= entry * d[k]!;
  }
  a[i] = restA / row[i]!;
  b[i] = restB / row[i]!;
  c[i] = restC / row[i]!;
  d[i] = restD / row[i]!;
}

/** The vectors from `first` on as one block. Where they run out, `spare` stands in. */
const blockOf = (vectors: Float64Array[], first: number, spare: Float64Array) =>
  Array.from({ length: BLOCK }, (_, i) => vectors[first + i] ?? spare);

/**
 * The rows of L, with L·Lᵀ = `system` + `jitter`·I, and Lᵀ above the diagonal. Null if that is not
 * positive definite.
 */
function factorise(system: Float64Array, size: number, jitter: number): Float64Array[] | null {
  const rows = Array.from({ length: size }, (_, i) => system.slice(i * size, (i + 1) * size));
  const spare = new Float64Array(size);
  for (let first = 0; first < size; first += BLOCK) {
    const block = blockOf(rows, first, spare);
    for (let j = 0; j < first; j++) substitute(rows[j]!, block, j, 0, j);
    for (let i = first; i < Math.min(first + BLOCK, size); i++) {
      const row = rows[i]!;
      let square = row[i]! + jitter;
      for (let j = 0; j < i; j++) square -= row[j]! * row[j]!;
      if (square <= 0) return null;
      row[i] = Math.sqrt(square);
      const below = block.map((other, k) => (first + k > i ? other : spare));
      substitute(row, below, i, 0, i);
      for (let j = 0; j < i; j++) rows[j]![i] = row[j]!;
    }
  }
  return rows;
}

/**
 * Solves a symmetric, positive semi-definite system for each of `targets`, in place, by Cholesky's
 * method. Only the lower triangle counts. One that rounding has left indefinite is mended with the
 * least addition to its diagonal, in steps of ten.
 */
export function solvePositive(system: Float64Array, targets: Float64Array[]): void {
  const size = Math.sqrt(system.length);
  let rows = factorise(system, size, 0);
  for (let jitter = 1e-3; !rows; jitter *= 10) rows = factorise(system, size, jitter);
  for (let first = 0; first < targets.length; first += BLOCK) {
    const block = blockOf(targets, first, new Float64Array(size));
    for (let i = 0; i < size; i++) substitute(rows[i]!, block, i, 0, i);
    for (let i = size - 1; i >= 0; i--) substitute(rows[i]!, block, i, i + 1, size);
  }
}
