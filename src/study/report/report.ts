import type * as Plotting from "@observablehq/plot";
import type { Box } from "../../pages/page.js";
import type { Source } from "../../pages/scan.js";

/** What a command found, in a form that both the terminal and the HTML file can show. */
export interface Report {
  title: string;
  /** What was studied, such as the data set's path. */
  subject: string;
  /** The answer, in a sentence or a few. It opens the HTML file, and ends the terminal's output. */
  summary: string[];
  sections: Section[];
}

/** The terminal shows a section's table. The HTML file shows all of it. Every string stays text. */
export interface Section {
  title: string;
  /** How to read it. */
  note?: string;
  /** Rows of cells, the first being the header. */
  table?: Cell[][];
  /** Keeps a long or minor table out of the terminal. */
  htmlOnly?: boolean;
  /** Shown side by side, as far as they fit. */
  charts?: Chart[];
  pictures?: Picture[];
}

export type Cell = string | number;

/**
 * Options for Observable Plot. It is handed over rather than imported, so that only a report pays to
 * load it. `"var(--accent)"`, `"var(--wrong)"` and `"currentColor"` suit both light and dark.
 * @example (Plot) => ({ subtitle: "Loss", marks: [Plot.lineY(losses, { stroke: "var(--accent)" })] })
 */
export type Chart = (Plot: typeof Plotting) => Plotting.PlotOptions;

/** A page of a document, or the opening words of plain text. */
export interface Picture {
  source: Source;
  /** By default the first that is not blank. */
  page?: number;
  /** Lines under it. The first is in bold. */
  caption: string[];
  /** In pixels; by default that of a thumbnail. */
  width?: number;
  /** Drawn over the upright page. */
  boxes?: Box[];
}

/** For each column, whether it is of figures, which are set to the right. */
export function holdsFigures([header = [], ...rows]: Cell[][]): boolean[] {
  const isFigure = (cell: Cell = "") => /^[-+−–<>≤ ]*(\d|$)/.test(`${cell}`);
  return header.map((_, c) => c > 0 && rows.every((row) => isFigure(row[c])));
}
