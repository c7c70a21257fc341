import { type Command, Option } from "commander";
import type { Skipped } from "../model/dataset.js";
import type { Settings } from "../model/settings.js";
import type { Report } from "../study/report/report.js";
import { counted } from "../study/report/wording.js";
import type { Bench, Material } from "../study/trial.js";
import { type TrainingFlags, withTrainingOptions } from "./options.js";
import { DATA, present, type ReportFlags, withReportOptions } from "./report.js";
import { tell } from "./terminal.js";
import { setExitStatus, withWorkers } from "./work.js";

/** Adds `--preset`, which gives values to the options that the user has not. */
export function withPresets(command: Command, presets: Record<string, object>): Command {
  const option = new Option("--preset <name>", "a paper's own settings").choices(
    Object.keys(presets),
  );
  return command.addOption(option).hook("preAction", () => {
    for (const [key, value] of Object.entries(presets[command.opts().preset] ?? {}))
      command.setOptionValue(key, command.getOptionValue(key) ?? value);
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
export function define<Own>(
  command: Command,
  run: (context: Context<Own>) => Promise<[json: { skipped: Skipped[] }, report: Report]>,
) {
  withTrainingOptions(withReportOptions(command.argument("<data>", DATA))).action(
    (data: string, flags: Flags & Own) =>
      withWorkers(flags, async (executor, watching) => {
        const { settingsFor } = await import("../model/learn.js");
        const { listMaterial, partsOf } = await import("../study/trial.js");
        const parts = await partsOf(data, flags.test);
        const test = command.options.some(({ long }) => long === "--test") ? parts.test : undefined;
        const [json, report] = await run({
          settings: await settingsFor(flags),
          material: await listMaterial({ data: parts.data, test, val: flags.val }),
          bench: { executor, password: flags.password, ...watching },
          flags,
          subject: test ? `${parts.data}, with the test set ${test}` : parts.data,
        });
        const unread = json.skipped.filter(({ code }) => code);
        const others = json.skipped.filter(({ code }) => !code);
        for (const { reason, code } of unread) tell(`Unreadable: ${reason} [${code}]`);
        for (const { reason } of others.slice(0, SKIPS_TOLD)) tell(`Skipped: ${reason}`);
        if (others.length > SKIPS_TOLD)
          tell(`And ${counted(others.length - SKIPS_TOLD, "other")}; --json lists them all.`);
        await present(json, report, executor, { ...flags, ...watching });
        setExitStatus(1, unread.length);
      }),
  );
}
