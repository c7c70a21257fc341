import { once } from "node:events";
import { createRequire } from "node:module";
import type { SingleBar } from "cli-progress";
import type { ErrorReport } from "../errors.js";
import type { Progress } from "../model/job.js";
import { holdsFigures } from "../study/report/report.js";

/**
 * A line, or several, that may hold a file's name or a label. Control characters are shown and not
 * obeyed, so no name can start a line of its own.
 */
export function visible(lines: string | string[]): string {
  const escaped = (control: string) =>
    JSON.stringify(control)
      .slice(1, -1)
      .replace(/[^ -~]/, "?");
  return [lines]
    .flat()
    .map((line) => line.replace(/[\p{Cc}\p{Zl}\p{Zp}]/gu, escaped))
    .join("\n");
}

/** Lines of columns: figures to the right, words to the left. */
export function table(rows: (string | number)[][]): string {
  const cells = rows.map((row) => row.map((cell) => visible(String(cell))));
  const widths = cells[0]!.map((_, c) => Math.max(...cells.map((row) => row[c]!.length)));
  const figures = holdsFigures(rows);
  const line = (row: string[]) =>
    row.map((cell, c) => cell[figures[c] ? "padStart" : "padEnd"](widths[c]!));
  return cells.map((row) => line(row).join("  ").trimEnd()).join("\n");
}

/** Writes a result to standard output, and waits if the reader is slow. */
export async function print(text: string): Promise<void> {
  if (process.stdout.isTTY) endProgress();
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, "drain").catch(() => {});
}

/** Writes a message to standard error. */
export function tell(text: string): void {
  endProgress();
  process.stderr.write(`${visible(text)}\n`);
}

export const tellError = ({ message, code }: ErrorReport) => tell(`${message} [${code}]`);

const QUIET_FOR = process.stderr.isTTY ? 300 : 3000;
let shown: { task: string; since: number; total?: number | null; bar?: SingleBar } | undefined;
/** Networks train side by side. The first to report keeps the bar until it is done, or falls silent. */
let followed = { task: "", until: 0 };
const SILENCE = 60_000;

/** A bar with the time left, once a task has lasted a moment. Into a log, it is a line now and then. */
export function showProgress({ task, done, total }: Progress): void {
  if (task.startsWith("training ")) {
    if (task !== followed.task && Date.now() < followed.until) return;
    followed = { task, until: done === total ? 0 : Date.now() + SILENCE };
  }
  if (shown?.task !== task) {
    endProgress();
    shown = { task, since: Date.now() };
  }
  if (shown.total !== total) {
    shown.bar?.stop();
    shown = { task, since: shown.since, total };
  }
  if (!shown.bar && done !== total && Date.now() - shown.since >= QUIET_FOR) {
    const progress: typeof import("cli-progress") = createRequire(import.meta.url)("cli-progress");
    shown.bar = new progress.SingleBar({
      format:
        total === null
          ? `${task} {value}`
          : `${task} [{bar}] {value}/{total}, {eta_formatted} left`,
      // Rounded to 5 seconds, as by default, 178 would be "2m60s".
      formatTime: (seconds, options) =>
        Number.isFinite(seconds) ? progress.Format.TimeFormat(seconds, options, 1) : "some time",
      barsize: 24,
      etaBuffer: 100,
      clearOnComplete: true,
      linewrap: true,
      noTTYOutput: true,
      notTTYSchedule: 10_000,
    });
    shown.bar.start(total ?? Number.MAX_SAFE_INTEGER, done);
  }
  shown.bar?.update(done);
}

export function endProgress(): void {
  shown?.bar?.stop();
  shown = undefined;
}
