import { type Command, InvalidArgumentError, Option } from "commander";
import type { Space } from "../stats/depth/location-slope.js";
import type { TableOptions } from "../study/spatial/table.js";
import { withPatternOptions } from "./compare.js";
import { number, type WorkFlags } from "./options.js";
import { present, type ReportFlags } from "./report.js";
import { tellSkipped, withWorkers } from "./work.js";

/** A curve has no more steps than this. */
const MAX_DIMENSIONS = 60;

function space(typed: string): Space {
  const [, levels = 0, slopes = 0] = /^\s*(\d+)[\s,;]+(\d+)\s*$/.exec(typed)?.map(Number) ?? [];
  if (levels + slopes > 0 && levels + slopes <= MAX_DIMENSIONS) return { levels, slopes };
  throw new InvalidArgumentError(`It must be like 3,1, and add up to 1 to ${MAX_DIMENSIONS}.`);
}

export function studySpatialCommand(study: Command): void {
  const depth = new Option("--depth <name>", "for DDα and maxDepth (default: spatial)");
  const command = study
    .command("spatial")
    .description("Slavin and Janiszewski's table 2: four classifiers on five summary functions")
    .option("--test <data>", "test on these documents, in place of half of the data")
    .addOption(depth.choices(["mahalanobis", "spatial", "projection"]))
    .option("--max-pages <n>", "pages read of each document (default: 3)", number)
    .option("--space <L,S>", "levels and slopes (default: by cross-validation)", space);
  withPatternOptions(command, "words").action(
    (data: string, flags: WorkFlags & ReportFlags & TableOptions) =>
      withWorkers(flags, async (executor, watching) => {
        const { spatialTable } = await import("../study/spatial/table.js");
        const { tableReport } = await import("../study/spatial/table-report.js");
        const options = { ...flags, ...watching };
        const result = await spatialTable(data, executor, options);
        tellSkipped(result.skipped);
        await present(result, tableReport(result, data), executor, options);
      }),
  );
}
