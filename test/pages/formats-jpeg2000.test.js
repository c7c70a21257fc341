import fc from "fast-check";
import sharp from "sharp";
import { expect, test } from "vitest";
import { encodeHtj2k } from "../../dist/pages/formats/jpeg2000/encode.js";
import { decodeLevel } from "../../dist/pages/formats/jpeg2000/open.js";
import { seeded } from "../../dist/stats/random.js";
import { pngPage } from "../support/pages.js";
import { difference, fixture, read, withPage, withScan } from "../support/reading.js";

const samplesOf = (bytes) => withScan(bytes, (scan) => scan.samples(1));
const png = await pngPage("letter", 1);
const samples = await samplesOf(png);

test("lossless HTJ2K keeps every sample, at any size, depth and number of channels", async () => {
  const side = fc.integer({ min: 2, max: 90 });
  const shape = fc.record({ width: side, height: side, channels: fc.constantFrom(1, 3, 4) });
  const roundTrip = async ({ width, height, channels }, Type, seed) => {
    const random = seeded(seed);
    const data = new Type(width * height * channels).map(
      () => random() * 256 ** Type.BYTES_PER_ELEMENT,
    );
    const back = await samplesOf(await encodeHtj2k({ width, height, channels, data }));
    expect(back).toMatchObject({ width, height, channels });
    expect(Array.from(back.data)).toEqual(Array.from(data));
  };
  await fc.assert(
    fc.asyncProperty(shape, fc.constantFrom(Uint8Array, Uint16Array), fc.nat(), roundTrip),
    { seed: 1, numRuns: 25 },
  );
});

test("lossless HTJ2K keeps the extremes, and so needs a level", async () => {
  const random = seeded(1);
  for (const shade of [() => 0, () => (random() < 0.5 ? 0 : -1)]) {
    for (const [Type, channels] of [
      [Uint8Array, 1],
      [Uint8Array, 3],
      [Uint16Array, 3],
    ]) {
      const picture = {
        width: 40,
        height: 40,
        channels,
        data: new Type(1600 * channels).map(shade),
      };
      const back = await samplesOf(await encodeHtj2k(picture, { levels: 1 }));
      expect(back.data.join()).toBe(picture.data.join());
    }
  }
  await expect(encodeHtj2k(samples, { levels: 0 })).rejects.toMatchObject({ code: "BAD_OPTION" });
});

test("a page gives its own band, unless it had to be turned", async () => {
  const bandOf = (bytes) => withPage(bytes, (page) => page.band(2));
  const bytes = await encodeHtj2k(samples);
  expect(await bandOf(bytes)).toEqual(await decodeLevel({ name: "a", bytes }, 2));
  expect(
    await bandOf(await encodeHtj2k({ ...samples, data: Uint8Array.from(samples.data).reverse() })),
  ).toBeNull();
  expect(await bandOf(png)).toBeNull();
});

test.each(["b-w", "grey16", "srgb", "rgb16"])("%s reads as its PNG does", async (space) => {
  const tinted = await sharp(png).resize(300).tint("#c08040").toBuffer();
  const original = await sharp(tinted).toColourspace(space).png().toBuffer();
  const copy = await encodeHtj2k(await samplesOf(original));
  expect(difference((await read(copy)).grey, (await read(original)).grey)).toBeLessThan(1);
});

test("a level's band lines up with the page's own pixels", async () => {
  const lossy = await encodeHtj2k(samples, { step: 0.02 });
  for (const size of [
    { width: 60, height: 80 },
    { width: 96, height: 128 },
    { width: 224, height: 224 },
  ]) {
    const [a, b] = [await read(lossy, { size }), await read(png, { size })];
    expect(difference(a.grey, b.grey)).toBeLessThan(0.7);
  }
});

test("each coarser level takes fewer bytes, whatever the progression order", async () => {
  for (const bytes of [
    await encodeHtj2k(samples),
    fixture("grey16.jp2"),
    fixture("components-first.j2c"),
  ]) {
    const full = await decodeLevel({ name: "a", bytes }, 0);
    const eighth = await decodeLevel({ name: "a", bytes }, 3);
    expect([eighth.width, eighth.height]).toEqual(
      [full.width, full.height].map((side) => Math.ceil(side / 8)),
    );
    expect(full.bytes).toBeGreaterThan(0.9 * bytes.length);
    expect(eighth.bytes).toBeLessThan(0.2 * bytes.length);
  }
});

test("a file with fewer levels gives its last", async () => {
  for (const levels of [1, 2]) {
    const bytes = await encodeHtj2k(samples, { levels });
    expect(await decodeLevel({ name: "a", bytes }, 3)).toMatchObject({
      level: levels,
      width: Math.ceil(850 / 2 ** levels),
    });
    expect(difference((await read(bytes)).grey, (await read(png)).grey)).toBeLessThan(1);
  }
});

test("packets that were lost are an error, not a grey page", async () => {
  const bytes = Buffer.from(await encodeHtj2k(samples));
  bytes.fill(0, bytes.indexOf("\xff\x93", 0, "latin1") + 2, bytes.length - 2);
  await expect(read(bytes)).rejects.toMatchObject({ code: "DAMAGED" });
});

test("a code-block that cannot be decoded is an error too", async () => {
  const bytes = Buffer.from(await encodeHtj2k(samples, { levels: 1 }));
  bytes.fill(0, bytes.length - 3000, bytes.length - 2);
  await expect(read(bytes, { size: samples })).rejects.toThrow(/code-block/);
  await expect(samplesOf(bytes)).rejects.toThrow(/code-block/);
});
