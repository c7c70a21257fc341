// Whether `sort --move` loses, damages or doubles a document: under kills at random moments, on a disk
// that fills, and on one that is read-only. Linux only. The disks are mounted for this process alone:
//
//   unshare --map-root-user --mount node bench/kills.js [--kills 200] [--seed 1]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { hashBytes } from "../dist/model/hash.js";
import { seeded } from "../dist/stats/random.js";
import { pngPage } from "../test/support/pages.js";
import { trainSmallModel } from "../test/support/small-model.js";
import { MAIN } from "./measure.js";

const options = {
  kills: { type: "string", default: "200" },
  seed: { type: "string", default: "1" },
};
const { values } = parseArgs({ options });
const random = seeded(Number(values.seed));
const root = fs.mkdtempSync(join(tmpdir(), "pagesort-kills-"));
const [model, disk] = [join(root, "m.pagesort"), join(root, "disk")];
const mount = (...args) => execFileSync("mount", [...args, disk]);

const small = { kinds: ["invoice", "letter"], count: 4, dpi: 40 };
await trainSmallModel(root, {}, { ...small, flags: ["--threshold", "0.6"] });
const pictures = await Promise.all(small.kinds.map((kind) => pngPage(kind, 50, small)));

/** The hashes of the documents that a person would see in a folder. */
const hashesIn = (folder) =>
  (fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }) : [])
    .filter((name) => name.endsWith(".png") && !basename(name).startsWith("."))
    .map((name) => hashBytes(fs.readFileSync(join(folder, name))));

function office(name, parent) {
  const [inbox, out] = [join(root, `${name}-in`), join(parent, `${name}-out`)];
  const journal = join(out, ".pagesort/journal.jsonl");
  const sent = new Set();
  fs.mkdirSync(inbox);
  const args = [MAIN, "sort", inbox, out, "--move", "--wait", "0", "-j", "1", "-m", model];
  const start = () => spawn(process.execPath, args, { stdio: "ignore" });
  return {
    journal,
    start,
    sort: async () => (await once(start(), "exit"))[0],
    /** Tops the inbox up, reusing names as a scanner does. Every seventh file is unreadable. */
    fill(count) {
      for (let n = 0; n < count; n++) {
        const path = join(inbox, `scan${n}.png`);
        if (fs.existsSync(path)) continue;
        const start = sent.size % 7 ? pictures[sent.size % 2] : Buffer.from("junk");
        const bytes = Buffer.concat([start, Buffer.alloc(30_000, `${sent.size} `)]);
        fs.writeFileSync(path, bytes);
        sent.add(hashBytes(bytes));
      }
    },
    check() {
      const [filed, waiting] = [hashesIn(out), hashesIn(inbox)];
      const seen = new Set([...filed, ...waiting]);
      const faults = {
        lost: [...sent].filter((hash) => !seen.has(hash)).length,
        damaged: [...seen].filter((hash) => !sent.has(hash)).length,
        twice: filed.length - new Set(filed).size,
      };
      if (Object.values(faults).some(Boolean)) process.exitCode = 1;
      return { documents: sent.size, filed: filed.length, inInbox: waiting.length, ...faults };
    },
  };
}

async function kills(name, parent, count) {
  const { journal, start, sort, fill, check } = office(name, parent);
  const size = () => fs.statSync(journal, { throwIfNoEntry: false })?.size ?? 0;
  const lastSteps = {};
  for (let kill = 0; kill < count; ) {
    fill(12);
    const [before, child] = [size(), start()];
    const exit = once(child, "exit");
    // Start-up changes nothing, so the moment is drawn from the journal's growth: up to five documents.
    const mark = before + random() * 8000;
    while (size() <= mark && child.exitCode === null) await sleep(1);
    await sleep(random() * 10);
    child.kill("SIGKILL");
    if ((await exit)[1] !== "SIGKILL") continue;
    kill++;
    const step = [...fs.readFileSync(journal, "utf8").matchAll(/"step":"(\w+)"/g)].at(-1)[1];
    lastSteps[step] = (lastSteps[step] ?? 0) + 1;
    // Most runs are spared the seconds until a dead sorter's lock counts as stale.
    if (kill % 25 && fs.existsSync(`${journal}.lock`)) fs.utimesSync(`${journal}.lock`, 0, 0);
    const state = check();
    if (process.exitCode) return report(`${name}, kill ${kill}`, state);
  }
  await sort();
  report(`${name}, ${count} kills`, { ...check(), lastSteps });
}

const report = (what, figures) => console.log(`${what}: ${JSON.stringify(figures)}`);

fs.mkdirSync(disk);
mount("-t", "tmpfs", "-o", "size=200k", "tmpfs");
try {
  const { sort, fill, check } = office("small", disk);
  fill(12);
  report("full disk", { status: await sort(), ...check() });
  mount("-o", "remount,ro,size=500m");
  report("read-only disk", { status: await sort(), ...check() });
  mount("-o", "remount,rw");
  report("the same disk, with room", { status: await sort(), ...check() });
  await kills("one disk", root, Math.ceil(values.kills / 2));
  await kills("two disks", disk, Math.floor(values.kills / 2));
} finally {
  execFileSync("umount", [disk]);
  fs.rmSync(root, { recursive: true });
}
