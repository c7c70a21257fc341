import { mean } from "../../stats/metrics.js";
import type { Tuning } from "../tune.js";
import { answerSections, inHtmlOnly, shareAxis } from "./answers.js";
import type { Chart, Report } from "./report.js";
import { counted, figure, percent, percentOrDash, pValue } from "./wording.js";

const MAX_PLOTTED = 30;

const typed = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));
/** As one word for a POSIX shell. */
const quoted = (word: string) =>
  /^[\w.,=/+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export function tuneReport({ result, answers }: Tuning, subject: string): Report {
  const { best, candidates, documents } = result;
  const { accuracy, folds } = candidates[0]!;
  const options = Object.entries(best).map(
    ([key, value]) => `--set ${quoted(`${key}=${typed(value)}`)}`,
  );
  const close = candidates.slice(1).filter(({ againstBest }) => againstBest.p >= 0.05).length;
  const plotted = candidates
    .slice(0, MAX_PLOTTED)
    .map((candidate, i) => ({ rank: i + 1, ...candidate.accuracy }));
  const chart: Chart = (Plot) => ({
    height: 70 + 20 * plotted.length,
    x: { ...shareAxis("accuracy"), nice: true },
    y: { type: "point", label: "rank" },
    marks: [
      Plot.ruleY(plotted, { y: "rank", x1: "min", x2: "max", stroke: "var(--accent)" }),
      Plot.dot(plotted, { y: "rank", x: "mean", fill: "var(--accent)", r: 4 }),
    ],
  });
  const header = [
    "rank",
    ...Object.keys(best),
    "accuracy",
    "deviation",
    "macro F1",
    "accepted",
    "right, of accepted",
    "p",
    "parameters",
    "seconds a fold",
  ];
  const rows = candidates.map((candidate, i) => [
    i + 1,
    ...Object.values(candidate.set).map(typed),
    percent(candidate.accuracy.mean),
    percent(candidate.accuracy.deviation),
    percent(candidate.macroF1.mean),
    percent(candidate.coverage.mean),
    percentOrDash(candidate.acceptedAccuracy?.mean ?? null),
    i === 0 ? "" : pValue(candidate.againstBest.p),
    figure(candidate.folds[0]!.parameters),
    mean(candidate.folds.map(({ seconds }) => seconds)).toFixed(1),
  ]);
  return {
    title: "Tuning",
    subject,
    summary: [
      `Best of ${candidates.length}, at ${percent(accuracy.mean)} over ${counted(folds.length, "fold")} of ${counted(documents, "document")}: ${options.join(" ")}`,
      ...(close > 0 ? [`Others that are within chance of it: ${close}.`] : []),
      "The winner's figure flatters it, so measure it on other documents.",
    ],
    sections: [
      {
        title: "Settings",
        note: "Means over the folds; lines reach from the worst fold to the best. p is the chance of so large a gap to the winner if both were equally good (McNemar's test).",
        charts: [chart],
        table: [header, ...rows],
      },
      ...inHtmlOnly(answerSections(answers), "with the best settings"),
    ],
  };
}
