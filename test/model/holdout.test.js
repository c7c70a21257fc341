import fc from "fast-check";
import { expect, test } from "vitest";
import { holdOut, RESERVED } from "../../dist/model/holdout.js";
import { NO_FOLD } from "../../dist/stats/folds.js";

const SETTINGS = { folds: 5, seed: 0 };
const made = (count, more = () => ({})) =>
  Array.from({ length: count }, (_, i) => ({
    sha256: i,
    label: `c${i % 2}`,
    group: i,
    ...more(i),
  }));
const plain = { name: "plain" };
const trained = { name: "trained", trains: true };
const knowing = (count) => ({ name: "knowing", pretrainedOn: (hash) => hash < count });

test("streams that fit quickly get folds, and one that trains gets a fifth of each class", () => {
  const examples = made(40);
  expect(new Set(holdOut(examples, [plain], SETTINGS).folds).size).toBe(5);
  const { folds, heldOut } = holdOut(examples, [plain, trained], SETTINGS);
  expect(heldOut).toBe("split");
  expect(new Set(folds)).toEqual(new Set([NO_FOLD, RESERVED]));
  const reserved = examples.filter((_, e) => folds[e] === RESERVED).map(({ label }) => label);
  expect(reserved.sort().join("")).toBe("c0".repeat(4) + "c1".repeat(4));
});

test("validation examples are the only ones held out", () => {
  const examples = made(12, (i) => ({ validation: i >= 8 }));
  const { folds, heldOut } = holdOut(examples, [plain], SETTINGS);
  expect(heldOut).toBe("validation");
  expect(folds).toEqual(examples.map(({ validation }) => (validation ? RESERVED : NO_FOLD)));
});

test("no stream is measured on a page that it was trained on, nor on a near-copy of one", () => {
  const check = (seen, trains, seed) => {
    const examples = made(60, (i) => ({ label: `c${(i >> 1) % 3}`, group: i >> 1 }));
    const all = [{ ...plain, trains }, knowing(seen)];
    const { folds, streams } = holdOut(examples, all, { folds: 5, seed });
    expect(folds.some((fold) => fold !== NO_FOLD)).toBe(true);
    expect(streams).toEqual(seen <= 48 ? all : all.slice(0, 1));
    if (seen <= 48)
      for (const fold of folds.slice(0, seen + (seen % 2))) expect(fold).toBe(NO_FOLD);
  };
  fc.assert(fc.property(fc.nat(60), fc.boolean(), fc.nat(), check), { seed: 1 });
});

test("a lone stream that has seen every example is kept, and not measured", () => {
  const only = knowing(20);
  expect(holdOut(made(20), [only], SETTINGS)).toMatchObject({ heldOut: "none", streams: [only] });
});
