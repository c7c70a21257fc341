import { mean, type Spread } from "../../stats/metrics.js";
import type { Curve } from "../curve.js";
import type { Protocol } from "../protocol.js";
import { answerSections, inHtmlOnly, shareAxis } from "./answers.js";
import { modelSections, timeSection } from "./model.js";
import type { Chart, Report } from "./report.js";
import { between, counted, percent, percentOrDash } from "./wording.js";

const FIGURES = {
  accuracy: "accuracy",
  macroF1: "macro F1",
  coverage: "accepted",
  acceptedAccuracy: "right, of accepted",
} as const;
const KEYS = Object.keys(FIGURES) as (keyof typeof FIGURES)[];
const STATISTICS: (keyof Spread)[] = ["median", "mean", "deviation", "min", "max"];

export function protocolReport({ result, answers, last }: Protocol, subject: string): Report {
  const { draws, accuracy, coverage, acceptedAccuracy, examplesPerClass } = result;
  const average = (
    figure: "trained" | "tested" | "duplicates" | "trainingSeconds" | "scoringSeconds",
  ) => mean(draws.map((draw) => draw[figure]));
  const right = acceptedAccuracy ? `, of which ${percent(acceptedAccuracy.median)} right` : "";
  const duplicates = Math.ceil(average("duplicates"));
  return {
    title: "Repeated draws",
    subject,
    summary: [
      `Median accuracy ${percent(accuracy.median)} (${between(accuracy.min, accuracy.max)}) over ${counted(draws.length, "draw")} of ${examplesPerClass} a class.`,
      `Accepted ${percent(coverage.median)}${right}.`,
      ...(duplicates > 0
        ? [
            `About ${counted(duplicates, "duplicate")} of drawn documents went unscored in each draw.`,
          ]
        : []),
    ],
    sections: [
      {
        title: "Draws",
        table: [
          ["draw", "trained on", "scored on", ...Object.values(FIGURES)],
          ...draws.map((draw, i) => [
            i + 1,
            draw.trained,
            draw.tested,
            ...KEYS.map((key) => percentOrDash(draw[key])),
          ]),
          ...STATISTICS.map((name) => [
            name,
            "",
            "",
            ...KEYS.map((key) => percentOrDash(result[key]?.[name] ?? null)),
          ]),
        ],
      },
      ...inHtmlOnly(answerSections(answers), "over all draws"),
      ...modelSections(last, "The last draw's model"),
      timeSection([
        ["training, a draw", average("trainingSeconds"), average("trained")],
        ["classifying, a draw", average("scoringSeconds"), average("tested")],
      ]),
    ],
  };
}

export function curveReport({ result: { points }, answers, last }: Curve, subject: string): Report {
  const sizeOf = ({ share, examplesPerClass }: (typeof points)[number]) =>
    share === null ? examplesPerClass : `${Number((100 * share).toPrecision(4))}%`;
  const oneNetwork = points.every(({ draws }) => draws[0]!.trainingAccuracy !== null);
  const chart =
    (key: keyof typeof FIGURES, subtitle: string): Chart =>
    (Plot) => {
      const line = points.flatMap(({ examplesPerClass: size, [key]: spread }) =>
        spread ? { size, ...spread } : [],
      );
      return {
        subtitle,
        x: {
          type: "log",
          label: "examples a class",
          ticks: points.map((point) => point.examplesPerClass),
          tickFormat: "d",
          inset: 10,
        },
        y: { ...shareAxis(FIGURES[key]), nice: true },
        marks: [
          Plot.areaY(line, {
            x: "size",
            y1: "min",
            y2: "max",
            fill: "var(--accent)",
            fillOpacity: 0.2,
          }),
          Plot.line(line, { x: "size", y: "mean", stroke: "var(--accent)", marker: "circle" }),
        ],
      };
    };
  const rows = points.map((point) => [
    sizeOf(point),
    Math.round(point.trained),
    ...(oneNetwork ? [percent(mean(point.draws.map((draw) => draw.trainingAccuracy!)))] : []),
    ...KEYS.map((key) => percentOrDash(point[key]?.mean ?? null)),
    between(point.accuracy.min, point.accuracy.max),
    mean(point.draws.map(({ trainingSeconds }) => trainingSeconds)).toFixed(1),
  ]);
  const ends = [...new Set([points[0]!, points.at(-1)!])].map(
    (point) => `${percent(point.accuracy.mean)} from ${sizeOf(point)} of each class`,
  );
  return {
    title: "Learning curve",
    subject,
    summary: [
      `Mean accuracy over ${counted(points[0]!.draws.length, "draw")}: ${ends.join(", and ")}.`,
    ],
    sections: [
      {
        title: "Accuracy against training size",
        note: "Lines are means over the draws, and bands reach from the lowest to the highest. A class with fewer examples gives all that it has.",
        charts: [
          chart("accuracy", "Best guesses that are right"),
          chart("coverage", "Documents that need no review"),
        ],
        table: [
          [
            "a class",
            "trained on",
            ...(oneNetwork ? ["training accuracy"] : []),
            ...Object.values(FIGURES),
            "range of accuracy",
            "seconds to train",
          ],
          ...rows,
        ],
      },
      ...inHtmlOnly(answerSections(answers), "at the largest size"),
      ...modelSections(last, "The last draw's model"),
    ],
  };
}
