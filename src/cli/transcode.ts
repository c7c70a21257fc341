import { type Command, InvalidArgumentError } from "commander";
import type { TranscodeOptions } from "../filing/transcode.js";
import { number, type WorkFlags, withLocalOptions } from "./options.js";
import { print, tellError, visible } from "./terminal.js";
import { setExitStatus, withWorkers } from "./work.js";

type Flags = WorkFlags & TranscodeOptions & { output: string; json?: boolean };

function step(typed: string): number {
  const value = number(typed);
  if (value >= 0.0001 && value <= 0.5) return value;
  throw new InvalidArgumentError("It must be from 0.0001 to 0.5.");
}

export function transcodeCommand(program: Command): void {
  const command = program
    .command("transcode")
    .description("write documents as HTJ2K, a file a page, and leave the originals as they are")
    .argument("<paths...>", "files, and folders to walk")
    .requiredOption("-o, --output <folder>", "where the new files go")
    .option(
      "--step <q>",
      "lossy, with this quantisation step: 0.01 is fine and 0.1 coarse (default: lossless)",
      step,
    )
    .option("--decrypt", "write the pages of encrypted PDFs too, unprotected")
    .option("--json", "one line of JSON a file");
  withLocalOptions(command).action((paths: string[], flags: Flags) =>
    withWorkers(flags, async (executor, watching) => {
      const { transcode } = await import("../filing/transcode.js");
      const options = { ...flags, ...watching };
      const counts = { done: 0, failed: 0 };
      for await (const result of transcode(paths, flags.output, executor, options)) {
        counts["error" in result ? "failed" : "done"]++;
        if (flags.json) await print(JSON.stringify(result));
        else if ("error" in result) tellError(result.error);
        else for (const path of result.outputs) await print(visible(`${result.file} → ${path}`));
      }
      setExitStatus(counts.done, counts.failed);
    }),
  );
}
