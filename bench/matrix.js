// Times each command through the command line, the library and HTTP, one factor at a time, and prints
// a Markdown row for each cell. FILTER is a regular expression that a row's first cells must match.
// Inputs are made in FOLDER and used again. The whole takes about 20 minutes on two cores.
// usage: node bench/matrix.js FOLDER [FILTER] [--list] [--prepare]
import { mkdir, mkdtemp, rm, stat, symlink } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { cacheFolder } from "../dist/nn/cache.js";
import { CELLS, FOUR_STREAMS } from "./matrix-cells.js";
import { FIRST_EXAMPLE, pageSet } from "./matrix-inputs.js";
import { measure, measureCommand } from "./measure.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { list: { type: "boolean" }, prepare: { type: "boolean" } },
});
const [root, filter] = [resolve(positionals[0]), new RegExp(positionals[1] ?? "")];
const CLIENT = fileURLToPath(new URL("matrix-client.js", import.meta.url));

/** A model of four streams, from 2 examples of each template, which are read once for both models. */
async function modelOf(classes) {
  const path = join(root, `${classes}-classes.pagesort`);
  if (await stat(path).catch(() => null)) return path;
  const { manifest } = await pageSet(root, { pages: 400, dpi: 100, first: FIRST_EXAMPLE });
  await measureCommand(["train", manifest(classes), "-o", path, "--streams", FOUR_STREAMS], {
    PAGESORT_CACHE: join(root, "cache"),
  });
  return path;
}

function argumentsOf({ command, options }, { data, folder, batch, model, out }) {
  const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const own = {
    train: [data, "-o", out],
    classify: [folder, "-m", model],
    eval: [data, "-m", model],
    sort: [folder, out, "-m", model],
    split: [batch, "-m", model],
    transcode: [folder, "-o", out],
    explain: [batch, "-m", model],
    compare: [data],
  };
  return [command, ...own[command], ...flags, "--json"];
}

/** Runs a cell with a cache of its own, which has the backbones and no features. */
async function time(cell, inputs) {
  const scratch = await mkdtemp(join(root, "run-"));
  try {
    await mkdir(join(scratch, "cache"));
    await symlink(cacheFolder("backbones"), join(scratch, "cache", "backbones"));
    const env = { PAGESORT_CACHE: join(scratch, "cache") };
    const paths = { ...inputs, out: join(scratch, "out") };
    if (cell.through === "command") return await measureCommand(argumentsOf(cell, paths), env);
    return await measure(process.execPath, [CLIENT, JSON.stringify({ ...cell, ...paths })], env);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function cellsOf({ command, through, pages, dpi, classes, options }) {
  const said = Object.entries(options).map(([name, value]) => `\`--${name} ${value}\``);
  return [command, through, pages, dpi, classes ?? "", said.join(" ")].join(" | ");
}

console.log(
  "| what | through | pages | dpi | classes | options | CPU s | CPU ms a page | wall s | peak MB |",
);
console.log(`|${" --- |".repeat(10)}`);
for (const cell of CELLS.filter((each) => filter.test(cellsOf(each)))) {
  if (values.list) {
    console.log(`| ${cellsOf(cell)} |`);
    continue;
  }
  const { manifest, folder, batch } = await pageSet(root, cell);
  const needsModel = !["train", "transcode", "compare"].includes(cell.command);
  const model = needsModel ? await modelOf(cell.classes) : undefined;
  if (values.prepare) continue;
  const figures = await time(cell, { data: manifest(cell.classes), folder, batch, model }).then(
    ({ cpu, wall, megabytes }) => [
      cpu.toFixed(1),
      ((1000 * cpu) / cell.pages).toFixed(0),
      wall.toFixed(1),
      megabytes.toFixed(0),
    ],
    (error) => {
      console.error(error.message);
      process.exitCode = 1;
      return ["failed", "", "", ""];
    },
  );
  console.log(`| ${cellsOf(cell)} | ${figures.join(" | ")} |`);
}
