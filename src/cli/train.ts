import { access, constants, mkdir, stat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "commander";
import { asError } from "../errors.js";
import type { Model } from "../model/model.js";
import { type Metrics, mistakesOf } from "../stats/metrics.js";
import { counted, percent } from "../study/report/wording.js";
import { type TrainingFlags, withTrainingOptions } from "./options.js";
import { DATA } from "./report.js";
import { print, visible } from "./terminal.js";
import { tellSkipped, withWorkers } from "./work.js";

type Flags = TrainingFlags & { output: string; json?: boolean };

export function trainCommand(program: Command): void {
  const command = program
    .command("train")
    .description("learn classes from examples")
    .argument("<data>", DATA)
    .requiredOption("-o, --output <model>", "the model file to write")
    .option("--json", "print the summary as JSON");
  withTrainingOptions(command).action((data: string, flags: Flags) =>
    withWorkers(flags, async (executor, watching) => {
      const { learn, settingsFor } = await import("../model/learn.js");
      const { saveFile } = await import("../model/stored.js");
      const settings = settingsFor(flags);
      await checkWritable(flags.output);
      const { stored, skipped } = await learn(data, settings, executor, { ...flags, ...watching });
      await saveFile(flags.output, stored.bytes);

      const { summary, cascades } = stored.model;
      tellSkipped(skipped);
      const facts = {
        model: stored.hash,
        threshold: cascades.balanced.threshold,
        ...summary,
        skipped,
      };
      await print(
        flags.json ? JSON.stringify(facts) : visible(describe(stored.model, flags.output)),
      );
    }),
  );
}

/** Better to learn this before an hour of training than after. */
async function checkWritable(path: string) {
  try {
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
    if ((await stat(path).catch(() => null))?.isDirectory()) throw new Error("it is a folder");
  } catch (error) {
    throw asError(error, "WRITE_FAILED", `${path} cannot be written`);
  }
}

const MEASURED: Record<string, string> = {
  folds: "Cross-validated accuracy",
  split: "Accuracy on the examples that were held out",
  validation: "Accuracy on the validation set",
};

function describe({ classes, summary, cascades }: Model, path: string): string[] {
  const { examples, crossValidation: measured, cautious, heldOut, leftOut } = summary;
  const total = Object.values(examples).reduce((sum, count) => sum + count);
  const lines = [
    `Learned ${counted(classes.length, "class", "classes")} from ${counted(total, "document")}, and saved ${path}.`,
  ];
  const threshold = `Answers are accepted from a confidence of ${cascades.balanced.threshold.toFixed(2)}`;
  if (measured) {
    const right =
      measured.acceptedAccuracy === null
        ? ""
        : `, and ${percent(measured.acceptedAccuracy)} of the rest were right`;
    if (classes.length > 1)
      lines.push(`${MEASURED[heldOut]}: ${percent(measured.accuracy)}.`, ...confusions(measured));
    lines.push(
      `${threshold}: about ${percent(1 - measured.coverage, 0)} of documents will need review${right}.`,
    );
  } else {
    lines.push(whyUnmeasured(heldOut, total / classes.length), `${threshold}.`);
  }
  if (cautious)
    lines.push(
      "That threshold errs towards caution, as there were too few mistakes to learn one from.",
    );
  if (leftOut.length > 0)
    lines.push(`Left out, as already trained on these examples: ${leftOut.join(", ")}.`);
  const lone = classes.filter((name) => examples[name] === 1);
  if (lone.length > 0) lines.push(`Not measured, with one example each: ${lone.join(", ")}.`);
  return lines;
}

function whyUnmeasured(heldOut: Model["summary"]["heldOut"], examplesAClass: number): string {
  if (heldOut === "none")
    return "Accuracy cannot be measured, as the networks had been trained on these examples; pass --val.";
  if (heldOut === "validation")
    return "The validation set is too small to measure accuracy; give it five of each class, and ten in all.";
  return examplesAClass < 5
    ? "There are too few examples to measure accuracy; five of each class is a good start."
    : "Too few examples could be held out to measure accuracy; add more, or pass --val.";
}

/** The five most frequent mistakes. */
function confusions(metrics: Metrics): string[] {
  const mistakes = mistakesOf(metrics)
    .slice(0, 5)
    .map(
      ({ truth, guess, count }) =>
        `  ${truth} taken for ${guess}: ${count} of ${metrics.perClass[truth]!.support}`,
    );
  return mistakes.length > 0 ? ["Most confused:", ...mistakes] : ["No classes were confused."];
}
