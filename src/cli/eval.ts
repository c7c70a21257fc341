import type { Command } from "commander";
import type { Evaluation } from "../study/evaluate.js";
import { type ModelFlags, withModelOptions } from "./options.js";
import { counted, percent, print, printable, table, tell } from "./terminal.js";
import { confusions } from "./train.js";
import { setExitStatus, withEngine } from "./work.js";

export function evalCommand(program: Command): void {
  const command = program
    .command("eval")
    .description("score a model on labelled documents")
    .argument("<data>", "a folder of class folders, a CSV manifest, or an RVL-CDIP label file")
    .option("--json", "print the figures as JSON");
  withModelOptions(command).action((data: string, flags: ModelFlags & { json?: boolean }) =>
    withEngine(flags, async (engine, watching) => {
      const { readDataset } = await import("../model/dataset.js");
      const { evaluate } = await import("../study/evaluate.js");
      const { evaluation } = await evaluate(engine, await readDataset(data), {
        ...flags,
        ...watching,
      });
      const { documents, failed, skipped, unknownClasses } = evaluation;
      for (const { reason } of skipped) tell(`Skipped: ${reason}`);
      for (const { error } of failed) tell(`Counted as wrong: ${error.message} [${error.code}]`);
      if (unknownClasses.length > 0) {
        tell(`Counted as wrong, since the model has no such class: ${unknownClasses.join(", ")}`);
      }
      await print(flags.json ? JSON.stringify(evaluation) : describe(evaluation));
      setExitStatus(documents - failed.length, failed.length);
    }),
  );
}

function describe(evaluation: Evaluation): string {
  const { documents, accuracy, macroF1, coverage, acceptedAccuracy, perClass } = evaluation;
  const rows = Object.entries(perClass).map(([name, { precision, recall, f1, support }]) => [
    name,
    support,
    ...[precision, recall, f1].map((share) => percent(share)),
  ]);
  const right = acceptedAccuracy === null ? "" : `, of which ${percent(acceptedAccuracy)} right`;
  return [
    table([["class", "documents", "precision", "recall", "F1"], ...rows]),
    "",
    ...confusions(evaluation).map(printable),
    `Accuracy ${percent(accuracy)} on ${counted(documents, "document")}, macro F1 ${percent(macroF1)}.`,
    `Accepted ${percent(coverage)}${right}.`,
  ].join("\n");
}
