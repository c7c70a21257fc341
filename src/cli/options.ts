import { readFileSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import { causeOf } from "../errors.js";
import type { Choices } from "../model/learn.js";
import type { ClassifyOptions } from "../model/sorter.js";
import type { PoolOptions } from "../run/local.js";
import { withQueueOptions } from "./queue-options.js";

/** A number as people type it: 0.9, 0,9 or 90%. */
export function number(typed: string): number {
  const [, digits, sign] = /^\s*(-?(?:\d+|\d*\.\d+|0,\d+))\s*(%?)\s*$/.exec(typed) ?? [];
  if (!digits) throw new InvalidArgumentError("It must be a number.");
  return Number(digits.replace(",", ".")) / (sign ? 100 : 1);
}

export const list = (typed: string) =>
  typed
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/** A setting's value is JSON where it can be, and otherwise text. */
export function value(typed: string): unknown {
  try {
    return JSON.parse(typed);
  } catch {
    return typed;
  }
}

function jsonFile(path: string): unknown {
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)));
  } catch (error) {
    throw new InvalidArgumentError(`It must be a JSON file in UTF-8 (${causeOf(error)}).`);
  }
}

function setting(typed: string, earlier: Record<string, unknown> = {}) {
  const [, key, text] = /^([^=]+)=(.*)$/s.exec(typed) ?? [];
  if (!key) throw new InvalidArgumentError("It must be key=value.");
  return { ...earlier, [key.trim()]: value(text!) };
}

export type WorkFlags = PoolOptions & { password?: string };

/** For every command that reads documents. */
export const withWorkOptions = (command: Command) => withLocalOptions(withQueueOptions(command));

/** For a command whose work cannot go to a queue. */
export function withLocalOptions(command: Command): Command {
  const device = new Option(
    "--device <name>",
    "where networks run: cpu, webgpu, cuda, dml or coreml (default: cpu)",
  );
  return command
    .addOption(new Option("--password <text>", "for encrypted PDFs").env("PAGESORT_PASSWORD"))
    .option("-j, --jobs <n>", "worker processes, one core each (default: all cores)", number)
    .option("--timeout <seconds>", "time allowed for one page (default: 120)", number)
    .addOption(device.env("PAGESORT_DEVICE"))
    .hook("preAction", async () => {
      const { device } = command.opts();
      if (!device) return;
      await (await import("../nn/runtime.js")).checkDevice(device);
      // Workers inherit it, whichever pool starts them.
      process.env.PAGESORT_DEVICE = device;
    });
}

export type ModelFlags = WorkFlags & ClassifyOptions & { model?: string };

/** For every command that uses a model. */
export function withModelOptions(command: Command): Command {
  const effort = new Option(
    "--effort <level>",
    "fast never runs OCR, full runs every stream (default: balanced)",
  );
  return withWorkOptions(
    command
      .option("-m, --model <file>", "a model from `pagesort train` (default: the built-in one)")
      .addOption(effort.choices(["fast", "balanced", "full"]))
      .option(
        "--threshold <p>",
        "accept answers from this confidence (default: the model's)",
        number,
      )
      .option("--max-pages <n>", "pages read while a document is in doubt (default: 3)", number),
  );
}

export type TrainingFlags = WorkFlags & Choices;

/** For every command that trains. */
export function withTrainingOptions(command: Command): Command {
  return withWorkOptions(
    command
      .option("--streams <a,b>", "the streams to use (default: all)", list)
      .option("--recipe <name>", "follow a published system; see docs/papers.md")
      .option("--fine-tune", "train the backbones too; slow, for hundreds of examples or more")
      .option("--from <model>", "put new heads on this model's networks")
      .option("--val <data>", "labelled documents to validate on, in place of folds")
      .option("--lang <codes>", "languages of the pages, such as deu+eng (default: eng)")
      .option("--backbone <name>", "the image network (default: siglip-base)")
      .option("--seed <n>", "the same seed gives the same model (default: 0)", number)
      .option(
        "--precision <p>",
        "share of accepted answers that should be right (default: 0.95)",
        number,
      )
      .option("--threshold <p>", "accept answers from this confidence instead", number)
      .option("--max-pages <n>", "pages read of each document (default: 3)", number)
      .option("--resolution <1|2|3>", "for --recipe dwt-compcnn: ⅛, ¼ or ½ size", number)
      .option("--chains <file>", "your own keyword chains; see docs/layout.md", jsonFile)
      .option("--set <key=value>", "change any setting; may be repeated", setting),
  );
}
