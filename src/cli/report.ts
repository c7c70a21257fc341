import { type Command, InvalidArgumentError } from "commander";
import type { Executor } from "../model/job.js";
import type { Rendering } from "../study/report/html.js";
import type { Report } from "../study/report/report.js";
import { print, table, tell, visible } from "./terminal.js";

export const DATA = "a folder of class folders, a CSV manifest, or an RVL-CDIP label file";

export interface ReportFlags {
  json?: boolean;
  report?: string;
}

/** A slip such as `--report data.csv` must not write over the data. */
function htmlFile(path: string): string {
  if (!/\.html?$/i.test(path)) throw new InvalidArgumentError("It must end in .html.");
  return path;
}

/** For every command that ends in `present`. */
export function withReportOptions(command: Command): Command {
  return command
    .option("--json", "print the results as JSON")
    .option("--report <file.html>", "also write them as one web page, with plots", htmlFile);
}

/** Prints `json` or the report's tables, and then writes the report's file if one was asked for. */
export async function present(
  json: unknown,
  report: Report,
  executor: Executor,
  options: ReportFlags & Rendering,
): Promise<void> {
  await print(options.json ? JSON.stringify(json) : describe(report));
  if (!options.report) return;
  const { renderReport } = await import("../study/report/html.js");
  const { saveFile } = await import("../model/stored.js");
  await saveFile(options.report, await renderReport(report, executor, options));
  tell(`Wrote ${options.report}.`);
}

function describe({ summary, sections }: Report): string {
  const tables = sections.flatMap(({ title, table: rows, htmlOnly }) =>
    rows && rows.length > 1 && !htmlOnly ? `${visible(title)}\n${table(rows)}` : [],
  );
  return [...tables, visible(summary)].join("\n\n");
}
