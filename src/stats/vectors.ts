/** Scales `vector` in place to length one; all zeros stay as they are. */
export function normalise(vector: Float32Array): Float32Array {
  let squares = 0;
  for (let i = 0; i < vector.length; i++) squares += vector[i]! * vector[i]!;
  const scale = squares > 0 ? 1 / Math.sqrt(squares) : 0;
  for (let i = 0; i < vector.length; i++) vector[i]! *= scale;
  return vector;
}

export function concatenate(vectors: Float32Array[]): Float32Array {
  const whole = new Float32Array(vectors.reduce((length, vector) => length + vector.length, 0));
  let start = 0;
  for (const vector of vectors) {
    whole.set(vector, start);
    start += vector.length;
  }
  return whole;
}

/** Rounds each row of `width` numbers to bytes, with a scale of its own: a quarter of the size. */
export function toBytes(rows: Float32Array, width: number) {
  const bytes = new Int8Array(rows.length);
  const scales = new Float32Array(rows.length / width);
  for (let row = 0, start = 0; start < rows.length; row++, start += width) {
    let top = 1e-30;
    for (let i = start; i < start + width; i++) top = Math.max(top, Math.abs(rows[i]!));
    for (let i = start; i < start + width; i++) bytes[i] = Math.round((127 * rows[i]!) / top);
    scales[row] = top / 127;
  }
  return { bytes, scales };
}

const restored = new WeakMap<object, Float32Array>();

/** Undoes `toBytes`, once for the same bytes. */
export function fromBytes(bytes: ArrayLike<number>, scales: ArrayLike<number>): Float32Array {
  let rows = restored.get(bytes);
  if (!rows) {
    rows = new Float32Array(bytes.length);
    const width = bytes.length / scales.length;
    for (let row = 0, i = 0; row < scales.length; row++) {
      for (const end = i + width; i < end; i++) rows[i] = bytes[i]! * scales[row]!;
    }
    restored.set(bytes, rows);
  }
  return rows;
}
