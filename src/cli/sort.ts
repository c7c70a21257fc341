import { relative } from "node:path";
import { type Command, Option } from "commander";
import { PagesortError } from "../errors.js";
import type { Outcome } from "../filing/outcome.js";
import type { Watching } from "../model/job.js";
import { percent } from "../study/report/wording.js";
import { type ModelFlags, number, withModelOptions } from "./options.js";
import { type CutFlags, withCutOptions } from "./split.js";
import { print, tell, tellError, visible } from "./terminal.js";
import { setExitStatus, withEngine, withWorkers } from "./work.js";

interface Flags extends ModelFlags, CutFlags {
  split?: boolean;
  watch?: boolean;
  move?: boolean;
  wait?: number;
  dryRun?: boolean;
  undo?: boolean;
  run?: string;
  again?: boolean;
  json?: boolean;
}

export function sortCommand(program: Command): void {
  const alone = (flags: string, description: string, ...others: string[]) =>
    new Option(flags, description).conflicts(["watch", "move", ...others]);
  const command = program
    .command("sort")
    .description("file documents under OUT/<label>/, and doubts under OUT/_review/")
    .usage("[options] <inbox> <out>")
    .argument("<inbox>", "the folder that scans arrive in; --undo and --again need only OUT")
    .argument("[out]", "the folder to file them in")
    .option("--move", "remove each original once it is safely filed (default: copy)")
    .option("--watch", "go on filing what arrives")
    .option(
      "--wait <seconds>",
      "time a file must be unchanged (default: 1; 5 with --watch)",
      number,
    )
    .option("--split", "cut each batch into its documents, and file those")
    .option("--dry-run", "only show what would be done")
    .addOption(alone("--undo", "put the last run back", "split"))
    .addOption(new Option("--run <id>", "with --undo: put this run back instead"))
    .addOption(alone("--again", "sort _review and _failed again", "undo"))
    .option("--json", "one line of JSON a document");
  withModelOptions(withCutOptions(command)).action(
    async (first: string, second: string, flags: Flags) => {
      if (!second && !flags.undo && !flags.again)
        throw new PagesortError("BAD_OPTION", "sort needs an inbox and an output folder");
      if (flags.run && !flags.undo) throw new PagesortError("BAD_OPTION", "--run needs --undo");
      if ((flags.separator || flags.sides) && !flags.split)
        throw new PagesortError("BAD_OPTION", "--separator and --sides need --split");
      await run(second ? first : undefined, second || first, flags);
    },
  );
}

async function run(inbox: string | undefined, out: string, flags: Flags) {
  const { openJournal } = await import("../filing/journal.js");
  const open = () =>
    openJournal(out, { dryRun: flags.dryRun, existing: flags.undo || flags.again });
  if (flags.undo) {
    const { undo } = await import("../filing/undo.js");
    return withWorkers(flags, async (_, watching) =>
      report(undo(await open(), { inbox, run: flags.run, ...watching }), flags),
    );
  }
  const { findInbox } = await import("../filing/inbox.js");
  const { sortAgain } = await import("../filing/refile.js");
  const { checkBuiltIn, sortInbox } = await import("../filing/sort.js");
  const found = inbox && (await findInbox(inbox, out));
  return withEngine(flags, async (engine, watching: Watching) => {
    const journal = await open();
    checkBuiltIn(journal, engine.stored);
    const options = { ...flags, ...watching };
    if (flags.again) return report(sortAgain(journal, engine, options), flags);
    if (flags.watch) tell(`Watching ${inbox}. Ctrl-C stops.`);
    return report(sortInbox(journal, found!, engine, options), flags);
  });
}

const WORDS: Record<Outcome["status"], string> = {
  filed: "filed",
  review: "to review",
  failed: "unreadable",
  split: "split",
  done: "done before",
  duplicate: "duplicate",
  waiting: "still being written",
  restored: "put back",
  error: "left with an error",
};

async function report(outcomes: AsyncIterable<Outcome>, flags: Flags) {
  const counts = new Map<Outcome["status"], number>();
  let [done, failed] = [0, 0];
  for await (const outcome of outcomes) {
    const { file, status, error, note } = outcome;
    counts.set(status, (counts.get(status) ?? 0) + 1);
    if (error) failed++;
    else done++;
    const line = flags.json ? toJson(outcome) : toText(outcome);
    if (line) await print(line);
    if (error && !flags.json) tellError(error);
    if (note && !flags.json) tell(`${shown(file)} stays in the inbox: ${note}.`);
  }
  const summary = [...counts].map(([status, count]) => `${count} ${WORDS[status]}`).join(", ");
  tell(
    `${summary || "Nothing to sort"}.${flags.dryRun ? " Nothing was changed (--dry-run)." : ""}`,
  );
  if (!flags.watch) setExitStatus(done, failed);
}

function toJson({ document, ...outcome }: Outcome): string {
  const { label, result, part, sha256, run, moved } = document ?? {};
  const reason = document?.doubtfulCut && label === null ? "doubtful-cut" : result?.reason;
  const cut = part && { pages: part.pages, cutConfidence: part.cutConfidence };
  const { confidence } = result ?? {};
  return JSON.stringify({
    ...outcome,
    label,
    reason,
    confidence,
    ...cut,
    sha256,
    run: moved ?? run,
  });
}

/** A path from here, unless that leads upwards. */
const shown = (path: string) => (relative("", path).startsWith("..") ? path : relative("", path));

function toText({ file, status, output, document }: Outcome): string | null {
  if (status === "done" && document?.moved)
    return visible(`${shown(file)} is removed, as its copy is ${shown(output!)}`);
  if (status === "done" || status === "error") return null;
  if (status === "waiting") return visible(`${shown(file)} is still being written`);
  if (status === "duplicate") return visible(`${shown(file)} is a duplicate of ${shown(output!)}`);
  const { result, doubtfulCut } = document!;
  const why = doubtfulCut ? "doubtful cut" : result?.reason;
  const judged = result && (status === "filed" || status === "review");
  const remark = judged ? ` (${why ?? percent(result.confidence, 0)})` : "";
  const where = output === file ? "stays" : `-> ${shown(output!)}`;
  return visible(`${shown(file)} ${where}${remark}`);
}
