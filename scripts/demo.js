// `npm start`: draws sample pages, and classifies them with the built-in model and with a new one.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { blankPng, pngPage, scanPdf, writeExamples } from "../test/support/pages.js";

const main = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const cwd = fileURLToPath(new URL("../samples", import.meta.url));

await writeExamples(`${cwd}/examples`, { kinds: ["form", "invoice", "letter"], firstSeed: 10 });
const inbox = {
  "scan1.png": await pngPage("letter", 1),
  "scan2.pdf": await scanPdf([await blankPng(), await pngPage("invoice", 1)]),
  "scan3.png": await pngPage("form", 1),
  "scan4.png": await pngPage("receipt", 1),
  "scan5.png": await blankPng(),
};
mkdirSync(`${cwd}/inbox`, { recursive: true });
for (const [name, bytes] of Object.entries(inbox)) writeFileSync(`${cwd}/inbox/${name}`, bytes);

for (const line of [
  "classify inbox",
  "train examples -o office.pagesort",
  "classify inbox -m office.pagesort",
]) {
  console.log(`\n$ pagesort ${line}`);
  const { status } = spawnSync(process.execPath, [main, ...line.split(" ")], {
    cwd,
    stdio: "inherit",
  });
  if (status !== 0) process.exit(status ?? 1);
}
