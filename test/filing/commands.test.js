// sort and split as a user runs them, with real files, workers and a real model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { openJournal } from "../../dist/filing/journal.js";
import { recut } from "../../dist/filing/recut.js";
import { refile, sortAgain } from "../../dist/filing/refile.js";
import { split } from "../../dist/filing/split.js";
import { load } from "../../dist/index.js";
import { loadModel } from "../../dist/model/stored.js";
import { openScan } from "../../dist/pages/scan.js";
import { localPool } from "../../dist/run/local.js";
import { MAIN, pagesort, scratch } from "../support/command.js";
import { blankPng, lockedPdf, page, pngPage, textPdf, tiff } from "../support/pages.js";
import { trainSmallModel } from "../support/small-model.js";
import { all, contents, office, statuses, write } from "./office.js";

const model = join(scratch(), "m.pagesort");
const using = ["-m", model, "-j", "1"];
const engine = { executor: localPool({ jobs: 1 }) };
const blank = page("blank");
const BY_BLANKS = { split: true, separator: "blank", move: true };
const batch = (...kinds) => textPdf(kinds.map((kind, i) => (kind ? page(kind, 50 + i) : blank)));
const names = (folder) => Object.keys(contents(folder));
const pagesOf = ({ documents }) => documents.map(({ pages }) => pages);

beforeAll(async () => {
  await trainSmallModel(dirname(model), {}, { count: 6, dpi: 100, flags: ["--threshold", "0.5"] });
  engine.stored = await loadModel(model);
});
afterAll(() => engine.executor.close());

async function opened(path, password) {
  const scan = await openScan({ name: path, path }, { password });
  const pixels = [];
  for (let number = 1; number <= scan.pageCount; number++) {
    const { data } = await (await scan.sheet(number)).render({ width: 100, height: 130 });
    pixels.push(Buffer.from(data).toString("hex"));
  }
  scan.close();
  return pixels;
}

describe("sort", () => {
  test("files, reports and puts back", async () => {
    const invoice = await pngPage("invoice", 50);
    const files = {
      "a.png": invoice,
      "b.png": await blankPng(),
      "c.pdf": "junk",
      "d.png": invoice,
    };
    const { inbox, out } = office(files);
    const before = contents(inbox, "hex");
    const { status, json } = await pagesort(["sort", inbox, out, "--move", "--json", ...using]);
    expect([status, json]).toMatchObject([
      1,
      [
        { status: "filed", label: "invoice", output: join(out, "invoice/a.png") },
        { status: "review", label: null, reason: "blank" },
        { status: "failed", error: { code: "UNSUPPORTED" } },
        { status: "duplicate" },
      ],
    ]);
    expect(names(inbox)).toEqual(["d.png"]);
    expect(await pagesort(["sort", "--undo", out])).toMatchObject({
      status: 0,
      stderr: "3 put back.\n",
    });
    expect([contents(inbox, "hex"), contents(out)]).toEqual([before, {}]);
  });

  test("refuses a forgotten -m, and tells of an original that it removes later", async () => {
    const { inbox, out } = office({ "a.png": await blankPng() });
    const sort = (...args) => pagesort(["sort", inbox, out, "--wait", "0", ...args]);
    await sort(...using);
    const serve = ["serve", "--port", "0", "--inbox", inbox, "--out", out, "--examples", scratch()];
    for (const forgetful of [() => sort("--move"), () => sort("--again"), () => pagesort(serve)]) {
      const refused = { status: 2, stderr: expect.stringContaining("with -m") };
      expect(await forgetful()).toMatchObject(refused);
    }
    expect((await sort("--move", ...using)).stdout).toMatch(/a\.png is removed/);
  });

  test("a line break in a name forges no line of the output", async () => {
    const { root } = office({ "a\nb.png -> c.png": await blankPng(), "d\ne.pdf": "junk" });
    const args = ["sort", "in", "out", "--wait", "0", ...using];
    const { stdout, stderr } = await pagesort(args, { cwd: root });
    expect(stdout.split("\n")).toEqual([
      "in/a\\nb.png -> c.png -> out/_review/a\\nb.png -> c.png (blank)",
      "in/d\\ne.pdf -> out/_failed/d\\ne.pdf",
      "",
    ]);
    expect(stderr).toMatch(/^[^\n]*d\\ne\.pdf[^\n]*\n1 to review, 1 unreadable\.\n$/);
  });

  test("makes no output folder for an inbox that is not there", async () => {
    const root = scratch();
    const { status, stderr } = await pagesort(["sort", "nowhere", "out", ...using], { cwd: root });
    expect([status, fs.readdirSync(root)]).toEqual([2, []]);
    expect(stderr).toContain("nowhere does not exist");
  });

  test("goes on after kills, and a watch ends cleanly when told to", async () => {
    const { inbox, out, journal } = office();
    for (let n = 0; n < 10; n++) write(inbox, { [`${n}.png`]: await pngPage("letter", 50 + n) });
    const before = contents(inbox, "hex");
    const args = [MAIN, "sort", inbox, out, "--move", "--watch", "--wait", "0", ...using];
    const start = () => spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
    for (const _ of [1, 2]) {
      const child = start();
      await once(child.stdout, "data");
      child.kill("SIGKILL");
      await once(child, "exit");
      if (fs.existsSync(`${journal}.lock`)) fs.utimesSync(`${journal}.lock`, 0, 0);
    }
    write(inbox, { "last.png": await blankPng() });
    const child = start();
    await vi.waitFor(() => expect(fs.readdirSync(inbox)).toEqual([]), { timeout: 300_000 });
    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([0, null]);
    expect(contents(join(out, "letter"), "hex")).toEqual(before);
  });
});

test("the library sorts, splits and explains, with the command's options", async () => {
  const sorter = await load(model, { jobs: 1 });
  onTestFinished(sorter.close);
  const { root, inbox, out } = office({ "a.png": await pngPage("invoice", 50) });
  const filed = [{ status: "filed", output: join(out, "invoice/a.png") }];
  const sort = (options, from = inbox) => all(sorter.sort(from, out, { move: true, ...options }));
  await expect(sort({}, join(root, "nowhere"))).rejects.toMatchObject({ code: "NOT_FOUND" });
  expect(await sort({ wait: 0, dryRun: true })).toMatchObject(filed);
  expect([fs.readdirSync(root), names(inbox)]).toEqual([["in"], ["a.png"]]);
  await expect(sort({ wait: -1 })).rejects.toMatchObject({ code: "BAD_OPTION" });
  expect(await sort({ wait: 0 })).toMatchObject(filed);
  expect([names(inbox), names(out)]).toEqual([[], ["invoice/a.png"]]);

  expect(await sorter.explain(filed[0].output)).toMatchObject({
    label: "invoice",
    opinions: [{ stream: "layout", label: "invoice" }],
  });

  const output = join(root, "parts");
  const bytes = batch("letter", null, "invoice");
  const { documents } = await sorter.split(bytes, { separator: "blank", output });
  expect(documents).toMatchObject([
    { pages: [1, 2], label: "letter", output: join(output, "(bytes).p001-002.pdf") },
    { pages: [3], label: "invoice", output: join(output, "(bytes).p003.pdf") },
  ]);
});

describe("split", () => {
  test("finds documents by content, keeps blank backs with them, and changes no page", async () => {
    const folder = scratch();
    const [first, second] = [await pngPage("letter", 50), await pngPage("invoice", 51)];
    const original = await tiff([first, await blankPng(), second, await blankPng()]);
    write(folder, { "batch.tif": original, "cut.pdf": batch("letter").subarray(0, 500) });
    const args = ["split", ".", "-o", "parts", "--json", ...using];
    const { status, json } = await pagesort(args, { cwd: folder });
    expect([status, json[1].error.code]).toEqual([1, "TRUNCATED"]);
    expect(json[0].documents).toMatchObject([
      { pages: [1, 2], label: "letter", output: "parts/batch.p001-002.tif" },
      { pages: [3, 4], label: "invoice", output: "parts/batch.p003-004.tif" },
    ]);
    const parts = await Promise.all(
      json[0].documents.map(({ output }) => opened(join(folder, output))),
    );
    expect(parts.flat()).toEqual(await opened(join(folder, "batch.tif")));
    expect(fs.readFileSync(join(folder, "batch.tif")).equals(original)).toBe(true);
  });

  test("gives the same answer on any number of workers", async () => {
    const kinds = Array.from({ length: 14 }, (_, i) => (i % 5 === 0 ? "letter" : null));
    const wide = { executor: { ...engine.executor, width: 3 } };
    const result = await split(wide, batch(...kinds), { separator: "blank" });
    expect(pagesOf(result).map(([first]) => first)).toEqual([1, 6, 11]);
    expect(pagesOf(result).flat()).toHaveLength(14);
  });

  test("encrypts the parts of an encrypted PDF, unless asked not to", async () => {
    const bytes = await lockedPdf(batch("letter", null, "invoice"), "secret");
    const options = { separator: "blank", password: "secret", output: scratch() };
    for (const { output } of (await split(engine, { name: "a.pdf", bytes }, options)).documents) {
      await expect(opened(output)).rejects.toMatchObject({ code: "ENCRYPTED" });
      expect(await opened(output, "secret")).not.toEqual([]);
    }
    const plain = await split(engine, { name: "a.pdf", bytes }, { ...options, decrypt: true });
    expect(plain.documents[1].output).toBe(join(options.output, "a.p003 (2).pdf"));
    expect(await opened(plain.documents[1].output)).toHaveLength(1);
  });

  test("a single document keeps its bytes", async () => {
    const [bytes, output] = [await pngPage("letter", 50), scratch()];
    await split({ executor: engine.executor }, { name: "a.png", bytes }, { output });
    expect(contents(output, "hex")).toEqual({ "a.p001.png": bytes.toString("hex") });
  });
});

describe("sort --split", () => {
  const FILED = ["_originals/a.pdf", "invoice/a.p003.pdf", "letter/a.p001-002.pdf"];

  test("files the parts, keeps the batch, and can be undone", async () => {
    const { inbox, out, sort, undo } = office({ "a.pdf": batch("letter", null, "invoice") });
    const before = contents(inbox, "hex");
    expect(statuses(await sort(BY_BLANKS, engine))).toEqual(["split", "filed", "filed"]);
    expect([names(out), names(inbox)]).toEqual([FILED, []]);
    fs.copyFileSync(join(out, FILED[1]), join(inbox, "again.pdf"));
    expect(statuses(await sort(BY_BLANKS, engine))).toEqual(["duplicate"]);
    fs.renameSync(join(out, FILED[1]), join(inbox, "again.pdf"));
    expect(statuses(await undo())).toEqual(["error"]);
    fs.renameSync(join(inbox, "again.pdf"), join(out, FILED[1]));
    await undo({ run: [...(await openJournal(out)).documents.values()][0].run });
    expect([contents(inbox, "hex"), names(out)]).toEqual([before, []]);
  });

  test("a doubtful cut waits for a person, who can confirm, join and cut again", async () => {
    const { out, sort } = office({ "a.pdf": batch("letter", null, "invoice", null) });
    const [{ document }] = await sort(BY_BLANKS, engine);
    const journal = await openJournal(out);
    await all(sortAgain(journal, engine));
    expect(names(join(out, "_review"))).toEqual(["a.p001-002.pdf", "a.p003-004.pdf"]);
    const [letter] = await recut(journal, engine, document.id, [1, 3]);
    expect(names(out)).toEqual([FILED[0], "invoice/a.p003-004.pdf", FILED[2]]);
    await refile(journal, letter.id, "mine");
    await recut(journal, engine, letter.id, [3, 4]);
    expect(names(out)).toEqual([FILED[0], "_review/a.p004.pdf", FILED[1], "mine/a.p001-002.pdf"]);
    await recut(journal, engine, letter.id, [1]);
    expect(names(out)).toEqual(["letter/a.pdf"]);
    await expect(recut(journal, engine, document.id, [5])).rejects.toThrow("no page 5");
    expect(await recut(journal, engine, document.id, [3])).toHaveLength(2);
  });

  test("a locked batch is split once its password is given", async () => {
    const { out, sort } = office({
      "a.pdf": await lockedPdf(batch("letter", null, "invoice"), "x"),
    });
    expect(statuses(await sort(BY_BLANKS, engine))).toEqual(["failed"]);
    await all(sortAgain(await openJournal(out), engine, { ...BY_BLANKS, password: "x" }));
    expect(names(out)).toEqual(FILED);
    await expect(opened(join(out, FILED[1]))).rejects.toMatchObject({ code: "ENCRYPTED" });
  });

  test("without a model, all goes to review until there is one", async () => {
    const { out, sort } = office({ "a.pdf": batch("letter", null, "invoice") });
    const outcomes = await sort(BY_BLANKS, { executor: engine.executor });
    expect(statuses(outcomes)).toEqual(["split", "review", "review"]);
    await all(sortAgain(await openJournal(out), engine));
    expect(names(out)).toEqual(FILED);
  });
});
