import { quantile } from "./lines.js";
import { lengthOf, type Row } from "./rows.js";

/** Rows at least this long, side by side, are columns of prose and not the cells of a table. */
const PROSE = 16;

/**
 * Groups rows into lines of text, in reading order: down the page, with a table's or a form's cells
 * side by side, but down each column of prose before the next.
 */
export function readingOrder(rows: Row[]): Row[][] {
  const skew = quantile(
    rows.map((row) => row.slope),
    0.5,
  );
  const level = (row: Row) => row.baseline - skew * row.left;
  const downwards = rows.toSorted((a, b) => level(a) - level(b));
  const prose = downwards.filter((row) => lengthOf(row) >= PROSE);
  const opensColumn = (row: Row) =>
    lengthOf(row) >= PROSE &&
    prose.some(
      (other) => other.left > row.right && Math.abs(level(other) - level(row)) < 1.5 * row.ascent,
    );

  const waiting = new Set(downwards);
  const column = (first: Row): Row[] => {
    const found = [first];
    for (const row of waiting) {
      const drop = (level(row) - level(found.at(-1)!)) / first.ascent;
      if (drop > 4) break;
      if (drop < 0.5 || row.left > first.right || row.right < first.left) continue;
      if (row.right > first.right + 8 * first.ascent) break;
      found.push(row);
    }
    return found;
  };

  const lines: Row[][] = [];
  for (const top of waiting) {
    const line = [...waiting]
      .filter((row) => level(row) - level(top) < 0.6 * Math.min(row.ascent, top.ascent))
      .sort((a, b) => a.left - b.left);
    const columns = line.map((row, i) =>
      i === 0 || line.slice(0, i).some(opensColumn) ? column(row) : [row],
    );
    const isProse = opensColumn(line[0]!) && columns[0]!.length >= 4;
    for (const group of isProse ? columns.flat().map((row) => [row]) : [line]) {
      const fresh = group.filter((row) => waiting.delete(row));
      if (fresh.length > 0) lines.push(fresh);
    }
  }
  return lines;
}
