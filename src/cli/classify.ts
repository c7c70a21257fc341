import { createReadStream, existsSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { type Command, Option } from "commander";
import { PagesortError, readError } from "../errors.js";
import type { Watching } from "../model/job.js";
import type { Engine } from "../model/sorter.js";
import { type ModelFlags, withModelOptions } from "./options.js";
import { print, tell } from "./terminal.js";
import { setExitStatus, withEngine } from "./work.js";

interface Flags extends ModelFlags {
  json?: boolean;
  csv?: boolean;
  output?: string;
  resume?: boolean;
  filesFrom?: string;
}

export function classifyCommand(program: Command): void {
  const command = program
    .command("classify")
    .description("tell what kind of document each file is")
    .argument("[paths...]", "files, and folders to walk")
    .option("--json", "one line of JSON a file")
    .addOption(new Option("--csv", "a table for a spreadsheet").conflicts(["json", "resume"]))
    .option("--per-page", "label every page as well")
    .option("-o, --output <file>", "write results to a new file, as JSON lines unless --csv")
    .option("--resume", "go on with the run whose results are in --output")
    .option("--files-from <file>", "take paths from a file, one a line; - for standard input")
    .option("--unordered", "give each result when it is ready, not in input order");
  withModelOptions(command).action((paths: string[], flags: Flags) => {
    if (paths.length === 0 && !flags.filesFrom)
      throw new PagesortError("BAD_OPTION", "no file or folder was named");
    if (flags.resume && !flags.output)
      throw new PagesortError("BAD_OPTION", "--resume needs --output");
    return withEngine(flags, (engine, watching) => run(paths, flags, engine, watching));
  });
}

async function run(paths: string[], flags: Flags, engine: Engine, watching: Required<Watching>) {
  const { classifyEach, expand } = await import("../model/sorter.js");
  const { FORMATS } = await import("./results.js");
  const { openResults, resumeResults } = await import("./results-file.js");
  const { output, resume = false, filesFrom } = flags;
  const csv = flags.csv || (!flags.json && !resume && /\.csv$/i.test(output ?? ""));
  const format = FORMATS[csv ? "csv" : flags.json || output ? "json" : "text"](
    engine.stored.model.classes,
    flags.perPage,
  );
  const settled =
    output && resume ? await resumeResults(output, engine.stored.hash) : new Map<string, boolean>();
  const file = output ? await openResults(output, resume) : undefined;
  const write = file?.write ?? print;

  const counts = { done: 0, failed: 0 };
  async function* unsettled(named: Iterable<string> | AsyncIterable<string>) {
    for await (const path of expand(named)) {
      if (!settled.has(resolve(path)) && !(output && resolve(path) === resolve(output))) yield path;
    }
  }
  async function* inputs() {
    yield* unsettled(paths);
    if (filesFrom) yield* unsettled(listed(filesFrom, watching.signal));
  }
  // Counted beside the work, so that a huge folder neither delays the first result nor fills memory.
  let total: number | null = null;
  let finished = false;
  const counting = (async () => {
    let count = 0;
    for await (const _ of filesFrom ? [] : unsettled(paths)) {
      if (finished) return;
      count++;
    }
    total = count || null;
  })();

  try {
    // Without the mark, Excel reads a CSV file in a legacy code page.
    if (format.header) await write(file ? `\ufeff${format.header}` : format.header);
    for await (const result of classifyEach(engine, inputs(), { ...flags, ...watching })) {
      counts["error" in result ? "failed" : "done"]++;
      const line = format.line(result);
      if ("error" in result && (file || !line))
        tell(`${result.error.message} [${result.error.code}]`);
      if (line) await write(line);
      watching.onProgress({ task: "classifying", done: counts.done + counts.failed, total });
    }
  } finally {
    finished = true;
    await Promise.all([counting, file?.close()]);
  }
  if (watching.signal.aborted) throw new PagesortError("ABORTED", "the work was stopped");
  for (const failed of settled.values()) counts[failed ? "failed" : "done"]++;
  if (counts.done + counts.failed === 0) {
    throw new PagesortError(
      "NOT_FOUND",
      `there are no files in ${[...paths, filesFrom ?? []].flat().join(", ")}`,
    );
  }
  setExitStatus(counts.done, counts.failed);
}

/** The paths in a list, one a line, bare or in the quotes that Windows copies them with. */
async function* listed(list: string, signal: AbortSignal) {
  const input = list === "-" ? process.stdin : createReadStream(list);
  try {
    for await (const line of createInterface({ input, signal })) {
      const path = line.trim().replace(/^"(.*)"$/, "$1");
      if (path) yield existsSync(line) ? line : path;
    }
  } catch (error) {
    throw readError(error, list);
  } finally {
    input.destroy();
  }
}
