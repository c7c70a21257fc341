import fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { framed, halve, resample } from "../../dist/pages/resample.js";
import { mix } from "../../dist/stats/random.js";
import { difference } from "../support/reading.js";

const side = fc.integer({ min: 1, max: 70 });
const size = fc.record({ width: side, height: side });
const picture = ({ width, height }, shade) =>
  framed({
    width,
    height,
    data: new Uint8Array(width * height).map((_, i) => shade(i % width, Math.floor(i / width))),
  });

test("an even shade stays that shade at any size", () => {
  const check = (from, to, shade) => {
    const flat = picture(from, () => shade);
    for (const source of [flat, halve(flat)]) {
      expect(resample(source, to).data).toEqual(picture(to, () => shade).data);
    }
  };
  fc.assert(fc.property(size, size, fc.constantFrom(0, 1, 128, 254, 255), check), { seed: 1 });
});

test("a picture at its own size is unchanged", () => {
  const check = (own) => {
    const source = picture(own, (x, y) => x * 37 + y * 101);
    expect(resample(source, own).data).toEqual(source.data);
  };
  fc.assert(fc.property(size, check), { seed: 1 });
});

test("fine stripes shrink to grey, not to a coarser pattern", () => {
  const stripes = picture({ width: 500, height: 8 }, (x) => (x % 2) * 255);
  const { data } = resample(stripes, { width: 97, height: 1 });
  for (const value of data.subarray(1, -1)) expect(Math.abs(value - 127.5)).toBeLessThan(8);
});

test("shrinking agrees with libvips", async () => {
  const source = picture(
    { width: 301, height: 203 },
    (x, y) => 128 + 127 * Math.sin(x / 3) * Math.cos(y / 4),
  );
  const target = { width: 120, height: 90 };
  const data = await sharp(source.data, { raw: { width: 301, height: 203, channels: 1 } })
    .resize({ ...target, fit: "fill", kernel: "linear" })
    .toColourspace("b-w")
    .raw()
    .toBuffer();
  expect(difference(resample(source, target), { data })).toBeLessThan(1);
});

test("enlarging a hard edge never wraps round", () => {
  const edge = picture({ width: 8, height: 8 }, (x) => (x < 4 ? 0 : 255));
  const row = Array.from(resample(edge, { width: 50, height: 50 }).data.subarray(0, 50));
  expect(row).toEqual(row.toSorted((a, b) => a - b));
  expect([row[0], row[49]]).toEqual([0, 255]);
});

test("each pixel of a half is the rounded mean of four, an odd edge counting twice", () => {
  const check = (own, seed) => {
    const shade = (x, y) =>
      mix(seed + Math.min(x, own.width - 1) + 100 * Math.min(y, own.height - 1)) % 256;
    const pair = (x, y) => shade(2 * x, y) + shade(2 * x + 1, y);
    const half = halve(picture(own, shade));
    const mean = (x, y) => Math.round((pair(x, 2 * y) + pair(x, 2 * y + 1)) / 4);
    expect(Buffer.compare(half.data, picture(half, mean).data)).toBe(0);
  };
  fc.assert(fc.property(size, fc.nat(1e6), check), { seed: 1 });
});
