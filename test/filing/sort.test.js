import * as fs from "node:fs";
import { join, relative } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { findInbox } from "../../dist/filing/inbox.js";
import { openJournal } from "../../dist/filing/journal.js";
import { folderOf } from "../../dist/filing/names.js";
import { refile, sortAgain } from "../../dist/filing/refile.js";
import { freePlace } from "../../dist/filing/shelve.js";
import { sortInbox } from "../../dist/filing/sort.js";
import { scratch } from "../support/command.js";
import { all, byPrefix, contents, office, statuses, write } from "./office.js";

const THREE = { "a.pdf": "invoice:1", "b.pdf": "?:2", "sub/c.pdf": "half" };

describe("sorting", () => {
  test.each([false, true])("files, doubts and failures (move: %s)", async (move) => {
    const { inbox, out, sort } = office({ ...THREE, ".DS_Store": "x", "office.pagesort": "x" });
    fs.utimesSync(join(inbox, "a.pdf"), 1e9, 1e9);
    fs.chmodSync(join(inbox, "a.pdf"), 0o400);
    expect(statuses(await sort({ move }))).toEqual(["filed", "review", "failed"]);
    expect(contents(out)).toEqual({
      "invoice/a.pdf": "invoice:1",
      "_review/b.pdf": "?:2",
      "_failed/c.pdf": "half",
      "_failed/c.pdf.error.txt": expect.stringMatching(/^TRUNCATED: .*c.pdf is cut short/),
    });
    const { mtimeMs, mode } = fs.statSync(join(out, "invoice/a.pdf"));
    expect([mtimeMs, mode & 0o777]).toEqual([1e12, 0o400]);
    expect(contents(inbox)).toEqual({
      ...(!move && THREE),
      ".DS_Store": "x",
      "office.pagesort": "x",
    });
  });

  test("a dry run tells what a real one does, and writes nothing", async () => {
    const { root, sort } = office({ ...THREE, "sub/a.pdf": "invoice:4", "z.pdf": "invoice:1" });
    const told = (outcomes) => outcomes.map(({ file, status, output }) => [file, status, output]);
    const dry = await sort({ dryRun: true, move: true });
    expect(fs.readdirSync(root)).toEqual(["in"]);
    expect(told(dry)).toEqual(told(await sort({ move: true })));
  });

  test("a name that is taken, or was, is never used again", async () => {
    const { inbox, out, sort } = office();
    write(out, { "invoice/scan.pdf": "theirs" });
    for (const n of [1, 2, 3]) {
      write(inbox, { "scan.pdf": `invoice:${n}` });
      await sort();
      fs.rmSync(join(out, "invoice/scan (2).pdf"), { force: true });
    }
    expect(contents(out)).toEqual({
      "invoice/scan.pdf": "theirs",
      "invoice/scan (3).pdf": "invoice:2",
      "invoice/scan (4).pdf": "invoice:3",
    });
  });

  test("the longest names still find a place", async () => {
    const name = `${"ü".repeat(125)}.pdf`;
    const files = { [name]: "a:1", [`x/${name}`]: "a:2", [`y/${name}`]: "half" };
    const { inbox, sort, undo } = office(files);
    expect(statuses(await sort({ move: true }))).toEqual(["filed", "failed", "filed"]);
    await undo();
    expect(contents(inbox)).toEqual(files);
  });

  test("a rerun skips what is done, wherever a person has put it", async () => {
    const { out, sort } = office(THREE);
    await sort();
    fs.rmSync(join(out, "invoice"), { recursive: true });
    const before = contents(out);
    expect(statuses(await sort())).toEqual(["done", "done", "done"]);
    expect(contents(out)).toEqual(before);
  });

  test("a move after a copy removes only what is still filed", async () => {
    const { inbox, out, sort, undo } = office({ "a.pdf": "x:1", "b.pdf": "x:2" });
    await sort();
    fs.writeFileSync(join(out, "x/a.pdf"), "edited");
    expect(await sort({ move: true })).toMatchObject([
      { note: expect.stringMatching(/no longer/), document: { moved: null } },
      { note: undefined, document: { moved: expect.any(String) } },
    ]);
    expect(contents(inbox)).toEqual({ "a.pdf": "x:1" });
    await undo();
    expect(contents(inbox)).toEqual({ "a.pdf": "x:1", "b.pdf": "x:2" });
    expect(contents(out)).toEqual({ "x/a.pdf": "edited", "x/b.pdf": "x:2" });
  });

  test("a second copy is reported and stays, even under the first one's name", async () => {
    const { inbox, out, sort } = office({ "a.pdf": "x:1", "b.pdf": "x:1" });
    expect(statuses(await sort({ move: true }))).toEqual(["filed", "duplicate"]);
    write(inbox, { "a.pdf": "x:1" });
    const again = await sort({ move: true });
    expect(again).toMatchObject(Array(2).fill({ status: "duplicate", output: `${out}/x/a.pdf` }));
    expect(Object.keys(contents(inbox))).toEqual(["a.pdf", "b.pdf"]);
    expect(contents(out)).toEqual({ "x/a.pdf": "x:1" });
  });

  test("what failed is filed once it can be read", async () => {
    const { out, sort } = office({ "a.pdf": "x:1" });
    const { PagesortError } = await import("../../dist/errors.js");
    const refusing = (why) => byPrefix(() => Promise.reject(new PagesortError("ENCRYPTED", why)));
    await sort({}, refusing("locked"));
    expect(statuses(await sort({}, refusing("locked")))).toEqual(["done"]);
    expect(await sort({}, refusing("wrong password"))).toMatchObject([
      { status: "failed", error: { message: expect.stringContaining("wrong password") } },
    ]);
    expect(statuses(await sort())).toEqual(["filed"]);
    expect(contents(out)).toEqual({ "x/a.pdf": "x:1" });
  });

  test("an output folder inside the inbox is not sorted again, even through links", async () => {
    const root = scratch();
    const { inbox, out, sort } = office(THREE, { root, out: join(root, "in/out") });
    await sort({ move: true });
    fs.symlinkSync(join(out, "invoice"), join(inbox, "shortcut"));
    fs.symlinkSync(inbox, join(inbox, "loop"));
    expect(await sort({ move: true })).toEqual([]);
    fs.symlinkSync(out, join(root, "alias"));
    for (const folder of [out, join(out, "_review")]) {
      for (const name of [out, join(root, "alias")])
        await expect(findInbox(folder, name)).rejects.toMatchObject({ code: "BAD_OPTION" });
    }
  });

  test.runIf(process.platform === "linux")(
    "a name that is not UTF-8 is said to be so",
    async () => {
      const { inbox, sort } = office({ "a.pdf": "x:1" });
      const latin = (name) =>
        Buffer.concat([Buffer.from(inbox), Buffer.from(`/${name}`, "latin1")]);
      fs.mkdirSync(latin("März"));
      for (const name of ["März/b.pdf", "reçu.pdf"]) fs.writeFileSync(latin(name), "x:2");
      const misnamed = {
        error: { message: expect.stringContaining("is not UTF-8; rename the file") },
      };
      expect(await sort({ move: true })).toMatchObject([misnamed, { status: "filed" }, misnamed]);
      expect(fs.readdirSync(inbox)).toHaveLength(2);
    },
  );

  test("the next number for a name is found in few steps, however many are taken", async () => {
    for (const taken of [0, 1, 2, 5, 64, 100_000]) {
      const uses = vi.fn((path) => Number(/\d+/.exec(path) ?? 1) <= taken);
      const { path } = await freePlace({ out: scratch(), uses }, { path: "x/a.pdf" });
      expect(path).toBe(taken ? `x/a (${taken + 1}).pdf` : "x/a.pdf");
      expect(uses.mock.calls.length).toBeLessThan(40);
    }
  });

  test("a file behind a link is copied, never moved; a link to nothing is reported", async () => {
    const { root, inbox, out, sort } = office();
    write(join(root, "elsewhere"), { "a.pdf": "x:1" });
    fs.symlinkSync(join(root, "elsewhere"), join(inbox, "link"));
    fs.symlinkSync(join(root, "nothing"), join(inbox, "z"));
    expect(statuses(await sort({ move: true }))).toEqual(["filed", "error"]);
    expect(contents(join(root, "elsewhere"))).toEqual({ "a.pdf": "x:1" });
    expect(contents(out)).toEqual({ "x/a.pdf": "x:1" });
  });

  test("two sorters file each document once", async () => {
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`${n}.pdf`, `x:${n}`]));
    const { inbox, out, sort } = office(files);
    const both = await Promise.all([sort({ move: true }), sort({ move: true })]);
    expect(statuses(both.flat())).toEqual(Array(20).fill("filed"));
    expect([contents(join(out, "x")), contents(inbox)]).toEqual([files, {}]);
  });
});

describe("labels", () => {
  const piece = fc.constantFrom(..."./\\%2Ee :\0é", "..", "_review", "con", "x".repeat(130));
  const label = fc.string({ unit: piece, maxLength: 4 });

  test("each has one plain, visible folder of its own", () => {
    const property = fc.property(fc.uniqueArray(label, { minLength: 30 }), (labels) => {
      const folders = labels.map(folderOf);
      expect(new Set(folders).size).toBe(labels.length);
      for (const folder of folders) {
        expect(relative("/out", join("/out", folder))).toBe(folder);
        expect(folder).not.toMatch(/^$|[/\\:\0]|^\.|[. ]$|^(_review|con)$/);
        expect(Buffer.byteLength(folder)).toBeLessThan(256);
      }
    });
    fc.assert(property, { seed: 1 });
    expect(folderOf("Überweisung 100% (alt)")).toBe("Überweisung 100% (alt)");
  });

  test("none leads out of the output folder, by its name or by a link", async () => {
    const { root, inbox, out, sort } = office({ "a.pdf": "../up:1", "b.pdf": "linked:2" });
    for (const folder of [out, join(root, "outside")]) fs.mkdirSync(folder);
    fs.symlinkSync(join(root, "outside"), join(out, "linked"));
    expect(statuses(await sort({ move: true }))).toEqual(["filed", "error"]);
    expect(contents(out)).toEqual({ "%2E.%2Fup/a.pdf": "../up:1" });
    expect(contents(inbox)).toEqual({ "b.pdf": "linked:2" });
  });
});

describe("a scanner at work", () => {
  function watch({ inbox, out }, options, engine = byPrefix()) {
    const stop = new AbortController();
    const settings = { watch: true, move: true, wait: 0.05, signal: stop.signal, ...options };
    const outcomes = openJournal(out).then((journal) =>
      all(sortInbox(journal, inbox, engine, settings)),
    );
    return () => {
      stop.abort();
      return outcomes;
    };
  }
  const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

  test("a reused name is a new document", async () => {
    const place = office();
    const stop = watch(place);
    for (const n of [1, 2]) {
      write(place.inbox, { "scan.pdf": `x:${n}` });
      await until(() => expect(fs.readdirSync(place.inbox)).toEqual([]));
    }
    expect(statuses(await stop())).toEqual(["filed", "filed"]);
    expect(contents(place.out)).toEqual({ "x/scan.pdf": "x:1", "x/scan (2).pdf": "x:2" });
  });

  test("a file that is not whole is waited for", async () => {
    const place = office({ "scan.pdf": "invo" });
    const finish = (path) => setTimeout(() => fs.appendFileSync(path, "ice:1"), 200);
    const stop = watch(place, { wait: 0.5 }, byPrefix(vi.fn().mockImplementationOnce(finish)));
    await until(() => expect(fs.readdirSync(place.inbox)).toEqual([]));
    await stop();
    expect(contents(place.out)).toEqual({ "invoice/scan.pdf": "invoice:1" });
  });

  test("a file that stays unreadable fails in the end", async () => {
    const place = office({ "scan.pdf": "half" });
    const stop = watch(place, { wait: 0 });
    await until(() => expect(fs.readdirSync(place.inbox)).toEqual([]));
    expect(statuses(await stop())).toEqual(["failed"]);
  });

  test("a file that is replaced while it is read gets its own label", async () => {
    const { inbox, out, sort } = office({ "scan.pdf": "invoice:1" });
    const replace = vi.fn().mockImplementationOnce((path) => fs.writeFileSync(path, "letter:2"));
    expect(statuses(await sort({ move: true }, byPrefix(replace)))).toEqual(["filed"]);
    expect([contents(out), contents(inbox)]).toEqual([{ "letter/scan.pdf": "letter:2" }, {}]);
  });

  test.skipIf(process.platform !== "linux")("a file open for writing is left alone", async () => {
    const { inbox, sort } = office({ "scan.pdf": "x:1" });
    const writer = fs.openSync(join(inbox, "scan.pdf"), "a");
    expect(statuses(await sort({ move: true }))).toEqual(["waiting"]);
    fs.closeSync(writer);
    expect(statuses(await sort({ move: true }))).toEqual(["filed"]);
  });

  test("a single run does not take a fresh, unfinished file from its writer", async () => {
    const { inbox, sort } = office({ "scan.pdf": "half" });
    const [outcome] = await sort({ move: true, wait: 0.5 });
    expect(outcome).toMatchObject({ status: "failed", note: "it may still be being written" });
    expect(contents(inbox)).toEqual({ "scan.pdf": "half" });
  });
});

describe("undoing", () => {
  test.each([false, true])("goes back run by run (move: %s)", async (move) => {
    const { inbox, out, sort, undo } = office(THREE);
    await sort({ move });
    const first = contents(out);
    write(inbox, { "d.pdf": "x:4" });
    await sort({ move });
    expect(statuses(await undo({ dryRun: true }))).toEqual(["restored"]);
    expect(contents(out)).not.toEqual(first);
    await undo();
    expect(contents(out)).toEqual(first);
    await undo();
    expect([contents(inbox), contents(out)]).toEqual([{ ...THREE, "d.pdf": "x:4" }, {}]);
    await expect(undo()).rejects.toMatchObject({ code: "NOT_FOUND" });
    expect(await sort({ move })).toHaveLength(4);
  });

  test.each([false, true])("keeps both when the name is in use (move: %s)", async (move) => {
    const { inbox, sort, undo } = office({ "scan.pdf": "x:1" });
    await sort({ move });
    write(inbox, { "scan.pdf": "x:2" });
    await undo();
    expect(contents(inbox)).toEqual({ "scan.pdf": "x:2", "scan (2).pdf": "x:1" });
  });

  test("leaves what a person changed, and then goes on to the run before", async () => {
    const { inbox, out, sort, undo } = office({ "a.pdf": "x:1" });
    await sort({ move: true });
    write(inbox, { "b.pdf": "x:2" });
    await sort({ move: true });
    fs.appendFileSync(join(out, "x/b.pdf"), " signed");
    expect(await undo()).toMatchObject([{ status: "error", error: { code: "CONFLICT" } }]);
    await undo();
    expect([contents(inbox), contents(out)]).toEqual([
      { "a.pdf": "x:1" },
      { "x/b.pdf": "x:2 signed" },
    ]);
  });
});

describe("refiling", () => {
  test("a person's label moves a document, and can be taken back", async () => {
    const { out, sort } = office(THREE);
    const outcomes = await sort({ move: true });
    const before = contents(out);
    const journal = await openJournal(out);
    for (const { document } of outcomes) await refile(journal, document.id, "memo");
    expect(Object.keys(contents(out))).toEqual(["memo/a.pdf", "memo/b.pdf", "memo/c.pdf"]);
    expect([...journal.documents.values()].every(({ confirmed }) => confirmed)).toBe(true);
    for (const { document } of outcomes)
      await refile(journal, document.id, document.label, document);
    expect(contents(out)).toEqual(before);
    fs.writeFileSync(join(out, "invoice/a.pdf"), "edited");
    const refiling = refile(journal, outcomes[0].document.id, "memo");
    await expect(refiling).rejects.toMatchObject({ code: "CONFLICT" });
  });

  test("sorting again files doubts, but not one that a person labels meanwhile", async () => {
    const { out, sort } = office({ "a.pdf": "?:1", "b.pdf": "?:2" });
    const [, { document }] = await sort();
    const journal = await openJournal(out);
    const engine = byPrefix(
      (path) => path.endsWith("b.pdf") && refile(journal, document.id, "mine"),
    );
    const { run } = engine.executor;
    engine.executor.run = async (...job) => ({ ...(await run(...job)), label: "sure" });
    await all(sortAgain(journal, engine));
    expect(contents(out)).toEqual({ "sure/a.pdf": "?:1", "mine/b.pdf": "?:2" });
  });
});

describe("the journal", () => {
  test("outlives a last line that is cut off anywhere", async () => {
    const { journal, out, sort } = office({ "a.pdf": "x:1" });
    await sort();
    const whole = fs.readFileSync(journal);
    for (const cut of [1, 2, 30]) {
      fs.writeFileSync(journal, whole.subarray(0, -cut));
      expect(statuses(await sort())).toEqual(["done"]);
      expect(contents(out)).toEqual({ "x/a.pdf": "x:1" });
    }
  });

  test.each([
    ["a lost line", (text) => text.replace(/.*\n/, ""), /damaged after entry 0/],
    ["a path that leads out", (text) => text.replaceAll("x/a.pdf", "../a.pdf"), /damaged/],
    ["a later format", (text) => text.replace('"v":1', '"v":2'), /later release/],
  ])("with %s is refused", async (_, edit, message) => {
    const { journal, sort } = office({ "a.pdf": "x:1" });
    await sort();
    fs.writeFileSync(journal, edit(fs.readFileSync(journal, "utf8")));
    await expect(sort()).rejects.toThrow(message);
  });
});
