import { type Command, InvalidArgumentError, Option } from "commander";
import type { AblateOptions } from "../study/ablate.js";
import type { CurveOptions } from "../study/curve.js";
import type { ProtocolOptions } from "../study/protocol.js";
import type { TuneOptions } from "../study/tune.js";
import { list, number, value } from "./options.js";
import { define, withPresets } from "./study-options.js";
import { studyResolutionsCommand } from "./study-resolutions.js";
import { studySpatialCommand } from "./study-spatial.js";

export function studyCommand(program: Command): void {
  const study = program.command("study").description("run the papers' experiments on any data set");
  for (const add of [
    protocolCommand,
    ablateCommand,
    tuneCommand,
    curveCommand,
    auditCommand,
    studySpatialCommand,
    studyResolutionsCommand,
  ])
    add(study);
}

/** Section 4.4 of Duhan's thesis: 800 pages to train and 200 to validate, of its ten classes. */
const PRESETS = {
  tobacco3482: { recipe: "duhan-tobacco", perClass: 100, validate: 20, draws: 10 },
};

function protocolCommand(study: Command) {
  const command = study
    .command("protocol")
    .description("train on N documents a class and score on the rest, over repeated draws")
    .option(
      "-n, --per-class <n>",
      "documents drawn of each class (default: 100, else half the smallest class)",
      number,
    )
    .option("--validate <n>", "how many of those are for validation (default: 0)", number)
    .option("--draws <n>", "how often to draw (default: 10)", number)
    .option("--test <data>", "score on these documents instead of the rest");
  define<ProtocolOptions>(
    withPresets(command, PRESETS),
    async ({ material, settings, bench, flags, subject }) => {
      const { protocol } = await import("../study/protocol.js");
      const { protocolReport } = await import("../study/report/protocol.js");
      const found = await protocol(material, settings, bench, flags);
      return [found.result, protocolReport(found, subject)];
    },
  );
}

function ablateCommand(study: Command) {
  const command = study
    .command("ablate")
    .description("what each stream adds, with and without calibration")
    .option(
      "--combinations <a+b,c+d>",
      "the streams to stack (default: the thesis's combinations, and all but each one)",
      (typed) => list(typed).map((names) => list(names.replaceAll("+", ","))),
    )
    .option("--test <data>", "score on these documents instead of on folds");
  define<AblateOptions>(command, async ({ material, settings, bench, flags, subject }) => {
    const { ablate } = await import("../study/ablate.js");
    const { ablationReport } = await import("../study/report/ablate.js");
    const found = await ablate(material, settings, bench, flags);
    return [found.result, ablationReport(found, subject)];
  });
}

/** Values are a JSON list without its brackets, or else plain words. */
function gridLine(typed: string, earlier: TuneOptions["grid"] = {}) {
  const [, key = "", text = ""] = /^\s*([^=]*?)\s*=(.*)$/s.exec(typed) ?? [];
  const parsed = value(`[${text}]`);
  const values = Array.isArray(parsed) ? parsed : list(text).map(value);
  if (!key || values.length === 0) throw new InvalidArgumentError("It must be key=a,b.");
  return {
    ...earlier,
    [key]: Object.hasOwn(earlier, key) ? [...earlier[key]!, ...values] : values,
  };
}

function tuneCommand(study: Command) {
  const command = study
    .command("tune")
    .description("try a grid of settings by cross-validation")
    .requiredOption(
      "--grid <key=a,b>",
      "a setting and its values to try; may be repeated",
      gridLine,
    )
    .option("--folds <n>", "folds to score on (default: 5)", number);
  define<TuneOptions>(command, async ({ material, bench, flags, subject }) => {
    const { settingsFor } = await import("../model/learn.js");
    const { tune } = await import("../study/tune.js");
    const { tuneReport } = await import("../study/report/tune.js");
    const settingsWith = (set: object) => settingsFor({ ...flags, set: { ...flags.set, ...set } });
    const found = await tune(material, settingsWith, bench, flags);
    return [found.result, tuneReport(found, subject)];
  });
}

function curveCommand(study: Command) {
  const command = study
    .command("curve")
    .description("accuracy against training size")
    .option("--sizes <a,b>", "documents a class (default: 2,5,10,20,50,… and all)", (typed) =>
      list(typed).map(number),
    )
    .addOption(
      new Option("--shares <a%,b%>", "shares of each class, in place of --sizes")
        .argParser((typed) => list(typed).map(number))
        .conflicts("sizes"),
    )
    .option("--draws <n>", "draws at each size (default: 5)", number)
    .option("--test <data>", "score on these documents instead of on folds");
  define<CurveOptions>(command, async ({ material, settings, bench, flags, subject }) => {
    const { curve } = await import("../study/curve.js");
    const { curveReport } = await import("../study/report/protocol.js");
    const found = await curve(material, settings, bench, flags);
    return [found.result, curveReport(found, subject)];
  });
}

function auditCommand(study: Command) {
  const command = study
    .command("audit")
    .description("find duplicates, pages shared with a test set, and likely wrong labels")
    .option("--test <data>", "a test set, to check as well and to compare with");
  define(command, async ({ material, settings, bench, subject }) => {
    const { audit } = await import("../study/audit.js");
    const { auditReport } = await import("../study/report/audit.js");
    const found = await audit(material, settings, bench);
    return [found.result, auditReport(found, subject)];
  });
}
