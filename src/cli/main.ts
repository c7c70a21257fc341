#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, CommanderError } from "commander";
import { asError } from "../errors.js";
import { chainsCommand } from "./chains.js";
import { classifyCommand } from "./classify.js";
import { compareCommand } from "./compare.js";
import { evalCommand } from "./eval.js";
import { explainCommand } from "./explain.js";
import { serveCommand } from "./serve.js";
import { sortCommand } from "./sort.js";
import { splitCommand } from "./split.js";
import { studyCommand } from "./study.js";
import { tell } from "./terminal.js";
import { trainCommand } from "./train.js";
import { transcodeCommand } from "./transcode.js";
import { workerCommand } from "./worker.js";

const { version, description } = createRequire(import.meta.url)("../../package.json");
const program = new Command("pagesort").description(description).version(version).exitOverride();

// Each command imports the library only when it runs, so that no other command pays for it.
for (const add of [
  classifyCommand,
  trainCommand,
  evalCommand,
  explainCommand,
  sortCommand,
  splitCommand,
  studyCommand,
  compareCommand,
  chainsCommand,
  transcodeCommand,
  serveCommand,
  workerCommand,
])
  add(program);

try {
  await program.parseAsync();
} catch (thrown) {
  if (thrown instanceof CommanderError) process.exitCode = thrown.exitCode === 0 ? 0 : 2;
  else {
    const error = asError(thrown, "INTERNAL", "something went wrong");
    const stopped = error.code === "ABORTED";
    tell(stopped ? "Stopped." : `pagesort: ${error.message} [${error.code}]`);
    if (process.env.PAGESORT_DEBUG) console.error(thrown);
    process.exitCode = stopped ? 130 : 2;
  }
}
