import type { Command } from "commander";
import { type ModelFlags, number, withModelOptions } from "./options.js";
import { present, type ReportFlags, withReportOptions } from "./report.js";
import { withEngine } from "./work.js";

export function explainCommand(program: Command): void {
  const command = program
    .command("explain")
    .description("show what each stream saw and said of one document")
    .argument("<file>", "the document")
    .option("--page <n>", "the page to explain (default: the one that counted most)", number);
  withModelOptions(withReportOptions(command)).action(
    (path: string, flags: ModelFlags & ReportFlags & { page?: number }) =>
      withEngine(flags, async (engine, watching) => {
        const { explain } = await import("../study/explain/explain.js");
        const { explanationReport } = await import("../study/explain/report.js");
        const source = { name: path, path };
        const options = { ...flags, ...watching };
        const explanation = await explain(engine, source, { ...options, drawing: !!flags.report });
        const { languages, ocr, turn } = engine.stored.model.settings;
        await present(explanation, explanationReport(explanation, source), engine.executor, {
          ...options,
          reading: { languages, ocr, turn },
        });
      }),
  );
}
