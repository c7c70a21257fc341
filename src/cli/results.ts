import { stringify } from "csv-stringify/sync";
import { bestGuess, type Result } from "../model/classify.js";
import { percent } from "../study/report/wording.js";
import { visible } from "./terminal.js";

/** How `classify` writes its results. */
export interface Format {
  header?: string;
  /** Null where the format has no place for the result. */
  line(result: Result): string | null;
}

/** A cell that a spreadsheet would run as a formula is marked as text. */
const row = (cells: unknown[]) =>
  stringify([cells], { escape_formulas: true, eof: false, quoted_match: /[;\t\r]|^\s/ });

/** What a format needs to know of the run. */
interface Run {
  classes: string[];
  /** The model's hash. */
  model: string;
  perPage?: boolean;
}

export const FORMATS = {
  json: (): Format => ({ line: (result) => JSON.stringify(result) }),

  csv: ({ model, perPage }: Run): Format => ({
    header: row([
      "file",
      "label",
      "reason",
      "confidence",
      "bestGuess",
      "pageCount",
      "sha256",
      "error",
      ...(perPage ? ["pages"] : []),
      "model",
    ]),
    line(result) {
      if ("error" in result) {
        const error = `${result.error.code}: ${result.error.message}`;
        return row([result.file, "", "", "", "", "", "", error, ...(perPage ? [""] : []), model]);
      }
      const { file, label, reason, confidence, pageCount, sha256 } = result;
      const pages = perPage
        ? [result.pages.map((page) => `${page.page}: ${page.label ?? "?"}`).join(" | ")]
        : [];
      return row([
        file,
        label,
        reason,
        confidence.toFixed(4),
        bestGuess(result),
        pageCount,
        sha256,
        "",
        ...pages,
        model,
      ]);
    },
  }),

  text: ({ classes, perPage }: Run): Format => {
    const width = Math.max(...classes.map((name) => name.length));
    const columns = (label: string | null, confidence: string, rest: string) =>
      `${(label ?? "?").padEnd(width)} ${confidence.padStart(4)}  ${rest}`;
    return {
      line(result) {
        if ("error" in result) return null;
        const { file, label, reason, confidence, pages } = result;
        const doubt = reason === "low-confidence" ? `perhaps ${bestGuess(result)}` : reason;
        const lines = [columns(label, percent(confidence, 0), doubt ? `${file} (${doubt})` : file)];
        for (const page of perPage ? pages : []) {
          lines.push(columns(page.label, percent(page.confidence, 0), `  page ${page.page}`));
        }
        return visible(lines);
      },
    };
  },
};
