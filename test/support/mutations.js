// Damages files, manifests and models at seeded places, and sees what pagesort makes of each.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { load, PagesortError, train } from "../../dist/index.js";
import { seeded } from "../../dist/stats/random.js";
import { FILES, png } from "./formats.js";
import { MAIN } from "./main.js";
import { page, textPdf, tiff, writeExamples } from "./pages.js";

/** Codes that blame pagesort, not its input. */
const FAULTS = ["INTERNAL", "CRASHED", "TIMEOUT"];
/** Manifests and models go through the library, and this many of each through the command too. */
const BY_COMMAND = 2;

/** Overwrites, removes or repeats a few bytes, most often near an end, where the structure is. */
function mutate(original, random) {
  const below = (limit) => Math.floor(random() * limit);
  let bytes = Buffer.from(original);
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const near = below(Math.min(200, bytes.length));
    const start = [near, bytes.length - 1 - near, below(bytes.length)][below(3)];
    const end = Math.min(bytes.length, start + 2 ** below(5));
    const edit = below(8);
    if (edit < 6) bytes.fill([0, 255, below(256)][edit % 3], start, end);
    else if (edit === 6) bytes = Buffer.concat([bytes.subarray(0, start), bytes.subarray(end)]);
    else bytes = Buffer.concat([bytes.subarray(0, end), bytes.subarray(start)]);
  }
  return bytes;
}

/** Gives the outcomes by kind and code, and `faults`: all that was neither a result nor a clear error. */
export async function tryMutations(folder, count, seed = 1) {
  const random = seeded(seed);
  const [outcomes, faults] = [{ files: {}, manifests: {}, models: {} }, []];
  const note = (kind, path, error) => {
    const code = error ? error.code : "result";
    outcomes[kind][code] = (outcomes[kind][code] ?? 0) + 1;
    const clear = !error || (!FAULTS.includes(code) && /^[^\n]+; [^\n]+$/.test(error.message));
    if (!clear) faults.push(`${path}: ${code} ${error.message}`);
  };
  const attempt = (kind, path, work) =>
    work.then(
      () => note(kind, path),
      (error) =>
        note(
          kind,
          path,
          error instanceof PagesortError ? error : { code: "INTERNAL", message: error.stack },
        ),
    );
  const command = (...args) => {
    const options = { encoding: "utf8", maxBuffer: 2 ** 28 };
    const run = spawnSync(process.execPath, [MAIN, ...args, "--json", "-j", "1"], options);
    if (![0, 1, 2].includes(run.status) || /^\s+at /m.test(run.stderr)) {
      faults.push(`${args.join(" ")}: ${run.signal ?? run.status} ${run.stderr}`);
    }
    return run.stdout.split("\n").filter(Boolean).map(JSON.parse);
  };
  const write = (share, prefix, originals) =>
    Array.from({ length: Math.round(share * count) }, (_, i) => {
      const [ending, bytes] = originals[i % originals.length];
      const path = join(folder, `${prefix}${i}${ending}`);
      writeFileSync(path, mutate(bytes, random));
      return path;
    });

  const examples = join(folder, "examples");
  await writeExamples(examples, { kinds: ["letter", "receipt"], count: 2, dpi: 50 });
  const sorter = await train(examples, { streams: ["layout"], jobs: 1 });
  const model = join(folder, "sound.pagesort");
  await sorter.save(model);

  mkdirSync(join(folder, "files"));
  const files = write(0.7, "files/", [
    ...FILES.map(({ bytes }) => ["", bytes]),
    ["", await tiff([png, png])],
    ["", textPdf([page("receipt"), page("blank")])],
    [".txt", page("letter", 1, { language: "deu" }).text],
  ]);
  const results = command("classify", join(folder, "files"), "-m", model, "--per-page");
  for (const { file, error } of results) note("files", file, error);
  if (results.length !== files.length)
    faults.push(`${results.length} of ${files.length} files were done`);

  const manifests = write(0.15, "manifest", [
    [".csv", 'path,label\nexamples/letter/0.png,letter\n"examples/receipt/0.png",receipt\n'],
    [
      ".csv",
      "\ufeffLabel;Path\r\nletter;examples\\letter\\1.png\r\nreceipt;examples\\receipt\\1.png\r\n",
    ],
    [".txt", "examples/letter/0.png 0\nexamples/receipt/0.png 11\n"],
  ]);
  for (const path of manifests) await attempt("manifests", path, sorter.evaluate(path));
  for (const path of manifests.slice(0, BY_COMMAND)) command("eval", path, "-m", model);
  await sorter.close();

  const scan = join(examples, "letter", "0.png");
  const use = async (path) => {
    const loaded = await load(path, { jobs: 1 });
    await loaded.classify(scan).finally(loaded.close);
  };
  const models = write(0.15, "model", [[".pagesort", readFileSync(model)]]);
  for (const path of models) await attempt("models", path, use(path));
  for (const path of models.slice(0, BY_COMMAND)) command("classify", scan, "-m", path);
  return { outcomes, faults };
}
