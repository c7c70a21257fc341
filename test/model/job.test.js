import fc from "fast-check";
import { expect, test } from "vitest";
import { inParallel } from "../../dist/model/job.js";

async function all(results) {
  const list = [];
  for await (const result of results) list.push(result);
  return list;
}
const turn = () => new Promise(setImmediate);

test("gives every result once, in order unless told otherwise, and keeps to its width", () => {
  const delays = fc.array(fc.nat(4), { maxLength: 25 });
  const holds = async (turns, width, unordered) => {
    let [running, most] = [0, 0];
    const work = async (index) => {
      most = Math.max(most, ++running);
      for (let i = 0; i < turns[index]; i++) await turn();
      running--;
      return index;
    };
    const results = await all(inParallel(turns.keys(), work, { width, unordered }));
    expect(unordered ? results.sort((a, b) => a - b) : results).toEqual([...turns.keys()]);
    expect(most).toBeLessThanOrEqual(width);
  };
  const widths = fc.integer({ min: 1, max: 5 });
  return fc.assert(fc.asyncProperty(delays, widths, fc.boolean(), holds), { seed: 1 });
});

test("a slow item stops endless others being taken, but not if order does not matter", async () => {
  let taken = 0;
  function* endless() {
    for (taken = 0; ; taken++) yield taken;
  }
  const work = (item) => (item === 0 ? new Promise(() => {}) : Promise.resolve(item));
  inParallel(endless(), work, { width: 2 }).next();
  await turn();
  expect(taken).toBe(512);
  for await (const item of inParallel(endless(), work, { width: 2, unordered: true })) {
    if (item === 2000) break;
  }
  expect(taken).toBeGreaterThanOrEqual(2000);
});

test("results come before a fault in the items or the work, which is then thrown", async () => {
  function* broken() {
    yield* [1, 2];
    throw new Error("listing");
  }
  const throwing = (item) => {
    if (item === 3) throw new Error("working");
    return Promise.resolve(item);
  };
  for (const [items, fault] of [
    [broken(), "listing"],
    [[1, 2, 3], "working"],
  ]) {
    const results = inParallel(items, throwing, { width: 4 });
    expect([(await results.next()).value, (await results.next()).value]).toEqual([1, 2]);
    await expect(results.next()).rejects.toThrow(fault);
  }
});
