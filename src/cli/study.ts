import { type Command, Option } from "commander";
import type { Skipped } from "../model/dataset.js";
import type { Settings } from "../model/settings.js";
import type { CurveOptions } from "../study/curve.js";
import type { ProtocolOptions } from "../study/protocol.js";
import type { Report } from "../study/report/report.js";
import type { Bench, Material } from "../study/trial.js";
import { list, number, type TrainingFlags, withTrainingOptions } from "./options.js";
import { DATA, present, type ReportFlags, withReportOptions } from "./report.js";
import { studyResolutionsCommand } from "./study-resolutions.js";
import { studySpatialCommand } from "./study-spatial.js";
import { counted, tell } from "./terminal.js";
import { setExitStatus, withWorkers } from "./work.js";

export function studyCommand(program: Command): void {
  const study = program.command("study").description("run the papers' experiments on any data set");
  for (const add of [protocolCommand, curveCommand, studySpatialCommand, studyResolutionsCommand])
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
      "documents drawn of each class (default: 100, or half the smallest class)",
      number,
    )
    .option("--validate <n>", "how many of those are for validation (default: 0)", number)
    .option("--draws <n>", "how often to draw (default: 10)", number)
    .option("--test <data>", "score on these documents instead of the rest")
    .addOption(
      new Option("--preset <name>", "a paper's sizes and recipe").choices(Object.keys(PRESETS)),
    )
    .hook("preAction", () => {
      const preset = PRESETS[command.opts().preset as keyof typeof PRESETS] ?? {};
      for (const [key, value] of Object.entries(preset))
        command.setOptionValue(key, command.getOptionValue(key) ?? value);
    });
  define<ProtocolOptions>(command, async ({ material, settings, bench, flags, subject }) => {
    const { protocol } = await import("../study/protocol.js");
    const { protocolReport } = await import("../study/report/protocol.js");
    const found = await protocol(material, settings, bench, flags);
    return [found.result, protocolReport(found, subject)];
  });
}

function curveCommand(study: Command) {
  const command = study
    .command("curve")
    .description("accuracy against training size")
    .option("--sizes <a,b>", "documents a class (default: 2,5,10,20,50,… and all)", (typed) =>
      list(typed).map(number),
    )
    .option("--draws <n>", "draws at each size (default: 5)", number)
    .option("--test <data>", "score on these documents instead of on folds");
  define<CurveOptions>(command, async ({ material, settings, bench, flags, subject }) => {
    const { curve } = await import("../study/curve.js");
    const { curveReport } = await import("../study/report/protocol.js");
    const found = await curve(material, settings, bench, flags);
    return [found, curveReport(found, subject)];
  });
}

type Flags = TrainingFlags & ReportFlags & { test?: string };

interface Context<Own> {
  material: Material;
  settings: Settings;
  bench: Bench;
  flags: Flags & Own;
  subject: string;
}

const SKIPS_TOLD = 10;

/** Gives a study its data, the options of `train`, and its output. */
function define<Own>(
  command: Command,
  run: (context: Context<Own>) => Promise<[json: { skipped: Skipped[] }, report: Report]>,
) {
  withTrainingOptions(withReportOptions(command.argument("<data>", DATA))).action(
    (data: string, flags: Flags & Own) =>
      withWorkers(flags, async (executor, watching) => {
        const { settingsFor } = await import("../model/learn.js");
        const { listMaterial } = await import("../study/trial.js");
        const [json, report] = await run({
          settings: await settingsFor(flags),
          material: await listMaterial({ ...flags, data }),
          bench: { executor, password: flags.password, ...watching },
          flags,
          subject: flags.test ? `${data}, with the test set ${flags.test}` : data,
        });
        const unread = json.skipped.filter(({ code }) => code);
        const others = json.skipped.filter(({ code }) => !code);
        for (const { reason, code } of unread) tell(`Unreadable: ${reason} [${code}]`);
        for (const { reason } of others.slice(0, SKIPS_TOLD)) tell(`Not trained on: ${reason}`);
        if (others.length > SKIPS_TOLD)
          tell(`And ${counted(others.length - SKIPS_TOLD, "other")}; --json lists them all.`);
        await present(json, report, executor, { ...flags, ...watching });
        setExitStatus(1, unread.length);
      }),
  );
}
