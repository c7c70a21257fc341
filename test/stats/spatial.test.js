import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  fFunction,
  gFunction,
  jFunction,
  kFunction,
  lFunction,
  permutationTest,
  summaries,
} from "../../src/stats/index.js";
import { seeded } from "../../src/stats/random.js";
import {
  forEachPair,
  forEachRowOfGaps,
  nearestDistances,
} from "../../src/stats/spatial/neighbours.js";

fc.configureGlobal({ seed: 5, numRuns: 60 });
const reference = JSON.parse(readFileSync("test/fixtures/reference/spatstat.json", "utf8"));
const radii = { max: 150, steps: 60 };
// The reference lists every tenth radius of those at which G and F were estimated.
const fine = { max: 150, steps: 600 };
const tenths = (curve) => curve.filter((_, k) => k % 10 === 0);
const inWindow = ({ x, y }) => ({ x, y, ...reference.window });

function expectNear(actual, expected, { relative = 0, absolute = 0 }) {
  expect(actual.length).toBe(expected.length);
  expected.forEach((value, k) => {
    expect(Math.abs(actual[k] - value), `at ${k}`).toBeLessThanOrEqual(relative * value + absolute);
  });
}

describe.each(Object.entries(reference.patterns))("spatstat's %s pattern", (_, expected) => {
  const pattern = inWindow(expected);
  const exact = { relative: 1e-6 };

  test.each([
    ["none", "none"],
    ["border", "border"],
    ["isotropic", "isotropic"],
    ["translation", "translate"],
  ])("K, %s", (correction, name) => {
    expectNear(kFunction(pattern, radii, correction), expected.K[name], exact);
  });

  test("L", () => expectNear(lFunction(kFunction(pattern, radii)), expected.L.isotropic, exact));

  test.each([
    ["none", "raw"],
    ["reduced-sample", "rs"],
    ["kaplan-meier", "km"],
  ])("G, %s", (correction, name) => {
    expectNear(tenths(gFunction(pattern, fine, correction)), expected.G[name], exact);
  });

  test.each([
    ["reduced-sample", "rs"],
    ["kaplan-meier", "km"],
  ])("F, %s, to within the grid", (correction, name) => {
    expectNear(tenths(fFunction(pattern, fine, correction)), expected.F[name], { absolute: 0.01 });
  });
});

// Whole coordinates, so that points repeat, line up and lie on the edge.
const patterns = fc.array(fc.tuple(fc.nat(40), fc.nat(25)), { maxLength: 60 }).map((points) => ({
  x: points.map((p) => p[0]),
  y: points.map((p) => p[1]),
  width: 40,
  height: 25,
}));
const distances = ({ x, y }, u, v) => x.map((_, i) => Math.sqrt((x[i] - u) ** 2 + (y[i] - v) ** 2));

test("the index finds what a search of all points finds", () => {
  fc.assert(
    fc.property(patterns, fc.integer({ min: 1, max: 50 }), (pattern, reach) => {
      const all = pattern.x.map((u, i) => distances(pattern, u, pattern.y[i]));
      const nearest = all.map((row, i) => Math.min(...row.toSpliced(i, 1)));
      expect([...nearestDistances(pattern)]).toEqual(nearest);
      const found = [];
      forEachPair(pattern, reach, (_i, _j, distance) => found.push(distance));
      const near = all.flatMap((row, i) => row.slice(0, i)).filter((distance) => distance <= reach);
      expect(found.sort()).toEqual(near.sort());
      forEachRowOfGaps(pattern, 8, 5, (v, gaps) => {
        for (const [column, gap] of gaps.entries())
          expect(gap).toBeCloseTo(Math.min(...distances(pattern, 2.5 + 5 * column, v)), 9);
      });
    }),
  );
});

test("every function is finite and in its range, on any pattern and at any radius", () => {
  const check = (pattern) => {
    const far = { max: 60, steps: 12 };
    for (const correction of ["none", "reduced-sample", "kaplan-meier"]) {
      const g = gFunction(pattern, far, correction);
      const f = fFunction(pattern, far, correction, 100);
      expect([...g, ...f].every((value) => value >= 0 && value <= 1)).toBe(true);
      expect(jFunction(g, f).every((value) => value >= 0 && value < Infinity)).toBe(true);
    }
    for (const correction of ["none", "border", "isotropic", "translation"]) {
      const l = lFunction(kFunction(pattern, far, correction));
      expect(l.every((value) => value >= 0 && value < Infinity)).toBe(true);
    }
  };
  const examples = [[], [3], [3, 3, 3], [0, 25]].map((x) => [{ x, y: x, width: 25, height: 25 }]);
  fc.assert(fc.property(patterns, check), { examples });
});

test("mirroring a pattern and swapping its axes changes nothing", () => {
  fc.assert(
    fc.property(patterns, (pattern) => {
      const turned = { x: pattern.y, y: pattern.x.map((x) => 40 - x), width: 25, height: 40 };
      for (const summary of [kFunction, gFunction]) {
        const near = { max: 10, steps: 7 };
        expectNear(summary(turned, near), summary(pattern, near), { relative: 1e-9 });
      }
    }),
  );
});

test("5,000 independent points give the Poisson curves", () => {
  const random = seeded(1);
  const draw = () => Array.from({ length: 5000 }, () => 1000 * random());
  const pattern = { x: draw(), y: draw(), width: 1000, height: 1000 };
  const { L, G, F, J } = summaries(pattern, { max: 10, steps: 5 });
  const r = [0, 2, 4, 6, 8, 10];
  const poisson = r.map((radius) => 1 - Math.exp(-0.005 * Math.PI * radius ** 2));
  expectNear(L, r, { absolute: 0.2 });
  expectNear(G, poisson, { absolute: 0.03 });
  expectNear(F, poisson, { absolute: 0.03 });
  expectNear(J, [1, 1, 1, 1, 1, 1], { absolute: 0.1 });
});

test("J keeps its last value once F is 1", () => {
  const j = jFunction(Float64Array.of(0, 0.75, 1), Float64Array.of(0, 0.5, 1));
  expect([...j]).toEqual([1, 0.5, 0.5]);
});

test("a point outside the window, or radii that do not rise, are refused", () => {
  expect(() => kFunction(inWindow({ x: [900], y: [1] }), radii)).toThrow(/\(900, 1\) is outside/);
  expect(() => gFunction(inWindow({ x: [Number.NaN], y: [1] }), radii)).toThrow(/outside/);
  expect(() => fFunction(inWindow({ x: [], y: [] }), { max: 0, steps: 5 })).toThrow(/positive max/);
});

test("a misspelt correction is refused, not taken for another", () => {
  const pattern = { x: [1, 2], y: [1, 2], width: 5, height: 5 };
  expect(() => gFunction(pattern, radii, "km")).toThrow(/"km".*kaplan-meier/);
  expect(() => kFunction(pattern, radii, "translate")).toThrow(/"translate".*translation/);
});

describe("the permutation test", () => {
  const { patterns: groups, tests } = reference.permutationTest;
  const replicates = (values) => values.map((value) => ({ curve: [value, value] }));

  test.each(tests)("gives spatstat's T and p for $groups", (expected) => {
    const curves = expected.groups.map((name) =>
      groups[name].map((pattern) => ({ curve: kFunction(inWindow(pattern), radii) })),
    );
    const { T, p } = permutationTest(curves, { max: 150, permutations: 9999 });
    expect(T / expected.T).toBeCloseTo(1, 6);
    expect(Math.abs(p - expected.p)).toBeLessThan(0.0002 + expected.p / 10);
  });

  test("weights move a group's mean", () => {
    const weighted = [{ curve: [0, 0], weight: 3 }, { curve: [4, 4] }];
    // Means 1 and 6; their variances are (1 + 9) / 2 and (1 + 1) / 2.
    expect(permutationTest([weighted, replicates([5, 7])], { max: 1 }).T).toBeCloseTo(25 / 6);
  });

  test("groups that do not vary give a defined answer", () => {
    const same = replicates([0.1, 0.1, 0.1, 0.1, 0.1]);
    expect(permutationTest([same, same.slice(2)], { max: 1 })).toEqual({ T: 0, p: 1 });
    const apart = permutationTest([same, replicates([2, 2, 2, 2, 2])], { max: 1 });
    expect(apart.T).toBeLessThan(Infinity);
    expect(apart.p).toBeLessThan(0.02);
    expect(() => permutationTest([same, same.slice(4)], { max: 1 })).toThrow(/two patterns/);
  });

  test("curves that would give NaN are refused", () => {
    const group = replicates([1, 2]);
    const longer = [...group, { curve: [1, 2, 3] }];
    expect(() => permutationTest([group, longer], { max: 1 })).toThrow(/3 values, not 2/);
    expect(() => permutationTest([group, replicates([1, NaN])], { max: 1 })).toThrow(/holds NaN/);
    expect(() => permutationTest([group, group], {})).toThrow(/positive max/);
  });

  test("rejects a true hypothesis about as often as its level says", () => {
    const random = seeded(2);
    const group = (size) => replicates(Array.from({ length: size }, random));
    const ps = Array.from(
      { length: 400 },
      (_, seed) => permutationTest([group(5), group(8)], { max: 1, permutations: 49, seed }).p,
    );
    expect(ps.filter((p) => p <= 0.1).length / 400).toBeCloseTo(0.1, 1);
  });
});
