import type { Command } from "commander";
import { type ModelFlags, withModelOptions } from "./options.js";
import { DATA, present, type ReportFlags, withReportOptions } from "./report.js";
import { tell } from "./terminal.js";
import { setExitStatus, withEngine } from "./work.js";

export function evalCommand(program: Command): void {
  const command = program
    .command("eval")
    .description("score a model on labelled documents")
    .argument("<data>", DATA);
  withModelOptions(withReportOptions(command)).action(
    (data: string, flags: ModelFlags & ReportFlags) =>
      withEngine(flags, async (engine, watching) => {
        const { readDataset } = await import("../model/dataset.js");
        const { evaluate } = await import("../study/evaluate.js");
        const { evaluationReport } = await import("../study/report/evaluation.js");
        const options = { ...flags, ...watching };
        const scored = await evaluate(engine, await readDataset(data), options);
        const { documents, failed, skipped, unknownClasses } = scored.evaluation;
        for (const { reason } of skipped) tell(`Skipped: ${reason}`);
        for (const { error } of failed) tell(`Counted as wrong: ${error.message} [${error.code}]`);
        if (unknownClasses.length > 0) {
          tell(`Counted as wrong, since the model has no such class: ${unknownClasses.join(", ")}`);
        }
        const report = evaluationReport(scored, engine.stored, data);
        await present(scored.evaluation, report, engine.executor, options);
        setExitStatus(documents - failed.length, failed.length);
      }),
  );
}
