import { blend } from "../../stats/calibration.js";
import { SUMMARIES, type Summary } from "../../stats/spatial/summaries.js";
import type { Report, Section } from "../report/report.js";
import { counted, percent, percentOrDash } from "../report/wording.js";
import { curveChart, patternChart } from "./charts.js";
import type { Comparison, Difference } from "./compare.js";
import type { Patterned } from "./patterns.js";

/** From this accuracy, layout alone is taken to separate classes. */
const SEPARATE = 0.95;
const SIGNIFICANT = 0.05;
/** So many of a class's patterns and curves are drawn. */
const PATTERNS = 3;
const CURVES = 30;
const NAMED_PAIRS = 3;
/** All those of 16 classes. */
const LISTED_PAIRS = 120;

const hardestFirst = (pairs: Difference[]) =>
  pairs.toSorted((a, b) => (a.accuracy ?? 1) - (b.accuracy ?? 1) || b.p - a.p || a.T - b.T);

const isSeparate = ({ accuracy }: Difference) => accuracy !== null && accuracy >= SEPARATE;

function verdictOn(difference: Difference): string {
  if (isSeparate(difference)) return "separable";
  const { p, accuracy, classes } = difference;
  const halfWayFromChance = (1 + 1 / classes.length) / 2;
  if (p > SIGNIFICANT && (accuracy ?? 0) <= halfWayFromChance) return "no difference shown";
  return accuracy === null ? "differ" : "differ, but overlap";
}

function summaryOf({ all, pairs, function: name, permutations }: Comparison): string[] {
  const differ = all.p <= SIGNIFICANT ? "differ" : "are not shown to differ";
  const test = `The classes' ${name} functions ${differ}: T = ${all.T.toFixed(1)}, p = ${chance(all.p)}, from ${counted(permutations, "permutation")}.`;
  if (all.accuracy === null)
    return [test, "To try sorting them by layout, give five different documents of each class."];
  const hard = hardestFirst(pairs.filter((pair) => !isSeparate(pair)));
  const worst = hard.slice(0, NAMED_PAIRS).map(({ classes }) => classes.join(" and "));
  return [
    test,
    `The layout stream put ${percent(all.accuracy)} of documents that it had not seen in the right class.`,
    hard.length === 0
      ? "Layout alone separates every pair of classes."
      : `Layout alone does not separate ${hard.length} of ${counted(pairs.length, "pair")}, above all ${worst.join("; ")}. Train with further streams, or more examples.`,
  ];
}

const chance = (p: number) => p.toFixed(p < 0.001 ? 5 : 3);

export function comparisonReport(
  comparison: Comparison,
  documents: Patterned[],
  subject: string,
): Report {
  const { all, pairs, function: tested, weighted } = comparison;
  const listed = hardestFirst(pairs).slice(0, LISTED_PAIRS);
  const cut =
    pairs.length > LISTED_PAIRS
      ? `, with the hardest ${LISTED_PAIRS} of ${counted(pairs.length, "pair")}`
      : "";
  const row = (name: string, difference: Difference) => [
    name,
    difference.T.toFixed(1),
    chance(difference.p),
    percentOrDash(difference.accuracy),
    verdictOn(difference),
  ];
  const classes = all.classes.map((name) => {
    const members = documents
      .filter(({ label }) => label === name)
      .map(({ patterns }) => patterns[0]!);
    const weights = members.map(({ x }) => (weighted ? x.length + 1e-9 : 1));
    const total = weights.reduce((sum, weight) => sum + weight);
    const mean = (summary: Summary) =>
      blend(
        members.map((pattern) => pattern[summary]),
        weights.map((weight) => weight / total),
      );
    return { name, members, mean };
  });
  const top = documents.reduce((most, { patterns }) => Math.max(most, ...patterns[0]![tested]), 0);
  const ofClass = ({ name, members, mean }: (typeof classes)[number]): Section => ({
    title: name,
    note: `${counted(members.length, "document")}. Up to ${CURVES} curves and their class's mean, then some patterns.`,
    charts: [
      curveChart(
        tested,
        [
          { name, curves: members.slice(0, CURVES).map((pattern) => pattern[tested]) },
          { name, curves: [mean(tested)], bold: true },
        ],
        { colours: ["var(--accent)"], top },
      ),
      ...members
        .slice(0, PATTERNS)
        .map(({ x, y }) => patternChart(counted(x.length, "point"), x, y)),
    ],
  });
  return {
    title: "Layouts compared",
    subject,
    summary: summaryOf(comparison),
    sections: [
      {
        title: `Studentized permutation test on ${tested}${cut}`,
        note: `A small p says that the curves of the classes' first pages differ, however slightly; it is not corrected for the number of pairs. "Told apart" is the layout stream's cross-validated accuracy among just those classes, and from ${percent(SEPARATE, 0)} they count as separable.`,
        table: [
          ["classes", "T", "p", "told apart", "layouts"],
          row("all", all),
          ...listed.map((pair) => row(pair.classes.join(" / "), pair)),
        ],
      },
      {
        title: "Each class's mean curves",
        charts: SUMMARIES.map((summary) =>
          curveChart(
            summary,
            classes.map(({ name, mean }) => ({ name, curves: [mean(summary)], bold: true })),
          ),
        ),
      },
      ...classes.map(ofClass),
    ],
  };
}
