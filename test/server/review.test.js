import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { findStarts } from "../../dist/filing/split.js";
import { loadModel } from "../../dist/model/stored.js";
import { factsOf, openShelf } from "../../dist/server/review/shelf.js";
import { pagesort, scratch } from "../support/command.js";
import { lockedPdf, page, textPdf } from "../support/pages.js";
import { PATIENT, serve } from "../support/service.js";
import { trainSmallModel } from "../support/small-model.js";

const trained = scratch();
const model = join(trained, "m.pagesort");

beforeAll(() => trainSmallModel(trained, {}, { count: 5, dpi: 100 }));

/** A copy of a folder that the first release's page has been used on. */
function firstRelease() {
  const folder = scratch();
  cpSync(fileURLToPath(new URL("../fixtures/review", import.meta.url)), folder, {
    recursive: true,
  });
  const [out, examples] = [join(folder, "out"), join(folder, "examples")];
  async function start(...args) {
    const service = await serve(["--out", out, "--examples", examples, "-j", "1", ...args]);
    onTestFinished(service.stop);
    return {
      ...service,
      documents: async (status) =>
        (await service.get(`/v1/review/documents?status=${status}`)).groups.flat(),
      label: async (...documents) =>
        (await service.call("POST", "/v1/review/labels", { documents })).body,
    };
  }
  const listed = () =>
    readdirSync(examples, { recursive: true })
      .map((path) => path.replace(/\.\w{12}\./, "."))
      .sort();
  return { out, examples, start, listed };
}

test("a stored review folder opens, and its confirmed labels can be changed", async () => {
  const { start, listed, out } = firstRelease();
  const service = await start("-m", model);
  const { counts, classes, models } = await service.get("/v1/review");
  expect(counts).toMatchObject({ review: 1, filed: 2, failed: 0 });
  expect(classes).toEqual(["invoice", "letter", "Überweisung"]);
  expect(models.map(({ examples }) => Object.keys(examples))).toEqual([
    ["invoice", "letter"],
    ["form", "letter"],
  ]);
  const filed = await service.documents("filed");
  expect(filed.map(({ path, confirmed }) => [path, confirmed]).sort()).toEqual([
    ["letter/a.pdf", true],
    ["Überweisung/b.pdf", true],
  ]);

  const { id } = filed.find(({ label }) => label === "letter");
  const { undo } = await service.label({ id, label: " u\u0308berweisung " });
  expect(listed()).toEqual(["Überweisung", "Überweisung/a.pdf", "Überweisung/b.pdf"]);
  await service.label(...undo);
  expect(listed()).toEqual(["letter", "letter/a.pdf", "Überweisung", "Überweisung/b.pdf"]);

  const [doubt] = await service.documents("review");
  rmSync(join(out, doubt.path));
  expect(await service.documents("review")).toEqual([]);
  expect((await service.label({ id: doubt.id, label: "letter" })).errors).toMatchObject([
    { code: "CONFLICT" },
  ]);
});

test("a label that cannot become an example changes nothing", async () => {
  const { start, listed, examples } = firstRelease();
  writeFileSync(join(examples, "memo"), "a file in the folder's way");
  const [service, before] = [await start("-m", model), listed()];
  const [{ id, path }] = await service.documents("review");
  const labels = ["memo", "..", "../out", "a/b", "_review", ".hidden", "Thumbs.db", " "];
  const { undo, errors } = await service.label(...labels.map((label) => ({ id, label })));
  expect(undo).toEqual([]);
  expect(errors.map(({ code }) => code)).toEqual([
    "WRITE_FAILED",
    ...labels.slice(1).map(() => "BAD_REQUEST"),
  ]);
  expect([listed(), await service.documents("review")]).toMatchObject([
    before,
    [{ path, confirmed: false }],
  ]);
});

test("a fall in accuracy is asked about, and the chosen model outlasts a restart", async () => {
  const { start, examples } = firstRelease();
  rmSync(examples, { recursive: true });
  cpSync(join(trained, "examples"), examples, { recursive: true });
  renameSync(join(examples, "letter/0.png"), join(examples, "invoice/misfiled.png"));
  const given = readFileSync(model);
  const service = await start("-m", model);
  const training = async () => (await service.get("/v1/review")).training;
  await service.call("POST", "/v1/review/training");
  expect((await service.call("POST", "/v1/review/training")).status).toBe(409);
  await expect.poll(training, PATIENT).toMatchObject({ state: "asking", vanishing: [] });
  const { before, after } = await training();
  expect(after.accuracy).toBeLessThan(before.accuracy);
  expect((await service.get("/health")).model).toBe(before.hash);
  await service.call("PUT", "/v1/review/model", { hash: after.hash });
  await expect.poll(training, PATIENT).toMatchObject({ state: "done" });
  expect(await service.stop()).toBe(0);

  const again = await start("-m", model);
  expect((await again.get("/health")).model).toBe(after.hash);
  expect(again.log()).toContain("in place of");
  expect(readFileSync(model).equals(given)).toBe(true);
});

test("a model from far fewer examples is asked about, and a second service is refused", async () => {
  const { start, examples, out } = firstRelease();
  rmSync(examples, { recursive: true });
  const filter = (path) => !/[234]\.png$/.test(path);
  cpSync(join(trained, "examples"), examples, { recursive: true, filter });
  const service = await start("-m", model);
  await service.call("POST", "/v1/review/training");
  await expect
    .poll(async () => (await service.get("/v1/review")).training, PATIENT)
    .toMatchObject({ state: "asking", vanishing: [], shrinking: true });
  await expect(start("-m", model)).rejects.toThrow(`another service is running on ${out}`);
});

test("a class that had chains can be renamed", async () => {
  const { start, examples } = firstRelease();
  rmSync(examples, { recursive: true });
  const texts = { bill: "total due", note: "dear friend" };
  for (const [name, text] of Object.entries(texts)) {
    mkdirSync(join(examples, name), { recursive: true });
    for (const word of ["north", "south", "west"])
      writeFileSync(join(examples, name, `${word}.txt`), `${text} ${word}`);
  }
  const chained = join(scratch(), "chained.pagesort");
  const chains = ["--streams", "keywords", "--set", 'keywords.chains={"bill":["total due"]}'];
  await pagesort(["train", examples, "-o", chained, "-j", "1", ...chains]);
  renameSync(join(examples, "bill"), join(examples, "invoice"));
  const service = await start("-m", chained);
  await service.call("POST", "/v1/review/training");
  await expect
    .poll(async () => (await service.get("/v1/review")).training, PATIENT)
    .toMatchObject({ state: "asking", vanishing: ["bill"] });
});

test("a batch that can be read at last is cut before it is filed", async () => {
  const cwd = scratch();
  const [inbox, out] = [join(cwd, "in"), join(cwd, "out")];
  mkdirSync(inbox);
  const batch = textPdf([page("letter", 50), page("blank"), page("invoice", 51)]);
  writeFileSync(join(inbox, "a.pdf"), await lockedPdf(batch, "x"));
  const sorting = ["-m", model, "-j", "1", "--wait", "0", "--split", "--separator", "blank"];
  await pagesort(["sort", inbox, out, "--move", ...sorting]);
  const folders = ["--inbox", inbox, "--out", out, "--examples", join(cwd, "examples")];
  const service = await serve([...folders, ...sorting, "--password", "x"]);
  onTestFinished(service.stop);
  await service.call("PUT", "/v1/review/model", { hash: (await service.get("/health")).model });
  await expect
    .poll(async () => (await service.get("/v1/review")).training.state, PATIENT)
    .toBe("done");
  expect(readdirSync(join(out, "_originals"))).toEqual(["a.pdf"]);
});

test("classes inform cuts while the model in use is the user's own", async () => {
  const [out, own] = [scratch(), await loadModel(model)];
  const shelf = await openShelf(out, undefined, loadModel);
  onTestFinished(shelf.close);
  await shelf.put(own, factsOf(own, new Date().toISOString()));
  const informing = async (stored) => {
    let informed;
    const run = async (job, input) => {
      if (job.name === "count") return { pageCount: 2 };
      informed = input.model !== undefined;
      throw new Error("enough");
    };
    const finding = findStarts({ stored, executor: { width: 1, run } }, { name: "a.pdf" }, {});
    await expect(finding).rejects.toThrow("enough");
    return informed;
  };
  const models = [shelf.stored, await shelf.load(own.hash), await shelf.load(shelf.stored.hash)];
  expect(await Promise.all(models.map(informing))).toEqual([false, true, false]);
});

test("examples may not lie among sorted or unsorted documents", async () => {
  const cwd = scratch();
  mkdirSync(join(cwd, "in"));
  for (const examples of ["out", "out/examples", "in/examples", "."]) {
    const args = [
      "serve",
      "-m",
      model,
      "--port",
      "0",
      "--inbox",
      "in",
      "--out",
      "out",
      "--examples",
      examples,
    ];
    const { status, stderr } = await pagesort(args, { cwd });
    expect([status, stderr]).toEqual([2, expect.stringContaining("overlaps")]);
  }
});
