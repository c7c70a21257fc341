import { SUMMARIES } from "../../stats/spatial/summaries.js";
import type { Report } from "../report/report.js";
import { counted, percent } from "../report/wording.js";
import { type Cell, ROWS, type SpatialTable } from "./table.js";

export function tableReport(result: SpatialTable, subject: string): Report {
  const { cells, best, classes, train, test } = result;
  const grid = (show: (cell: Cell) => string) => [
    ["classifier", ...SUMMARIES],
    ...Object.entries(ROWS).map(([row, name]) => [
      name,
      ...cells.filter(({ classifier }) => classifier === row).map(show),
    ]),
  ];
  return {
    title: "Point-process classifiers",
    subject,
    summary: [
      `Trained on ${counted(train, "document")} of ${classes.length} classes, and tested on ${test}.`,
      `Best: ${ROWS[best.classifier]} on ${best.function}, ${percent(best.accuracy)}. It was picked on the test documents, so expect a little less of it.`,
    ],
    sections: [
      { title: "Accuracy", table: grid(({ accuracy }) => accuracy.toFixed(4)) },
      {
        title: "Levels and slopes (L,S)",
        note: "Over how many intervals each curve's level and slope were taken.",
        table: grid(({ space }) => `${space.levels},${space.slopes}`),
      },
    ],
  };
}
