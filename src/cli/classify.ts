import { createReadStream, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { type Command, Option } from "commander";
import { PagesortError, readError } from "../errors.js";
import { stopped, type Watching } from "../model/job.js";
import type { Engine } from "../model/sorter.js";
import { counted } from "../study/report/wording.js";
import { type ModelFlags, withModelOptions } from "./options.js";
import { print, tell, tellError } from "./terminal.js";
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
    .argument("[paths...]", "files, folders to walk, and s3://bucket/prefix")
    .option("--json", "one line of JSON a file")
    .addOption(new Option("--csv", "a table for a spreadsheet").conflicts("json"))
    .option("--per-page", "label every page as well")
    .option("-o, --output <file>", "write results to a new file: CSV for a .csv, else JSON lines")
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
  const { openResults } = await import("./results-file.js");
  const { output, resume = false, filesFrom, perPage } = flags;
  const { signal, onProgress } = watching;
  const csv = flags.csv || (!flags.json && /\.csv$/i.test(output ?? ""));
  const { model, hash } = engine.stored;
  const kind = csv ? "csv" : flags.json || output ? "json" : "text";
  const format = FORMATS[kind]({ classes: model.classes, model: hash, perPage });
  const file = output ? await openResults(output, resume ? hash : null, format.header) : undefined;
  const write = file?.write ?? print;
  let header = !file && format.header;
  const counts = { done: 0, failed: 0, ...file?.earlier };
  const earlier = counts.done + counts.failed;
  if (earlier > 0) tell(`Going on after the ${counted(earlier, "file")} in ${output}.`);

  async function* inputs() {
    for await (const path of expand(paths, signal)) if (!file?.settles(path)) yield path;
    for await (const line of filesFrom ? listed(filesFrom, signal) : []) {
      // To ask a bucket what each line is would cost a request a file, one after another.
      const isObject = /^s3:\/\/[^/]+\/.*[^/]$/i.test(line);
      for await (const path of isObject ? [line] : expand([line], signal)) {
        if (!file?.settles(path)) yield path;
      }
    }
  }
  // Counted beside the work, so that a huge folder neither delays the first result nor fills memory.
  let total: number | null = null;
  const finished = new AbortController();
  const count = async () => {
    let files = 0;
    for await (const path of expand(paths, finished.signal)) {
      if (finished.signal.aborted) return;
      if (!file?.settles(path)) files++;
    }
    total = files;
  };
  // The work meets the same faults, and reports them.
  const counting = filesFrom ? null : count().catch(() => {});

  try {
    for await (const result of classifyEach(engine, inputs(), { ...flags, ...watching })) {
      if (header) await write(header);
      header = false;
      counts["error" in result ? "failed" : "done"]++;
      const line = format.line(result);
      if ("error" in result && (file || !line)) {
        tellError(result.error);
      }
      if (line) await write(line);
      onProgress({ task: "classifying", done: counts.done + counts.failed - earlier, total });
    }
  } finally {
    finished.abort();
    await Promise.all([counting, file?.close()]);
    if (file && signal.aborted) tell("To go on, run the same command with --resume.");
  }
  if (signal.aborted) throw stopped();
  const { done, failed } = counts;
  if (done + failed === 0) {
    const places = [...paths, filesFrom === "-" ? "standard input" : (filesFrom ?? [])].flat();
    throw new PagesortError("NOT_FOUND", `there are no files in ${places.join(", ")}`);
  }
  if (file) tell(`${output} has ${counted(done, "result")} and ${counted(failed, "error")}.`);
  setExitStatus(done, failed);
}

/** The paths in a list, one a line, bare or in the quotes that Windows copies them with. */
async function* listed(list: string, signal: AbortSignal) {
  const locate = (await import("../model/locate.js")).locator(".");
  const input = list === "-" ? process.stdin : createReadStream(list);
  const name = list === "-" ? "standard input" : list;
  try {
    for await (const line of createInterface({ input, signal })) {
      // As in UTF-16, in the output of `find -print0`, and in a scan given by mistake.
      if (line.includes("\0")) {
        const remedy = "give one path a line, saved as UTF-8";
        throw new PagesortError("BAD_DATA", `${name} holds null bytes`, { remedy });
      }
      const bare = line.trim().replace(/^"(.*)"$/, "$1");
      if (bare === "") continue;
      yield [line, bare, locate(bare)].find((path) => existsSync(path)) ?? bare;
    }
  } catch (error) {
    throw readError(error, name);
  } finally {
    input.destroy();
  }
}
