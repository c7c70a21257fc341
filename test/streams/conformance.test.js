// What every stream must do, whatever it looks at. A stream that joins the registry is tested here.
import { beforeAll, describe, expect, test } from "vitest";
import { resolveSettings, streamsOf } from "../../dist/model/settings.js";
import { decodeTensors, encodeTensors } from "../../dist/nn/safetensors.js";
import { lazyPage } from "../../dist/pages/lazy-page.js";
import { openScan } from "../../dist/pages/scan.js";
import { argmax } from "../../dist/stats/calibration.js";
import { blankPng, page, pngPage } from "../support/pages.js";

const settings = resolveSettings();
const KINDS = ["invoice", "letter", "receipt"];
const SEEDS = [0, 1, 2];

async function pageOf(source) {
  const scan = await openScan({ name: "page", ...source });
  return lazyPage(await scan.sheet(1), 1, settings);
}
const drawn = async (kind, seed) => pageOf({ bytes: await pngPage(kind, seed) });
const distance = (a, b) => Math.hypot(...a.embedding.map((value, i) => value - b.embedding[i]));

let training;
let held;
beforeAll(async () => {
  training = await Promise.all(KINDS.flatMap((kind) => SEEDS.map((seed) => drawn(kind, seed))));
  held = await Promise.all(KINDS.map((kind) => drawn(kind, 9)));
});

describe.each(streamsOf(settings).map((stream) => [stream.name, stream]))("%s", (_, stream) => {
  const features = [];
  const heldFeatures = [];
  // One class more than there are pages of, as in a fold that lacks a small class.
  const fit = (chosen = [...features.keys()]) =>
    stream.fit(
      {
        classes: KINDS.length + 1,
        labels: chosen.map((i) => Math.floor(i / SEEDS.length)),
        weights: chosen.map(() => 1),
        groups: chosen,
        features: async (i) => features[chosen[i]],
      },
      { seed: 0, classes: [...KINDS, "absent"] },
    );
  const expectDefined = ({ logits, embedding }) => {
    expect(logits).toHaveLength(KINDS.length + 1);
    expect([...logits, ...embedding].every(Number.isFinite)).toBe(true);
  };
  let state;

  beforeAll(async () => {
    await stream.prepare?.({});
    for (const one of training) features.push(await stream.extract(one));
    for (const one of held) heldFeatures.push(await stream.extract(one));
    state = await fit();
  });

  test("gives a page the same features, whatever was asked of it before", async () => {
    expect(await stream.extract(await drawn(KINDS[0], 9))).toEqual(heldFeatures[0]);
  });

  test("tells plainly different kinds apart", async () => {
    const opinions = [];
    for (const one of heldFeatures) opinions.push(await stream.score(one, state));
    opinions.forEach(expectDefined);
    expect(opinions.map(({ logits }) => argmax(logits))).toEqual([0, 1, 2]);
  });

  test("embeds a page nearer to its own kind than to another", async () => {
    const letter = await stream.score(heldFeatures[1], state);
    const to = async (i) => distance(letter, await stream.score(features[i], state));
    expect(await to(SEEDS.length)).toBeLessThan(await to(2 * SEEDS.length));
  });

  test("gives the same embedding without scoring, if it can", async () => {
    const { embedding } = await stream.score(heldFeatures[0], state);
    expect(stream.embed?.(heldFeatures[0], state) ?? embedding).toEqual(embedding);
  });

  test("learns the same from the same seed, and says the same once saved", async () => {
    const saved = encodeTensors(state);
    expect(Buffer.compare(encodeTensors(await fit()), saved)).toBe(0);
    const cached = decodeTensors(encodeTensors(heldFeatures[0]));
    expect(await stream.score(cached, decodeTensors(saved))).toEqual(
      await stream.score(heldFeatures[0], state),
    );
  });

  test("keeps no running text", () => {
    const sentence = page("letter", 0).text.split("\n").at(-3).toLowerCase();
    expect(sentence.length).toBeGreaterThan(10);
    const saved = Buffer.from(encodeTensors(state)).toString("latin1").toLowerCase();
    expect(saved.includes(sentence)).toBe(false);
  });

  test("can be fitted to a single page", async () => {
    expectDefined(await stream.score(heldFeatures[1], await fit([0])));
  });

  test("applies to plain text only if it reads words", async () => {
    const extracted = await stream.extract(await pageOf({ text: page("invoice", 9).text }));
    expect(extracted !== null).toBe(stream.readsWords);
    if (extracted) expect(argmax((await stream.score(extracted, state)).logits)).toBe(0);
  });

  test("has a defined answer for an empty page", async () => {
    const extracted = await stream.extract(await pageOf({ bytes: await blankPng() }));
    expectDefined(await stream.score(extracted, state));
  });
});
