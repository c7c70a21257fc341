#!/usr/bin/env node
import { CommanderError } from "commander";
import { asError } from "../errors.js";
import { commandLine } from "./program.js";
import { tell } from "./terminal.js";

try {
  await commandLine().parseAsync();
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
