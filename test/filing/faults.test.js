// Every call that changes the disk passes a hook, so a kill or a fault can be put before each in turn.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { openJournal } from "../../dist/filing/journal.js";
import { refile } from "../../dist/filing/refile.js";
import { scratch } from "../support/command.js";
import { contents, office, write } from "./office.js";

const hook = vi.hoisted(() => ({ before: null }));
vi.mock("node:fs/promises", async (original) => {
  const real = { ...(await original()) };
  for (const name of ["open", "writeFile", "link", "rename", "unlink", "rm"]) {
    const call = real[name];
    real[name] = async (...args) => {
      const pause = hook.before?.(name, ...args);
      if (pause instanceof Promise) await pause;
      return call(...args);
    };
  }
  return real;
});
afterEach(() => {
  hook.before = null;
});

const fail = (code) => {
  throw Object.assign(new Error(code), { code });
};
const DISKS = {
  "one disk": () => {},
  "two disks, without hard links": (name, from, to) => {
    if (name === "link") fail("EPERM");
    if (name === "rename" && from.includes("/in/") !== to.includes("/in/")) fail("EXDEV");
  },
};
const FILES = { "a.pdf": "invoice:1", "b.pdf": "half" };
const FILED = {
  "invoice/a.pdf": "invoice:1",
  "_failed/b.pdf": "half",
  "_failed/b.pdf.error.txt": expect.stringContaining("TRUNCATED"),
};

/** Runs `work`, and then puts the folder back as a kill before each of its steps would have left it. */
async function* killed({ root, journal }, disk, work) {
  const store = scratch();
  let count = 0;
  hook.before = (...call) => {
    execFileSync("cp", ["-a", root, join(store, String(count++))]);
    disk(...call);
  };
  await work();
  hook.before = disk;
  expect(count).toBeGreaterThan(8);
  for (let step = 0; step < count; step++) {
    fs.rmSync(root, { recursive: true });
    fs.renameSync(join(store, String(step)), root);
    if (fs.existsSync(`${journal}.lock`)) fs.utimesSync(`${journal}.lock`, 0, 0);
    yield step;
  }
}

/** What a person who looks finds: each document, whole, under some name that is not hidden. */
function expectVisible({ root }, documents = Object.values(FILES)) {
  const visible = Object.entries(contents(root)).filter(([name]) => !/\/\.|\.txt$/.test(name));
  expect(new Set(visible.map(([, text]) => text))).toEqual(new Set(documents));
}

describe.each(Object.entries(DISKS))("on %s", (_, disk) => {
  test("a move that is killed at any step is finished by the next", async () => {
    const place = office(FILES);
    const move = () => place.sort({ move: true });
    for await (const _ of killed(place, disk, move)) {
      expectVisible(place);
      await move();
      expect([contents(place.out), contents(place.inbox)]).toEqual([FILED, {}]);
    }
  });

  test("so it is if the scanner has reused the name meanwhile", async () => {
    const place = office({ "a.pdf": "x:old" });
    const move = () => place.sort({ move: true });
    for await (const _ of killed(place, disk, move)) {
      // The scanner itself destroys an original that has no copy yet.
      const safe = fs.existsSync(join(place.out, "x/a.pdf"));
      write(place.inbox, { "a.pdf": "y:new" });
      await move();
      const filed = contents(place.out);
      expect(filed).toMatchObject({ "y/a.pdf": "y:new", ...(safe && { "x/a.pdf": "x:old" }) });
      expect(contents(place.inbox)).toEqual({});
    }
  });

  test("nothing is filed again that a person took away after the kill", async () => {
    const place = office({ "a.pdf": "x:1" });
    for await (const _ of killed(place, disk, () => place.sort({ move: true }))) {
      if (!fs.existsSync(join(place.out, "x/a.pdf"))) continue;
      fs.renameSync(join(place.out, "x/a.pdf"), join(place.root, "mine.pdf"));
      await place.sort({ move: true });
      expect(contents(place.out)).toEqual({});
    }
  });

  test("an undo that is killed at any step is finished by the next", async () => {
    const place = office(FILES);
    const [{ document }] = await place.sort({ move: true });
    for await (const _ of killed(place, disk, place.undo)) {
      expectVisible(place);
      await place.undo({ run: document.run }).catch(({ code }) => expect(code).toBe("NOT_FOUND"));
      expect([contents(place.out), contents(place.inbox)]).toEqual([{}, FILES]);
    }
  });

  test("a refiling that is killed leaves the document where the journal says", async () => {
    const place = office({ "a.pdf": "x:1" });
    const [{ document }] = await place.sort({ move: true });
    const work = async () => refile(await openJournal(place.out), document.id, "y");
    for await (const _ of killed(place, disk, work)) {
      const { path } = (await openJournal(place.out)).documents.get(document.id);
      expect(contents(place.out)).toEqual({ [path]: "x:1" });
    }
  });

  test.each([
    ["ENOSPC", Infinity],
    ["EIO", 1],
  ])("%s from any step on, for %d steps, loses nothing", async (code, length) => {
    for (let from = 0, count = 0; from <= count; from++) {
      const place = office(FILES);
      count = 0;
      hook.before = (...call) => {
        if (count++ >= from && count <= from + length) fail(code);
        disk(...call);
      };
      await place.sort({ move: true }).catch((error) => expect(error.code).toBe("WRITE_FAILED"));
      expectVisible(place);
      hook.before = disk;
      await place.sort({ move: true });
      expect([contents(place.out), contents(place.inbox)]).toEqual([FILED, {}]);
    }
  });
});

/** Runs `action` once, just before the first call that `matches`. */
function once(matches, action) {
  hook.before = (...call) => {
    if (!matches(...call)) return;
    hook.before = null;
    return action(...call);
  };
}

test("a scan that replaces the original at the last instant is kept", async () => {
  const { inbox, out, sort } = office({ "a.pdf": "x:old" });
  once(
    (name) => name === "rename",
    () => write(inbox, { "a.pdf": "y:new" }),
  );
  await sort({ move: true });
  expect(contents(out)).toEqual({ "x/a.pdf": "x:old", "y/a.pdf": "y:new" });
});

test("a file that takes the chosen name at the last instant is not overwritten", async () => {
  const { out, sort } = office({ "a.pdf": "x:1" });
  once(
    (name) => name === "link",
    () => write(out, { "x/a.pdf": "theirs" }),
  );
  expect(await sort({ move: true })).toMatchObject([{ output: join(out, "x/a (2).pdf") }]);
  expect(contents(out)).toEqual({ "x/a.pdf": "theirs", "x/a (2).pdf": "x:1" });
});

test("a copy that reads back wrong is not filed, and the original stays", async () => {
  const { inbox, out, sort } = office({ "a.pdf": "x:1" });
  once(
    (name) => name === "writeFile",
    (_, file) => file.write("garbage"),
  );
  expect(await sort({ move: true })).toMatchObject([{ status: "error" }]);
  expect([contents(out), contents(inbox)]).toEqual([{}, { "a.pdf": "x:1" }]);
});

test("a sorter that stalls at any step until it loses the lock does no harm", async () => {
  for (let at = 0, count = 0; at <= count; at++) {
    const { inbox, out, journal, sort } = office({ "a.pdf": "x:1" });
    count = 0;
    once(
      () => count++ === at,
      async () => {
        fs.rmSync(`${journal}.lock`, { recursive: true, force: true });
        await sort({ move: true });
      },
    );
    await sort({ move: true });
    expect([at, contents(out), contents(inbox)]).toEqual([at, { "x/a.pdf": "x:1" }, {}]);
  }
});
