// `npm start`: draws a few sample pages, and classifies them with the built-in model.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { blankPng, pngPage, scanPdf } from "../test/support/pages.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
mkdirSync("samples", { recursive: true });
const samples = {
  "scan1.png": await pngPage("letter", 1),
  "scan2.pdf": await scanPdf([await blankPng(), await pngPage("invoice", 1)]),
  "scan3.png": await pngPage("form", 1),
  "scan4.png": await pngPage("receipt", 1),
  "scan5.png": await blankPng(),
};
for (const [name, bytes] of Object.entries(samples)) writeFileSync(`samples/${name}`, bytes);

console.log("$ pagesort classify samples");
const command = ["dist/cli/main.js", "classify", "samples"];
process.exitCode = spawnSync(process.execPath, command, { stdio: "inherit" }).status;
