import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import fc from "fast-check";
import { unzipSync, zipSync } from "fflate";
import { expect, test } from "vitest";
import { load } from "../../dist/index.js";
import { decodeModel, encodeModel } from "../../dist/model/model-file.js";
import { BUILT_IN } from "../../dist/model/stored.js";
import { pngPage } from "../support/pages.js";

const SAVED = "test/fixtures/models/format-1.pagesort";
const bytes = readFileSync(SAVED);
const badModel = (words) =>
  expect.objectContaining({ code: "BAD_MODEL", message: expect.stringMatching(words) });

/** The model with its manifest changed, and checksums that match. */
function edited(change) {
  const { SHA256SUMS: _, ...parts } = unzipSync(bytes);
  const manifest = JSON.parse(Buffer.from(parts["manifest.json"]));
  change(manifest);
  parts["manifest.json"] = Buffer.from(JSON.stringify(manifest));
  const sums = Object.entries(parts).map(
    ([name, part]) => `${createHash("sha256").update(part).digest("hex")}  ${name}\n`,
  );
  return zipSync({ ...parts, SHA256SUMS: Buffer.from(sums.join("")) }, { level: 0 });
}

test("a model saved in format 1 opens, and still tells its classes apart", async () => {
  const sorter = await load(SAVED, { jobs: 1 });
  for (const kind of ["invoice", "letter"]) {
    const { label, streams } = await sorter.classify(await pngPage(kind, 40), { effort: "full" });
    expect([label, streams.length]).toEqual([kind, 10]);
  }
  await sorter.close();
});

test("the built-in model has RVL-CDIP's classes, in at most 10 MB", async () => {
  const sorter = await load(undefined, { jobs: 1 });
  expect(sorter.classes).toHaveLength(16);
  expect(statSync(BUILT_IN).size).toBeLessThanOrEqual(10e6);
  const { scores } = await sorter.classify(await pngPage("letter", 1));
  expect(scores.letter).toBe(Math.max(...Object.values(scores)));
  await sorter.close();
});

test("classes may have the names of an object's own workings", () => {
  const model = decodeModel(bytes, "m");
  const named = (value) => Object.fromEntries(["__proto__", "constructor"].map((c) => [c, value]));
  model.summary.examples = named(5);
  model.settings.keywords.chains = named(["total due"]);
  const { summary, settings } = decodeModel(encodeModel(model), "m");
  expect(JSON.stringify(summary.examples)).toBe('{"__proto__":5,"constructor":5}');
  expect(Object.keys(settings.keywords.chains)).toEqual(["__proto__", "constructor"]);
});

test("a model survives being saved again", () => {
  const model = decodeModel(bytes, "m");
  expect(decodeModel(encodeModel(model), "m")).toEqual(model);
});

test("a changed byte is refused, unless it changes nothing", () => {
  const digest = (file) =>
    createHash("sha256")
      .update(encodeModel(decodeModel(file, "m")))
      .digest();
  const sound = digest(bytes);
  const change = fc.property(
    fc.nat(bytes.length - 1),
    fc.integer({ min: 1, max: 255 }),
    (at, bits) => {
      let result;
      try {
        result = digest(Uint8Array.from(bytes).with(at, bytes[at] ^ bits));
      } catch (error) {
        expect(error).toEqual(badModel(/damaged/));
        return;
      }
      expect(result).toEqual(sound);
    },
  );
  fc.assert(change, { seed: 1, numRuns: 50 });
});

test.each([
  ["an empty file", new Uint8Array(), /damaged/],
  ["half a file", bytes.subarray(0, bytes.length / 2), /damaged/],
  ["a later format", edited((manifest) => manifest.format++), /later version/],
  ["no classes", edited((manifest) => manifest.classes.splice(0)), /classes/],
  [
    "other features",
    edited((manifest) => manifest.streams.holistic.extractor.image++),
    /other holistic features/,
  ],
])("%s is refused by name", (_, file, words) => {
  expect(() => decodeModel(file, "office.pagesort")).toThrow(badModel(words));
  expect(() => decodeModel(file, "office.pagesort")).toThrow(/office\.pagesort/);
});
