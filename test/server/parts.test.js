import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { boundedQueue } from "../../dist/server/queue.js";
import { alikeGroups } from "../../dist/server/review/groups.js";
import { inOrder } from "../../dist/server/review/order.js";
import { openRoots } from "../../dist/server/roots.js";
import { Classified } from "../../dist/server/schemas.js";
import { seeded } from "../../dist/stats/random.js";

test("whatever clients do, the queue keeps its bounds and ends empty", async () => {
  const step = fc.tuple(fc.constantFrom("enter", "enter", "leave", "finish"), fc.nat(9));
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 40, size: "max" }),
    async (steps) => {
      const queue = boundedQueue({ places: () => 4, width: () => 2, bytes: 20 });
      const [places, running, answers] = [[], [], []];
      const take = (list, i) => list.splice(i % list.length, 1)[0];
      for (const [action, i] of steps) {
        if (action === "leave") take(places, i)?.leave();
        else if (action === "finish") take(running, i)?.();
        else {
          try {
            places.push(queue.enter());
            places.at(-1).hold(i);
            answers.push(
              places
                .at(-1)
                .run(() => new Promise((done) => running.push(done)))
                .catch(() => {}),
            );
          } catch (error) {
            expect(error.code).toBe("BUSY");
          }
        }
        await setImmediate();
        expect(running.length).toBeLessThanOrEqual(2);
        expect(queue.length).toBeLessThanOrEqual(4);
      }
      for (const place of places) place.leave();
      for (const finish of running) finish();
      await Promise.all(answers);
      await setImmediate();
      expect(queue.length).toBe(0);
      const place = queue.enter();
      place.hold(20);
      expect(() => place.hold(1)).toThrow(/too many bytes/);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

/** A doubt between the classes a, b and c. */
const doubt = (id, a, b, more = {}) => ({
  id,
  result: {
    ...{ reason: "low-confidence", model: "m", scores: { a, c: 1 - a - b, b } },
    ...{ confidence: Math.max(a, b), ...more },
  },
});
const idsOf = (groups) => groups.map((group) => group.map(({ id }) => id).join("+"));

test("cuts come first, then the nearly sure by class and a close call, and blank pages last", () => {
  const doubts = [
    doubt("blank", 1 / 3, 1 / 3, { reason: "blank" }),
    ...[0.9, 0.85, 0.8].map((a, i) => doubt(`a${i}`, a, 0.05)),
    doubt("b0", 0.1, 0.7),
    doubt("close", 0.5, 0.48),
    doubt("twin", 0.6, 0.1),
    { ...doubt("cut", 1, 0), doubtfulCut: true },
  ];
  const groups = inOrder(doubts, (id) => (id === "twin" || id === "cut" ? "close" : id));
  expect(idsOf(groups)).toEqual(["cut", "a0", "b0", "a1", "close+twin", "a2", "blank"]);
});

test("answering doubts leaves the order of the rest as it was", () => {
  const property = fc.property(fc.nat(), fc.nat(29), (seed, count) => {
    const random = seeded(seed);
    const some = (model) =>
      Array.from({ length: 30 }, (_, i) => {
        const a = random();
        return doubt(`${model}${i}`, a, (1 - a) * random(), { model, confidence: random() });
      });
    const order = inOrder(some("now")).flat();
    const answered = [...order.slice(0, count), ...some("earlier")];
    expect(inOrder(order.slice(count), undefined, answered).flat()).toEqual(order.slice(count));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test("a class may have any name in an answer", () => {
  const scores = JSON.parse('{"__proto__":0.75,"constructor":0.25}');
  expect(JSON.stringify(Classified.shape.scores.parse(scores))).toBe(JSON.stringify(scores));
  for (const wrong of [null, [1], { a: "1" }])
    expect(Classified.shape.scores.safeParse(wrong).success).toBe(false);
});

test("a document joins the most alike group of its kind, and with no model the largest is first", () => {
  const groups = alikeGroups();
  const angles = { a: 0, b: 0.7, c: 0.4, d: 2, e: 0.75 };
  const look = (angle, kind = "layout") => ({
    kind,
    alike: 0.9,
    vector: Float32Array.of(Math.cos(angle), Math.sin(angle)),
  });
  for (const [id, angle] of Object.entries(angles)) groups.add(id, look(angle));
  groups.add("f", look(0, "words"));
  groups.add("g", null);
  const ordered = inOrder(
    [..."abcdefg"].map((id) => ({ id })),
    groups.groupOf,
  );
  expect(ordered.map((group) => group.map(({ id }) => id).join(""))).toEqual([
    "bce",
    "a",
    "d",
    "f",
    "g",
  ]);
});

test("a bucket root allows its own prefix only", async () => {
  const { check } = await openRoots(["s3://scans/open"]);
  for (const url of ["s3://scans/open", "s3://scans/open/2024/a.pdf"])
    await expect(check(url)).resolves.toMatch(url);
  for (const url of [
    "s3://scans",
    "s3://scans/opened/a.pdf",
    "s3://scans/open/../a.pdf",
    "s3://other/open/a.pdf",
    "a.pdf",
  ])
    await expect(check(url), url).rejects.toMatchObject({ code: "FORBIDDEN" });
});

test("a service stops without waiting for work whose client has gone", async () => {
  const { startService } = await import("../../dist/server/service.js");
  const client = new AbortController();
  const never = () => new Promise(() => client.abort());
  const service = await startService({
    ...{ stored: { hash: "0" }, executor: { width: 1, run: never }, defaults: {} },
    ...{ host: "127.0.0.1", port: 0, roots: [], maxUpload: 1, onFault() {} },
  });
  const body = new FormData();
  body.set("file", new Blob(["page"]), "a.txt");
  const asking = fetch(`${service.url}/v1/classify`, {
    method: "POST",
    body,
    signal: client.signal,
  });
  await expect(asking).rejects.toMatchObject({ name: "AbortError" });
  await service.close();
  await expect(fetch(`${service.url}/health`)).rejects.toThrow();
});
