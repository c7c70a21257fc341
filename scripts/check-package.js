// Installs the package as users do, from its tarball and from a git URL, and tries each copy.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { pngPage, scanPdf } from "../test/support/pages.js";

const root = fileURLToPath(new URL("..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "pagesort-"));
const run = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

const PROGRAM = `import { load, type Classified } from "pagesort";
import * as stats from "pagesort/stats";
const sorter = await load();
const result: Classified = await sorter.classify("pages/letter.png");
if (result.reason === "blank" || Object.keys(stats).length === 0) throw new Error("no answer");
await sorter.close();
`;

/** One page for each decoder, since one that is missing from the package would give no answer. */
async function writePages(folder) {
  mkdirSync(folder);
  const letter = await pngPage("letter", 1);
  writeFileSync(join(folder, "letter.png"), letter);
  writeFileSync(join(folder, "letter.pdf"), await scanPdf([letter]));
  for (const name of ["archival.jp2", "page.heic"]) {
    copyFileSync(join(root, "test/fixtures/formats", name), join(folder, name));
  }
}

async function tryInstall(name, source) {
  const folder = join(scratch, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "type": "module", "private": true }');
  run(folder, "npm", "install", "--no-audit", "--no-fund", source);
  await writePages(join(folder, "pages"));
  const pagesort = (...args) => run(folder, "node_modules/.bin/pagesort", ...args);
  pagesort("transcode", "pages/letter.png", "-o", "pages/htj2k");
  const lines = pagesort("classify", "pages", "--json", "--effort", "full").trim().split("\n");
  assert.equal(lines.length, 5);
  for (const { file, reason, streams } of lines.map((line) => JSON.parse(line))) {
    assert(reason !== "blank" && streams.includes("text"), `${file} was not read`);
  }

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
