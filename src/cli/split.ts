import { type Command, InvalidArgumentError, Option } from "commander";
import { isFileFault, PagesortError } from "../errors.js";
import type { CutOptions, Split } from "../filing/split.js";
import type { Executor, Watching } from "../model/job.js";
import { percent } from "../study/report/wording.js";
import { type ModelFlags, withModelOptions } from "./options.js";
import { print, tellError, visible } from "./terminal.js";
import { setExitStatus, withWorkers } from "./work.js";

export type CutFlags = Pick<CutOptions, "separator" | "sides">;

interface Flags extends ModelFlags, CutFlags {
  output?: string;
  decrypt?: boolean;
  lang?: string;
  json?: boolean;
}

function sides(typed: string): number {
  if (!/^[12]$/.test(typed)) throw new InvalidArgumentError("It must be 1 or 2.");
  return Number(typed);
}

/** For every command that splits. */
export function withCutOptions(command: Command): Command {
  const separator = new Option("--separator <kind>", "cut at blank sheets, and nowhere else");
  return command
    .addOption(separator.choices(["blank"]))
    .option("--sides <1|2>", "how many sides of each sheet were scanned", sides);
}

export function splitCommand(program: Command): void {
  const command = program
    .command("split")
    .description("cut a scanned batch into its documents")
    .argument("<files...>", "PDF or TIFF files, and folders to walk")
    .option("-o, --output <folder>", "write the documents there (default: only list them)")
    .option("--decrypt", "write the parts of an encrypted PDF unencrypted")
    .addOption(
      new Option("--lang <codes>", "languages of the pages, such as deu+eng").conflicts("model"),
    )
    .option("--json", "one line of JSON a file");
  withModelOptions(withCutOptions(command)).action((paths: string[], flags: Flags) =>
    withWorkers(flags, (executor, watching) => run(paths, flags, executor, watching)),
  );
  command.options.find(({ long }) => long === "--model")!.description =
    "a model from `pagesort train`, to help find documents and to label them";
}

async function run(paths: string[], flags: Flags, executor: Executor, watching: Watching) {
  const { split } = await import("../filing/split.js");
  const { inParallel } = await import("../model/job.js");
  const { settingsFor } = await import("../model/learn.js");
  const { loadModel } = await import("../model/stored.js");
  const { walk } = await import("../model/walk.js");
  const engine = { executor, stored: flags.model ? await loadModel(flags.model) : undefined };
  const languages = flags.lang ? settingsFor({ lang: flags.lang }).languages : undefined;
  // Listed first, so that parts written into one of these folders are not split in their turn.
  const files: string[] = [];
  for (const path of paths) for await (const file of walk(path)) files.push(file);
  if (files.length === 0)
    throw new PagesortError("NOT_FOUND", `there are no files in ${paths.join(", ")}`);

  const attempt = (file: string) =>
    split(engine, file, { ...flags, ...watching, languages }).catch((error: PagesortError) => {
      if (!isFileFault(error) && error.code !== "CONFLICT") throw error;
      return { file, error: error.toJSON() };
    });
  let failed = 0;
  for await (const result of inParallel(files, attempt, { width: executor.width })) {
    if ("error" in result) failed++;
    if (flags.json) await print(JSON.stringify(result));
    else if ("error" in result) tellError(result.error);
    else await print(toText(result));
  }
  setExitStatus(files.length - failed, failed);
}

function toText({ file, documents, starts, doubts }: Split): string {
  const lines = documents.map(({ pages, cutConfidence, doubtful, label, confidence, output }) => {
    const range = pages.length > 1 ? `pages ${pages[0]}-${pages.at(-1)}` : `page ${pages[0]}`;
    const cut = `cut ${percent(cutConfidence, 0).padStart(4)}${doubtful ? "?" : " "}`;
    const kind = confidence === null ? null : `${label ?? "?"} ${percent(confidence, 0)}`;
    return ["", range.padEnd(13), cut, kind, output].filter((cell) => cell !== null).join("  ");
  });
  const notes = doubts.map((page) => {
    const chance = starts[page - 1]!;
    const what = chance >= 0.5 ? "cut before" : "no cut before";
    return `  doubtful: ${what} page ${page}, which starts a document with a chance of ${percent(chance, 0)}`;
  });
  return visible([file, ...lines, ...notes]);
}
