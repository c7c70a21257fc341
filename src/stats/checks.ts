// `pagesort/stats` is public, and bad input must not come back as NaN or as another estimator.
import { PagesortError } from "../errors.js";

export function refuse(problem: string): never {
  throw new PagesortError("BAD_DATA", problem, { remedy: "see docs/layout.md" });
}

export function checkChoice(what: string, choice: string, choices: readonly string[]): void {
  if (choices.includes(choice)) return;
  const remedy = `choose one of ${choices.join(", ")}`;
  throw new PagesortError("BAD_OPTION", `there is no ${what} "${choice}"`, { remedy });
}

/** Throws unless the row is `length` finite numbers. */
export function checkRow(what: string, row: ArrayLike<number>, length: number): void {
  if (row.length !== length) refuse(`a ${what} has ${row.length} values, not ${length}`);
  for (let k = 0; k < length; k++)
    if (!Number.isFinite(row[k])) refuse(`a ${what} holds ${row[k]}`);
}

/** Throws unless there are rows, all of one length that is `least` or more, and all finite. */
export function checkRows(what: string, rows: ArrayLike<number>[], least = 1): void {
  if (rows.length === 0) refuse(`there is no ${what}`);
  for (const row of rows) checkRow(what, row, Math.max(rows[0]!.length, least));
}
