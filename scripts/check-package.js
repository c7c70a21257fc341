// Installs the package as users do, from its tarball and from a git URL, and tries each copy.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { FILES } from "../test/support/formats.js";
import { pngPage } from "../test/support/pages.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "pagesort-"));
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const PROGRAM = `import { load, type Classified } from "pagesort";
import * as stats from "pagesort/stats";
const sorter = await load();
const result: Classified = await sorter.classify("letter.png", { effort: "full" });
if (!result.streams.includes("text") || Object.keys(stats).length === 0) throw new Error("no answer");
await sorter.close();
`;

async function tryInstall(name, source) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "type": "module", "private": true }');
  run(folder, "npm", "install", "--no-audit", "--no-fund", source);
  // One page in every format, as a decoder that is missing from the package would read it blank.
  mkdirSync(join(folder, "pages"));
  for (const { name, bytes } of FILES) writeFileSync(join(folder, "pages", name), bytes);
  const lines = run(folder, "node_modules/.bin/pagesort", "classify", "pages", "--json");
  const read = lines
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  assert.equal(read.filter(({ streams }) => streams.length > 0).length, FILES.length);

  writeFileSync(join(folder, "letter.png"), await pngPage("letter", 1));
  writeFileSync(join(folder, "program.ts"), PROGRAM);
  const types = ["--typeRoots", join(root, "node_modules/@types"), "--types", "node"];
  const options = ["--strict", "--module", "nodenext", "--target", "es2023", ...types];
  run(folder, join(root, "node_modules/.bin/tsc"), ...options, "program.ts");
  run(folder, process.execPath, "program.js");
  console.log(`The package works when installed from ${name}.`);
}

try {
  const packed = run(root, "npm", "pack", "--silent", "--pack-destination", scratch);
  const tarball = join(scratch, packed.trim().split("\n").at(-1));
  console.log(run(root, "node_modules/.bin/publint", "--strict", tarball));
  await tryInstall("tarball", tarball);
  await tryInstall(
    "git",
    `git+${pathToFileURL(root)}#${run(root, "git", "rev-parse", "HEAD").trim()}`,
  );
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
