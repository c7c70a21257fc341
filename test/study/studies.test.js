import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { learn, settingsFor } from "../../dist/model/learn.js";
import { cacheFolder } from "../../dist/nn/cache.js";
import { localPool } from "../../dist/run/local.js";
import { sum } from "../../dist/stats/metrics.js";
import { pretrainedStream } from "../../dist/streams/wavelet/pretrained.js";
import { ablate } from "../../dist/study/ablate.js";
import { audit } from "../../dist/study/audit.js";
import { curve } from "../../dist/study/curve.js";
import { protocol } from "../../dist/study/protocol.js";
import { listMaterial } from "../../dist/study/trial.js";
import { tune } from "../../dist/study/tune.js";
import { emptyCache, scratch } from "../support/command.js";
import { page, textPdf, writeExamples } from "../support/pages.js";
import { manifest, rows } from "./texts.js";

vi.stubEnv("PAGESORT_CACHE", emptyCache());
const bench = { executor: localPool({ jobs: 1 }) };
afterAll(() => bench.executor.close());

const settingsWith = (set) => settingsFor({ streams: ["text"], set: { folds: 2, ...set } });
const settings = settingsWith();
function material(sets) {
  const folder = scratch();
  const paths = Object.entries(sets).map(([name, records]) => [
    name,
    manifest(join(folder, `${name}.csv`), records),
  ]);
  return listMaterial(Object.fromEntries(paths));
}
const rowOf = ({ file }) => Number(/row (\d+)$/.exec(file)[1]) - 2;
/** The same texts under labels that have nothing to do with them. */
const mislabelled = (records) => records.map(({ text }, i) => ({ text, label: `class ${i % 3}` }));

describe("protocol", () => {
  test("draws N a class, scores on the rest, and gives the same for the same seed", async () => {
    const data = await material({ data: rows(8) });
    const run = (seed) => protocol(data, settingsWith({ seed }), bench, { perClass: 3, draws: 2 });
    const scored = ({ answers }) => answers.map(({ source }) => source.name);
    const first = await run(0);
    expect(first.result.draws).toMatchObject(
      Array(2).fill({ trained: 9, tested: 15, duplicates: 0 }),
    );
    expect(first.result.accuracy.min).toBeGreaterThan(0.85);
    expect(scored(first).slice(0, 15)).not.toEqual(scored(first).slice(15));
    expect((await run(0)).answers).toEqual(first.answers);
    expect(scored(await run(1))).not.toEqual(scored(first));
  });

  test("scores no copy or near-duplicate of a drawn document, and counts a blank as wrong", async () => {
    const originals = mislabelled(rows(6));
    const near = originals.map(({ label, text }) => ({ label, text: text.replace(" ", "  ") }));
    const data = await material({
      data: [...originals, ...originals, ...near, { label: "class 0", text: "" }],
    });
    const { result, answers } = await protocol(data, settings, bench, { perClass: 4, draws: 1 });
    const [{ trained, tested, duplicates, accuracy }] = result.draws;
    expect(trained + tested + duplicates).toBe(55);
    expect(tested % 3).toBe(1);
    expect(accuracy).toBeLessThan(0.5);
    expect(answers.at(-1).guess).toBeNull();
  });

  test("scores on a test set however its labels are spelled, and keeps some for validation", async () => {
    const test = rows(2, 9).map(({ label, text }) => ({ label: label.toUpperCase(), text }));
    const options = { perClass: 6, validate: 2, draws: 1 };
    const { result, last } = await protocol(
      await material({ data: rows(6), test }),
      settings,
      bench,
      options,
    );
    expect(result.draws).toMatchObject([{ trained: 18, tested: 6, accuracy: 1 }]);
    expect(last.model.summary).toMatchObject({
      heldOut: "validation",
      examples: { invoice: 4, letter: 4, recipe: 4 },
    });
  });

  test("takes half of the smallest class by default, and names a class that is too small", async () => {
    const data = await material({ data: rows(8).slice(2) });
    expect((await protocol(data, settings, bench, { draws: 1 })).result.examplesPerClass).toBe(3);
    await expect(protocol(data, settings, bench, { perClass: 6 })).rejects.toThrow(
      /invoice has 6 usable.*--per-class 5/,
    );
    for (const options of [
      { perClass: 1 },
      { perClass: 2.5 },
      { draws: 0 },
      { perClass: 3, validate: 3 },
    ])
      await expect(protocol(data, settings, bench, options)).rejects.toMatchObject({
        code: "BAD_OPTION",
      });
  });
});

test("curve scores every size on the same folds, and a small class gives what it has", async () => {
  const data = await material({ data: rows(10).slice(5) });
  const { points } = (await curve(data, settings, bench, { sizes: [500, 2, 5], draws: 2 })).result;
  expect(points.map(({ examplesPerClass, trained }) => [examplesPerClass, trained])).toEqual([
    [2, 6],
    [5, 14],
    [8, 20],
  ]);
  for (const { draws } of points) expect(draws.map(({ tested }) => tested)).toEqual([5, 5]);
  expect(points.at(-1).accuracy.mean).toBe(1);
});

test("curve takes shares of each class, up to what its folds leave", async () => {
  const data = await material({ data: rows(10).slice(5) });
  const run = (shares) => curve(data, settings, bench, { shares, draws: 1 });
  const { result, answers } = await run([0.8, 0.1, 0.6]);
  expect(result.points.map(({ share, trained }) => [share, trained])).toEqual([
    [0.1, 6],
    [0.6, 15],
    [0.8, 20],
  ]);
  expect(answers).toHaveLength(5);
  for (const shares of [[0.9], [0], [40], []])
    await expect(run(shares)).rejects.toMatchObject({ code: "BAD_OPTION" });
});

test("a validation set is given to every training, and one that is of no use is refused", async () => {
  const run = async (val) =>
    protocol(await material({ data: rows(4), val }), settings, bench, { draws: 1 });
  const { result, last } = await run(rows(2, 7));
  expect([result.draws[0].tested, last.model.summary.heldOut]).toEqual([6, "validation"]);
  await expect(run(rows(4))).rejects.toThrow(/nothing in the validation set.*is a copy of/);
});

describe("tune", () => {
  test("ranks every combination on the same documents", async () => {
    // With no chains, `keywords` knows nothing.
    const grid = { streams: [["keywords"], ["text"]], calibrate: [false, true] };
    const blind = (set) => settingsWith({ "keywords.count": 0, ...set });
    const { result } = await tune(await material({ data: rows(6) }), blind, bench, {
      grid,
      folds: 2,
    });
    expect(result.best.streams).toEqual(["text"]);
    expect(result.candidates.map(({ set }) => set.streams[0])).toEqual([
      "text",
      "text",
      "keywords",
      "keywords",
    ]);
    expect(result.candidates.map(({ folds }) => sum(folds.map(({ tested }) => tested)))).toEqual([
      18, 18, 18, 18,
    ]);
    expect(result.candidates[3].againstBest.p).toBeLessThan(0.05);
    // These two share a fit, but not a stack.
    const [raw, calibrated] = result.candidates.map(
      ({ calibrationError }) => calibrationError.mean,
    );
    expect(calibrated).toBeLessThan(raw);
  });

  test("cannot learn labels by heart, though every document has a near-duplicate", async () => {
    const data = mislabelled(rows(6)).flatMap((row) => [
      row,
      { ...row, text: row.text.replace(" ", "  ") },
    ]);
    const { result } = await tune(await material({ data }), settingsWith, bench, {
      grid: { seed: [0] },
      folds: 3,
    });
    expect(result.candidates[0].accuracy.mean).toBeLessThan(0.5);
  });

  test("finds that a backbone cannot be had before it fits anything", async () => {
    vi.stubEnv("PAGESORT_BACKBONES", scratch());
    const executor = localPool({ jobs: 1 });
    const tasks = new Set();
    const run = tune(
      await material({ data: rows(3) }),
      (set) => settingsWith({ "image.backbone": "efficientnet-b7", ...set }),
      { executor, onProgress: ({ task }) => tasks.add(task) },
      { grid: { streams: [["text"], ["text", "holistic"]] } },
    );
    await expect(
      run.finally(() => {
        vi.stubEnv("PAGESORT_BACKBONES", undefined);
        return executor.close();
      }),
    ).rejects.toThrow(/efficientnet_b7/);
    expect([...tasks]).toEqual(["reading"]);
  });

  test("refuses a bad setting or too large a grid before any work", async () => {
    const run = (grid) => tune(undefined, settingsWith, bench, { grid });
    await expect(run({ maxPages: [1, 0] })).rejects.toThrow(/maxPages/);
    await expect(run({ seed: Array(40).fill(0), maxPages: Array(40).fill(1) })).rejects.toThrow(
      /1600 combinations/,
    );
  });
});

describe("ablate", () => {
  const both = settingsWith({ streams: ["text", "keywords"], "keywords.count": 0 });

  test("shows which stream carries the answer", async () => {
    const { result } = await ablate(
      await material({ data: rows(6), test: rows(4, 9) }),
      both,
      bench,
    );
    const { combinations, effects, streams, overlap } = result;
    expect(
      combinations.map((each) => [each.streams.join("+"), each.stackings.calibrated.accuracy]),
    ).toEqual([
      ["keywords", 1 / 3],
      ["text", 1],
      ["text+keywords", 1],
    ]);
    expect(effects).toMatchObject([
      { added: "text", to: ["keywords"], stackings: { calibrated: { wins: 8, losses: 0 } } },
      { added: "keywords", to: ["text"], stackings: { calibrated: { gain: 0, p: 1 } } },
    ]);
    expect(streams.text.perClass).toEqual({ invoice: 1, letter: 1, recipe: 1 });
    expect(streams.text.confusion.letter).toEqual({ invoice: 0, letter: 4, recipe: 0 });
    expect([overlap.text.keywords, overlap.keywords.text]).toEqual([
      { both: 4, share: 1 / 3 },
      { both: 4, share: 1 },
    ]);
    const { right, wrong, outputs } = streams.keywords.calibrated;
    expect([right, wrong, outputs].map(sum)).toEqual([4, 8, 36]);
    expect(streams.text.calibrated.calibrationError).toBeLessThan(
      streams.text.uncalibrated.calibrationError,
    );
  });

  test("takes up the networks that train left in the cache", async () => {
    const folder = scratch();
    const [data, val] = [join(folder, "data"), join(folder, "val")];
    const kinds = ["form", "letter"];
    await writeExamples(data, { kinds, count: 2, dpi: 30 });
    await writeExamples(val, { kinds, count: 2, dpi: 30, firstSeed: 7 });
    const set = { "wavelet.page": [256, 320], "wavelet.epochs": 2 };
    const chosen = settingsFor({ recipe: "dwt-compcnn", set });
    const saved = () => readdirSync(join(cacheFolder("features"), "checkpoints"));
    await learn(data, chosen, bench.executor, { val });
    const before = saved();
    expect(before).toHaveLength(1);
    await ablate(await listMaterial({ data, val, test: val }), chosen, bench);
    expect(saved()).toEqual(before);
  });

  test("scores each document once without a test set, and refuses a stream that does not run", async () => {
    const data = await material({ data: rows(5) });
    expect((await ablate(data, settings, bench)).result).toMatchObject({
      documents: 15,
      folds: 5,
      effects: [],
    });
    const withLayout = settingsWith({ streams: ["text", "layout"] });
    await expect(ablate(data, withLayout, bench, { combinations: [["layout"]] })).rejects.toThrow(
      /"layout".*any of text$/,
    );
  });
});

describe("audit", () => {
  test("ranks swapped labels first, and groups duplicates", async () => {
    const data = rows(10);
    [data[3].label, data[25].label] = ["recipe", "letter"];
    data.push(
      { ...data[0] },
      { ...data[12], label: "recipe" },
      { ...data[20], text: data[20].text.replace(" ", "  ") },
    );
    const { result } = await audit(await material({ data }), settings, bench);
    const top = result.suspects.slice(0, 2).sort((a, b) => rowOf(a) - rowOf(b));
    expect(top.map((each) => [rowOf(each), each.suggested])).toEqual([
      [3, "invoice"],
      [25, "recipe"],
    ]);
    expect(
      result.duplicates.map(({ files, ...rest }) => ({ ...rest, rows: files.map(rowOf) })),
    ).toEqual([
      { exact: true, conflict: true, rows: [12, 31] },
      { exact: true, conflict: false, rows: [0, 30] },
      { exact: false, conflict: false, rows: [20, 32] },
    ]);
    expect(result).toMatchObject({ documents: 33, shared: null, skipped: [] });
  });

  describe("where a stream's network learns from the pages", () => {
    let data;
    beforeAll(async () => {
      data = await writeExamples(scratch(), { kinds: ["form", "letter"], count: 6, dpi: 50 });
      data[0].label = "letter";
    });
    afterEach(() => vi.restoreAllMocks());
    // The shipped network saw no page that a test can make, so its list of hashes is replaced.
    const pretrainOn = (pages) => {
      const seen = pages.map(({ path }) =>
        createHash("sha256").update(readFileSync(path)).digest("hex"),
      );
      vi.spyOn(pretrainedStream, "pretrainedOn").mockImplementation((hash) => seen.includes(hash));
    };
    const run = async (streams, set) =>
      (await audit(await material({ data }), settingsFor({ streams, set }), bench)).result;

    test("that stream is left out, so that the others check every label", async () => {
      const both = ["wavelet", "layout"];
      expect(await run(both)).toMatchObject({ judged: 12, leftOut: [] });
      const trained = await run(both, { "wavelet.network": "published" });
      pretrainOn(data.slice(0, 3));
      for (const { judged, leftOut, suspects } of [trained, await run(both)]) {
        expect([judged, leftOut]).toEqual([12, ["wavelet"]]);
        expect(suspects[0]).toMatchObject({ file: data[0].path, suggested: "form" });
      }
    });

    test("if there is no other, only pages that it has not seen are checked", async () => {
      pretrainOn(data.slice(0, 3));
      const { judged, suspects } = await run(["wavelet"]);
      expect([judged, suspects.map(({ file }) => file).includes(data[0].path)]).toEqual([9, false]);
      pretrainOn(data);
      expect(await run(["wavelet"])).toMatchObject({ judged: 0, suspects: [] });
    });
  });

  test("finds one page that a test document shares with a training document", async () => {
    const folder = scratch();
    const pdf = (name, ...pages) => {
      writeFileSync(join(folder, name), textPdf(pages));
      return { label: "post", path: join(folder, name) };
    };
    const data = [
      pdf("a.pdf", page("letter", 1), page("invoice", 2)),
      pdf("b.pdf", page("letter", 3)),
    ];
    const test = [
      pdf("c.pdf", page("invoice", 2)),
      pdf("d.pdf", page("invoice", 4)),
      { label: "post", path: "gone.pdf" },
    ];
    const { result } = await audit(await material({ data, test }), settings, bench);
    expect(
      result.shared.map(({ pages }) =>
        pages.map(({ set, file, page }) => `${set} ${file.slice(-5)} ${page}`).sort(),
      ),
    ).toEqual([["data a.pdf 2", "test c.pdf 1"]]);
    expect(result).toMatchObject({ duplicates: [], judged: 0, skipped: [{ code: "NOT_FOUND" }] });
  });
});
