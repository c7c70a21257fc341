// Inputs and weights that scripts/reference-vectors.py makes in the same way.
import { readFileSync } from "node:fs";
import { constant, sizeOf } from "../../src/nn/graph.js";
import { tensor } from "../../src/nn/tensor.js";
import { mix } from "../../src/stats/random.js";

export const reference = JSON.parse(
  readFileSync(new URL("../fixtures/nn/reference.json", import.meta.url), "utf8"),
);

/** Uniform in [-1, 1), the same for the same name. */
export function noise(name, count) {
  const start =
    [...name].reduce((sum, letter, i) => sum + (i + 1) * letter.charCodeAt(0), 0) * 7919;
  const values = new Float32Array(count);
  for (let i = 0; i < count; i++) values[i] = mix(start + i) / 2 ** 31 - 1;
  return values;
}

export function grey(height, width, count = 1) {
  const data = Uint8Array.from(noise("grey", count * height * width), (x) => (x + 1) * 128);
  return { height, width, data };
}

export const madeUpNet = {
  weight(name, shape) {
    const factor = shape.length === 4 ? Math.sqrt(4 / sizeOf(shape.slice(1))) : 1 / 4;
    const centre = Number(shape.length === 1 && /(weight|running_var)$/.test(name));
    const values = noise(name, sizeOf(shape));
    for (let i = 0; i < values.length; i++) values[i] = values[i] * factor + centre;
    return constant(tensor(values, shape));
  },
};

export function sample(data, count = 24) {
  const shift = (i) => (data.length > 7 * count ? i % 7 : 0);
  return Array.from(
    { length: count },
    (_, i) => data[Math.floor((i * data.length) / count) + shift(i)],
  );
}

/** The largest difference between two lists. */
export function gap(a, b) {
  return a.length === b.length
    ? Math.max(...Array.from(a, (x, i) => Math.abs(x - b[i])))
    : Number.NaN;
}

export function dot(a, b) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}

export function cosine(a, b) {
  return dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b));
}
