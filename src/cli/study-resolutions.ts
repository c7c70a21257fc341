import { type Command, InvalidArgumentError } from "commander";
import type { Size } from "../pages/page.js";
import type { ResolutionOptions } from "../study/resolutions/study.js";
import { list, number } from "./options.js";
import { define, withPresets } from "./study-options.js";

/** Section IV of Bisen et al.: three resolutions, 100 epochs each, and 25 pages timed. */
const PRESETS = {
  bisen: { resolutions: [1, 2, 3], pages: 25, allEpochs: true },
};

function size(typed: string): Size {
  const [, width, height] = /^(\d+)\s*[x×*]\s*(\d+)$/i.exec(typed)?.map(Number) ?? [];
  if (width && height) return { width, height };
  throw new InvalidArgumentError("Each must be like 1200x1575.");
}

export function studyResolutionsCommand(study: Command): void {
  const command = study
    .command("resolutions")
    .description("Bisen et al.'s tables: accuracy, time and memory at each wavelet resolution")
    .option(
      "--resolutions <a,b>",
      "where to train, of 1, 2, 3 and 4 for full decoding, or none (default: all)",
      (typed) => (typed.toLowerCase() === "none" ? [] : list(typed).map(number)),
    )
    .option("--all-epochs", "never end training early")
    .option("--test <data>", "score on these documents instead of a fifth of the data")
    .option(
      "--sizes <WxH,WxH>",
      "page sizes to time (default: 762x1000,1200x1575,2550x3300)",
      (typed) => list(typed).map(size),
    )
    .option("--pages <n>", "pages to time (default: 25)", number)
    .option("--lossless", "time lossless pages instead of lossy ones");
  withPresets(command, PRESETS);
  define<ResolutionOptions>(command, async ({ material, settings, bench, flags, subject }) => {
    const { studyResolutions } = await import("../study/resolutions/study.js");
    const { resolutionsReport } = await import("../study/resolutions/report.js");
    const found = await studyResolutions(material, settings, bench, flags);
    return [found.result, resolutionsReport(found, subject)];
  });
  command.setOptionValue("recipe", "dwt-compcnn");
}
