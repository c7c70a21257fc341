import { describe, expect, test } from "vitest";
import { IMAGE_BACKBONES } from "../../src/nn/backbones.js";
import { imageEncoder, textEncoder } from "../../src/nn/encoders.js";
import { ANY, input } from "../../src/nn/graph.js";
import { openSession } from "../../src/nn/runtime.js";
import { tensor } from "../../src/nn/tensor.js";
import { cosine, gap, grey, madeUpNet, reference, sample } from "./made.js";

describe("as timm", () => {
  test.each(Object.entries(reference.pretrained))("%s", async (name, expected) => {
    const { pooled, grid } = await (await imageEncoder(name)).encode(grey(75, 64));
    expect(grid.shape).toEqual([3, 2, IMAGE_BACKBONES[name].channels]);
    expect(gap(sample(pooled), expected.pooled)).toBeLessThan(1e-3);
    expect(gap(sample(grid.data), expected.grid)).toBeLessThan(1e-3);
  });

  test.each(Object.entries(reference.madeUp))("%s on made-up weights", async (name, expected) => {
    const { network, channels } = IMAGE_BACKBONES[name];
    const session = await openSession(network(madeUpNet, input("x", [1, 1, ANY, ANY])));
    const x = tensor(new Float32Array(grey(75, 64).data), [1, 1, 75, 64]);
    const { pooled, tokens } = await session.run({ x });
    await session.close();
    const size = Math.max(...expected.grid.map(Math.abs));
    expect(pooled.shape).toEqual([1, channels]);
    expect(gap(sample(tokens.data), expected.grid) / size).toBeLessThan(1e-5);
  });
});

describe("SigLIP", () => {
  test.each(reference.siglip)("is as in transformers at $width × $height", async (expected) => {
    const page = grey(expected.height, expected.width);
    const { pooled, grid } = await (
      await imageEncoder("siglip-base", { precision: "fp32" })
    ).encode(page);
    expect(grid.shape).toEqual([expected.height / 16, expected.width / 16, 768]);
    expect(gap(sample(pooled), expected.pooled)).toBeLessThan(1e-3);
    expect(gap(sample(grid.data), expected.grid)).toBeLessThan(1e-3);

    const rounded = await (await imageEncoder("siglip-base")).encode(page);
    expect(cosine(rounded.pooled, pooled)).toBeGreaterThan(0.99);
  });

  test("refuses sizes, depths and names that it does not have", async () => {
    const refused = (promise) => expect(promise).rejects.toMatchObject({ code: "BAD_OPTION" });
    await refused((await imageEncoder("siglip-base")).encode(grey(30, 32)));
    await refused(imageEncoder("siglip-base", { depth: 13 }));
    await refused(imageEncoder("resnet18", { depth: 1 }));
    await refused(imageEncoder("distilbert"));
  });
});

describe.each(Object.entries(reference.texts))("%s", (name, expected) => {
  test("is as in transformers, and close to that in eight bits", async () => {
    const encoder = await textEncoder(name, { precision: "fp32" });
    expect([...encoder.tokenize(reference.text, 256)]).toEqual(expected.ids);
    const { first, mean } = await encoder.encode(reference.text, 256);
    expect(gap(sample(first), expected.first)).toBeLessThan(1e-3);
    expect(gap(sample(mean), expected.mean)).toBeLessThan(1e-3);

    const rounded = await (await textEncoder(name)).encode(reference.text, 256);
    expect(cosine(rounded.mean, mean)).toBeGreaterThan(0.99);
  });

  test("takes texts of any length", async () => {
    const { tokenize, encode } = await textEncoder(name);
    const { ids } = expected;
    expect([...tokenize(reference.text, 5)]).toEqual([...ids.slice(0, 4), ids.at(-1)]);
    expect([...tokenize("", 5)]).toEqual([ids[0], ids.at(-1)]);
    expect(tokenize("word ".repeat(1e5), 9999)).toHaveLength(512);
    expect((await encode("", 256)).mean.every(Number.isFinite)).toBe(true);
  });
});
