import { type Command, Option } from "commander";
import type { CompareOptions } from "../study/spatial/compare.js";
import { number, type WorkFlags, withWorkOptions } from "./options.js";
import { DATA, present, type ReportFlags, withReportOptions } from "./report.js";
import { tellSkipped, withWorkers } from "./work.js";

/** For the commands that read a data set as point patterns. */
export function withPatternOptions(command: Command, usual: "words" | "ink"): Command {
  const points = new Option(
    "--points <kind>",
    `the centres of words from OCR, or of boxes in the ink (default: ${usual})`,
  );
  command
    .argument("<data>", DATA)
    .addOption(points.choices(["words", "ink"]))
    .option("--lang <codes>", "languages of the pages, such as deu+eng (default: eng)")
    .option("--seed <n>", "the same seed gives the same figures (default: 0)", number);
  return withWorkOptions(withReportOptions(command));
}

export function compareCommand(program: Command): void {
  const command = program
    .command("compare")
    .description("test whether layout sets your classes apart")
    .option("--function <name>", "the curve to test: K, L, G, F or J (default: G)", (typed) =>
      typed.trim().toUpperCase(),
    )
    .option("--weighted", "weigh each page by its number of words")
    .option("--permutations <n>", "the least p is 1 / (n + 1) (default: 999)", number);
  withPatternOptions(command, "ink").action(
    (data: string, flags: WorkFlags & ReportFlags & CompareOptions) =>
      withWorkers(flags, async (executor, watching) => {
        const { compare } = await import("../study/spatial/compare.js");
        const { comparisonReport } = await import("../study/spatial/compare-report.js");
        const options = { ...flags, ...watching };
        const { comparison, documents } = await compare(data, executor, options);
        tellSkipped(comparison.skipped);
        await present(comparison, comparisonReport(comparison, documents, data), executor, options);
      }),
  );
}
