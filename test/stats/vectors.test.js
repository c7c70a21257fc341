import fc from "fast-check";
import { expect, test } from "vitest";
import { concatenate, fromBytes, normalise, toBytes } from "../../dist/stats/vectors.js";

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1 });
const value = fc.integer({ min: -1000, max: 1000 });
const scale = fc.constantFrom(1e-12, 1, 1e12);
const vector = (length) =>
  fc
    .tuple(fc.array(value, { minLength: length, maxLength: length }), scale)
    .map(([values, by]) => Float32Array.from(values, (each) => each * by));

test("normalise gives length one in the same direction, and leaves zeros alone", () => {
  holds(vector(5), (original) => {
    const length = Math.hypot(...original);
    fc.pre(length > 0);
    normalise(original.slice()).forEach((each, i) => {
      expect(each).toBeCloseTo(original[i] / length, 5);
    });
  });
  expect([...normalise(new Float32Array(2))]).toEqual([0, 0]);
});

test("concatenate keeps every number in order", () =>
  holds(fc.array(fc.nat(4).chain(vector)), (parts) => {
    expect([...concatenate(parts)]).toEqual(parts.flatMap((part) => [...part]));
  }));

test("bytes are within half a step of each row's own scale", () =>
  holds(
    fc.array(fc.oneof(vector(4), fc.constant(new Float32Array(4))), { maxLength: 5 }),
    (rows) => {
      const { bytes, scales } = toBytes(concatenate(rows), 4);
      const restored = fromBytes(bytes, scales);
      expect(restored).toHaveLength(4 * rows.length);
      return rows.every((row, r) => {
        const step = Math.max(...row.map(Math.abs)) / 127;
        return row.every((each, i) => Math.abs(restored[4 * r + i] - each) <= 0.501 * step);
      });
    },
  ));
