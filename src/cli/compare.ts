import { type Command, Option } from "commander";
import type { Skipped } from "../model/dataset.js";
import { number, withWorkOptions } from "./options.js";
import { tell } from "./terminal.js";
import { setExitStatus } from "./work.js";

/** For the commands that read a data set as point patterns. */
export function withPatternOptions(command: Command, points: string): Command {
  const source = new Option("--points <kind>", `centres of words from OCR, or of ink (default: ${points})`);
  return withWorkOptions(
    command
      .argument("<data>", "a folder of class folders, a CSV manifest, or an RVL-CDIP label file")
      .addOption(source.choices(["words", "ink"]))
      .option("--lang <codes>", "languages of the pages, such as deu+eng (default: eng)")
      .option("--seed <n>", "the same seed gives the same figures (default: 0)", number)
      .option("--json", "print the figures as JSON"),
  );
}

export function reportSkipped(skipped: Skipped[]): void {
  for (const { reason, code } of skipped) tell(`Skipped: ${reason}${code ? ` [${code}]` : ""}`);
  setExitStatus(1, skipped.filter(({ code }) => code).length);
}

export function compareCommand(_: Command): void {}
