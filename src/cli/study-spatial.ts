import { type Command, InvalidArgumentError, Option } from "commander";
import type { Space } from "../stats/depth/location-slope.js";
import type { Cell, TableOptions } from "../study/spatial/table.js";
import { reportSkipped, withPatternOptions } from "./compare.js";
import type { WorkFlags } from "./options.js";
import { counted, percent, print, table } from "./terminal.js";
import { withWorkers } from "./work.js";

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
    .option("--space <L,S>", "levels and slopes (default: by cross-validation)", space);
  withPatternOptions(command, "words").action(
    (data: string, flags: WorkFlags & TableOptions & { json?: boolean }) =>
      withWorkers(flags, async (executor, watching) => {
        const { ROWS, spatialTable } = await import("../study/spatial/table.js");
        const result = await spatialTable(data, executor, { ...flags, ...watching });
        reportSkipped(result.skipped);
        if (flags.json) return print(JSON.stringify(result));

        const { cells, best, classes, train, test } = result;
        const functions = [...new Set(cells.map((cell) => cell.function))];
        const grid = (title: string, show: (cell: Cell) => string) =>
          table([
            [title, ...functions],
            ...Object.entries(ROWS).map(([row, name]) => [
              name,
              ...cells.filter(({ classifier }) => classifier === row).map(show),
            ]),
          ]);
        const row = ROWS[best.classifier as keyof typeof ROWS];
        await print(
          [
            grid("Accuracy", ({ accuracy }) => accuracy.toFixed(4)),
            grid("L,S", ({ space }) => `${space.levels},${space.slopes}`),
            `Trained on ${counted(train, "document")} of ${classes.length} classes, and tested on ${test}.\n` +
              `Best: ${row} on ${best.function}, ${percent(best.accuracy)}.`,
          ].join("\n\n"),
        );
      }),
  );
}
