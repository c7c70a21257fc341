import { createRequire } from "node:module";
import { Command } from "commander";
import { chainsCommand } from "./chains.js";
import { classifyCommand } from "./classify.js";
import { compareCommand } from "./compare.js";
import { evalCommand } from "./eval.js";
import { explainCommand } from "./explain.js";
import { serveCommand } from "./serve.js";
import { sortCommand } from "./sort.js";
import { splitCommand } from "./split.js";
import { studyCommand } from "./study.js";
import { trainCommand } from "./train.js";
import { transcodeCommand } from "./transcode.js";
import { workerCommand } from "./worker.js";

/** The whole command line, not yet parsed. */
export function commandLine(): Command {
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
  return program;
}
