import { once } from "node:events";
import { type Command, InvalidArgumentError, Option } from "commander";
import { PagesortError } from "../errors.js";
import type { ReviewOptions } from "../server/review/desk.js";
import { list, type ModelFlags, number, withModelOptions } from "./options.js";
import { type CutFlags, withCutOptions } from "./split.js";
import { tell, tellError } from "./terminal.js";
import { withWorkers } from "./work.js";

interface Flags extends Omit<ModelFlags, "model">, CutFlags {
  model?: string | false;
  host: string;
  port: number;
  token?: string;
  root?: string[];
  maxUpload: number;
  queue?: number;
  inbox?: string;
  out?: string;
  examples?: string;
  move?: boolean;
  split?: boolean;
  wait?: number;
  lang?: string;
  streams?: string[];
}

const whole = (least: number, most: number) => (typed: string) => {
  const value = number(typed);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
};

export function serveCommand(program: Command): void {
  const command = program
    .command("serve")
    .description("run the HTTP API and the review page")
    .option("--port <n>", "0 takes any free one", whole(0, 65_535), 8080)
    .option("--host <address>", "any but loopback needs a token", "127.0.0.1")
    .addOption(new Option("--token <text>", "what clients must send").env("PAGESORT_TOKEN"))
    .option("--root <folders...>", "folders or s3:// prefixes in which a job may name files")
    .option("--max-upload <MB>", "the most that one request may send", whole(1, 2000), 250)
    .option("--queue <n>", "requests in hand before 429 (default: 16 a worker)", whole(1, 1e6));
  withCutOptions(withModelOptions(command))
    .optionsGroup("For the review page:")
    .option("--inbox <folder>", "watch this folder, and sort what arrives")
    .option("--out <folder>", "where documents are filed")
    .option("--examples <folder>", "the model's class folders; confirmed documents are added")
    .option("--move", "remove each original once it is safely filed (default: copy)")
    .option("--split", "cut scanned batches into documents first")
    .option("--wait <seconds>", "time a file must be unchanged (default: 5)", number)
    .option("--no-model", "start from an unsorted heap: all goes to review until you train")
    .option("--lang <codes>", "with --no-model: languages of the pages (default: eng)")
    .option("--streams <a,b>", "with --no-model: the streams to train (default: all)", list)
    .action((flags: Flags) => {
      const review = reviewOf(flags);
      const { model, effort, threshold, maxPages, password, separator, sides } = flags;
      return withWorkers(flags, async (executor, { signal }) => {
        const { loadModel } = await import("../model/stored.js");
        const { startService } = await import("../server/service.js");
        const stored = model ? await loadModel(model) : undefined;
        const service = await startService({
          ...flags,
          stored,
          executor,
          review,
          roots: flags.root ?? [],
          defaults: { effort, threshold, maxPages, password, separator, sides },
          onFault: tellError,
        });
        tell(`Listening on ${service.url}`);
        if (stored && service.model !== stored.hash)
          tell(`The model that the review page last chose is used in place of ${model}.`);
        if (!signal.aborted) await once(signal, "abort");
        tell("Finishing the work in hand. Stop it once more to end at once.");
        await service.close();
      });
    });
}

function reviewOf(flags: Flags): ReviewOptions | undefined {
  const { inbox, out, examples, move, split, wait, model, lang, streams } = flags;
  if ((lang || streams) && model !== false) {
    throw new PagesortError("BAD_OPTION", "--lang and --streams need --no-model", {
      remedy: "a model is retrained with its own settings",
    });
  }
  if ((move || split || wait !== undefined) && !inbox)
    throw new PagesortError("BAD_OPTION", "--move, --split and --wait need --inbox");
  if (inbox && (flags.separator || flags.sides) && !split)
    throw new PagesortError("BAD_OPTION", "--separator and --sides need --split");
  if (!inbox && !out && !examples && model !== false) return undefined;
  if (!out || !examples)
    throw new PagesortError("BAD_OPTION", "the review page needs --out and --examples");
  return {
    inbox,
    out,
    examples,
    sorting: { move, split, wait },
    heap: model === false ? { lang, streams } : undefined,
    onSorted({ file, status, output, error, note }) {
      if (error) tellError(error);
      if (status === "duplicate") tell(`${file} is a duplicate of ${output}`);
      if (note) tell(`${file} stays in the inbox: ${note}.`);
    },
  };
}
