import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { hashBytes as sha256 } from "../../dist/model/hash.js";
import { settingsFor } from "../../dist/model/learn.js";
import { decodeModel, encodeModel } from "../../dist/model/model-file.js";
import { streamsOf } from "../../dist/model/settings.js";
import { loadModel, saveFile } from "../../dist/model/stored.js";
import { IMAGE_BACKBONES } from "../../dist/nn/backbones.js";
import { input } from "../../dist/nn/graph.js";
import { openLearner } from "../../dist/nn/learner.js";
import { mlp, runMlp } from "../../dist/nn/mlp.js";
import { openNetwork } from "../../dist/nn/network.js";
import { encodeTensors } from "../../dist/nn/safetensors.js";
import { tensor } from "../../dist/nn/tensor.js";
import { seeded } from "../../dist/stats/random.js";
import { cleanText } from "../../dist/streams/text-network.js";
import { madeUpNet } from "../nn/made.js";
import { emptyCache, MAIN, pagesort, scratch } from "../support/command.js";
import { writeExamples } from "../support/pages.js";

const DUHAN = settingsFor({ recipe: "duhan" });
const headOf =
  (shape) =>
  (net, { x }) => ({ logits: mlp(net, x, shape, 16) });

test.each([
  ["an image head", DUHAN.image.head, IMAGE_BACKBONES["efficientnet-b1"].channels, 67_426],
  ["the text head", DUHAN.text.head, 768, 401_936],
  ["the meta-classifier", { ...DUHAN.meta, hidden: [512, 512, 512, 512] }, 6 * 16, 845_840],
])("%s has the parameters of table 5.10, and runs as it trains", async (_, shape, width, count) => {
  const random = seeded(1);
  const draw = () => ({ x: tensor(Float32Array.from({ length: width }, () => 3 * random())) });
  const like = draw();
  const learner = await openLearner({ network: headOf(shape) }, like, 2);
  expect(learner.parameters.trained).toBe(count);
  await learner.learn(
    [0, 1].map((target) => ({ inputs: draw(), target })),
    1,
    random,
  );
  const { logits } = await (await openNetwork(headOf(shape), [learner.weights], like)).predict(
    like,
  );
  for (const [c, logit] of runMlp(like.x.data, learner.weights).entries())
    expect(logit).toBeCloseTo(logits.data[c], 4);
});

test("text is cleaned as in section 4.2.4", () => {
  expect(cleanText('Re: U.S. "Sales" & a 7 % rise\n — Größe x2 |')).toBe(
    "re us sales 7 rise größe x2",
  );
  const check = (text) => {
    expect(cleanText(text)).toMatch(/^([\p{L}\p{M}\p{N}]+( |$))*$/u);
    expect(
      cleanText(text)
        .split(" ")
        .filter((word) => /^\p{L}$/u.test(word)),
    ).toEqual([]);
  };
  fc.assert(fc.property(fc.string({ unit: "grapheme" }), check), { seed: 1 });
});

test("regions are cut from a page of 720 × 936 as in section 4.1.3, and more can be added", async () => {
  const set = { "image.regions.topright": { box: [0.5, 0, 1, 0.5] } };
  const streams = streamsOf(settingsFor({ recipe: "duhan", fineTune: true, set }));
  // The edges that each region's pixels came from, by the ramp that they show.
  const edges = async (stream, along) => {
    const pixels = async ({ width, height }) => {
      expect([width, height]).toEqual([720, 936]);
      const level = (_, i) => (along === "x" ? i % width : Math.floor(i / width)) / 4;
      return { width, height, data: Uint8Array.from({ length: width * height }, level) };
    };
    const { grey } = await stream.extract({ pictured: true, pixels });
    expect(grey.shape).toEqual([1, 384, 384]);
    return [4 * grey.data[0], 4 * grey.data.at(-1)];
  };
  const expected = {
    holistic: [0, 720, 0, 936],
    header: [0, 720, 0, 307],
    footer: [0, 720, 629, 936],
    left: [0, 360, 228, 708],
    right: [360, 720, 228, 708],
    topright: [360, 720, 0, 468],
  };
  expect(streams.map(({ name }) => name)).toEqual([...Object.keys(expected), "text"]);
  for (const stream of streams.slice(0, -1)) {
    const found = [...(await edges(stream, "x")), ...(await edges(stream, "y"))];
    for (const [i, edge] of found.entries())
      expect(Math.abs(edge - expected[stream.name][i])).toBeLessThanOrEqual(5);
  }
});

test.each([
  [{ streams: ["layout"], fineTune: true }, /none of these streams can be fine-tuned/],
  [{ recipe: "duhan", fineTune: true, set: { "meta.on": "folds" } }, /not trained on folds/],
  [{ recipe: "duhan", set: { "image.head.dropout": 2 } }, /image.head.dropout/],
  [{ from: "nowhere.pagesort" }, /nowhere.pagesort does not exist/],
])("%j is refused", (choices, message) => {
  expect(() => settingsFor(choices)).toThrow(message);
});

describe("the command", () => {
  const folder = scratch();
  const env = { PAGESORT_CACHE: emptyCache() };
  const at = (name) => join(folder, name);
  const sets = (all) =>
    Object.entries(all).flatMap(([key, value]) => ["--set", `${key}=${JSON.stringify(value)}`]);
  const SMALL = sets({
    ocr: "lines",
    folds: 3,
    "image.size": 64,
    "image.head.rate": 0.01,
    "image.head.steps": 40,
    "text.encoder": "minilm",
    "text.tokens": 16,
    "text.head": { rate: 0.02, steps: 60 },
    meta: { hidden: [16], rate: 0.02, steps: 40, patience: 40 },
  });
  const run = async (...args) => {
    const result = await pagesort([...args, "-j", "1", "--json"], { env });
    expect(result.status, result.stderr).toBe(0);
    return result.json[0];
  };
  const train = (data, model, ...more) => run("train", at(data), "-o", at(model), ...more);
  const duhan = (model, ...more) =>
    train(
      "train",
      model,
      "--recipe",
      "duhan",
      "--streams",
      "holistic,header,text",
      ...SMALL,
      ...more,
    );
  const accuracy = async (model, data = "test") =>
    (await run("eval", at(data), "-m", at(model))).accuracy;
  const stateOf = async (model, stream) => (await loadModel(at(model))).model.learned[stream].state;

  beforeAll(async () => {
    const kinds = ["letter", "receipt"];
    await writeExamples(at("train"), { kinds, count: 6, dpi: 72 });
    await writeExamples(at("test"), { kinds, count: 2, firstSeed: 10, dpi: 72 });
    await writeExamples(at("other"), {
      kinds: ["form", ...kinds],
      count: 4,
      firstSeed: 20,
      dpi: 72,
    });
  });

  test.each([
    ["probabilities", null, "folds", 6],
    ["features", "training", "split", 2 * 1280 + 384],
    ["probabilities", "validation", "validation", 6],
  ])("fits a meta-classifier on %s of %s", async (input, on, heldOut, width) => {
    const val = on === "validation" ? ["--val", at("test")] : [];
    const summary = await duhan("frozen", ...sets({ "meta.input": input, "meta.on": on }), ...val);
    expect(summary).toMatchObject({ heldOut, examples: { letter: 6, receipt: 6 } });
    expect(Object.keys(summary.runs)).toEqual(["holistic", "header", "text", "meta"]);
    const bytes = readFileSync(at("frozen"));
    const model = decodeModel(bytes, "frozen");
    expect(model.cascades.balanced.stages.at(-1).meta.weights["mlp.0.weight"].shape).toEqual([
      16,
      width,
    ]);
    expect(decodeModel(encodeModel(model), "again")).toEqual(model);
    expect(await accuracy("frozen")).toBe(1);
  });

  test("fine-tunes in three levels, and puts new heads on the result", async () => {
    const brief = { epochs: 1, rate: 1e-5, batchNorm: false };
    const { runs } = await duhan(
      "tuned",
      "--fine-tune",
      ...sets({ "image.tune": brief, "text.tune": brief }),
    );
    const levels = (stream) => runs[stream].map(({ name }) => name);
    expect(["holistic", "header", "text"].map(levels)).toEqual([
      ["head", "whole network"],
      ["whole network"],
      ["head", "whole network"],
    ]);
    expect(runs.text[1].parameters.trained).toBeGreaterThan(22e6);
    // The header's head is the holistic one, moved by a single small step.
    const [holistic, header] = [
      await stateOf("tuned", "holistic"),
      await stateOf("tuned", "header"),
    ];
    for (const name of ["conv_stem.weight", "mlp.0.weight"]) {
      const moved = Math.max(
        ...holistic[name].data.map((w, i) => Math.abs(w - header[name].data[i])),
      );
      expect(moved).toBeGreaterThan(0);
      expect(moved).toBeLessThan(2e-5);
    }

    const from = ["--from", at("tuned"), "--streams", "header"];
    const heir = await train("other", "heir", ...from);
    expect(heir.runs.header.map(({ name }) => name)).toEqual(["head"]);
    const inherited = await stateOf("heir", "header");
    expect(inherited["conv_stem.weight"]).toEqual(header["conv_stem.weight"]);
    expect(inherited["mlp.1.bias"].shape).toEqual([3]);
    expect(readFileSync(at("heir")).includes(folder)).toBe(false);
    expect(await accuracy("heir", "other")).toBeGreaterThan(0.6);

    expect(
      await train("test", "again", ...from, "--val", at("train"), "--set", "folds=2"),
    ).toMatchObject({
      heldOut: "none",
      crossValidation: null,
    });
    const misfit = await pagesort([
      "train",
      at("other"),
      "-o",
      at("no"),
      ...from,
      "--set",
      "image.size=96",
    ]);
    expect(misfit.stderr).toMatch(/has no network for the stream header/);
  });

  test("fine-tunes SigLIP's blocks, and if killed goes on to the same model", async () => {
    const small = sets({ "image.size": 64, "image.tune.blocks": [2, 2], "image.tune.epochs": 2 });
    const args = [
      "train",
      at("train"),
      "-o",
      at("resumed"),
      "--fine-tune",
      "--streams",
      "tuned",
      ...small,
    ];
    const cache = { PAGESORT_CACHE: emptyCache() };
    const checkpoints = join(cache.PAGESORT_CACHE, "features", "checkpoints");
    const child = spawn(process.execPath, [MAIN, ...args, "-j", "1"], {
      env: { ...process.env, ...cache },
    });
    const saved = () =>
      readdirSync(checkpoints).find((name) => /^\w+$/.test(name)) ?? expect.fail();
    const name = await vi.waitFor(saved, { timeout: 500_000, interval: 20 });
    child.kill("SIGKILL");
    await once(child, "exit");
    const head = () => statSync(join(checkpoints, `${name}.head`)).mtimeMs;
    const before = head();

    const resumed = await pagesort([...args, "-j", "1", "--json"], { env: cache });
    expect(head()).toBe(before);
    const { model, runs } = await run(...args);
    expect(resumed.json[0].model).toBe(model);
    expect(runs.tuned[1].parameters.trained).toBe(7_087_872 + 2 * 768 + 2 * 769);
    expect(await accuracy("resumed")).toBe(1);
  });

  test("a backbone with no pinned hash is bound to the weights that it was trained on", async () => {
    const own = { PAGESORT_CACHE: scratch(), PAGESORT_BACKBONES: scratch() };
    const { repository, network } = IMAGE_BACKBONES["efficientnet-b1"];
    const drawn = {};
    const weight = (name, shape) => {
      const value = madeUpNet.weight(name, shape);
      drawn[name] = tensor(value.source.data, shape);
      return value;
    };
    network({ weight }, input("grey", [1, 1, 64, 64]));
    const publish = async () => {
      const bytes = encodeTensors(drawn);
      await saveFile(join(own.PAGESORT_BACKBONES, repository, "model.safetensors"), bytes);
      return sha256(bytes);
    };
    const hash = await publish();
    const b1 = ["--backbone", "efficientnet-b1", "--streams", "holistic", "--set", "image.size=64"];
    await pagesort(["train", at("test"), "-o", at("b1"), ...b1, "-j", "1"], { env: own });
    expect((await loadModel(at("b1"))).model.settings.image.sha256).toBe(hash);

    drawn["bn1.bias"].data[0] += 1;
    await publish();
    const elsewhere = { env: { ...own, PAGESORT_CACHE: scratch() } };
    const { status, stderr } = await pagesort(
      ["classify", at("test"), "-m", at("b1"), "-j", "1"],
      elsewhere,
    );
    expect([status, stderr]).toEqual([2, expect.stringMatching(/wrong SHA-256/)]);
  });

  test("names a device that is not there", async () => {
    const absent = process.platform === "win32" ? "coreml" : "dml";
    const { status, stderr } = await pagesort([
      "train",
      at("train"),
      "-o",
      at("no"),
      "--device",
      absent,
    ]);
    expect(status).toBe(2);
    expect(stderr).toMatch(new RegExp(`the device ${absent} is not available.*NO_DEVICE`));
  });
});
