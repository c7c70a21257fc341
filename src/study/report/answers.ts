// The sections that every report of right and wrong answers has.
import {
  coverageCurve,
  isRight,
  type Metrics,
  measure,
  mistakesOf,
  reliability,
  sum,
  wilson,
} from "../../stats/metrics.js";
import type { Answer } from "../evaluate.js";
import type { Chart, Section } from "./report.js";
import { between, counted, figure, percent } from "./wording.js";

const MISTAKES_SHOWN = 25;
/** A larger matrix cannot be read, so it is cut down to the classes with the most mistakes. */
const MAX_CLASSES_PLOTTED = 30;
const MAX_POINTS = 400;

/** An axis of shares, labelled as percentages. */
export const shareAxis = (label: string, domain?: [number, number]) => ({
  label,
  domain,
  grid: true,
  tickFormat: "~%",
});

/** Room for an axis of names, which are cut short at `MAX_NAME` letters. */
export function nameAxis(names: string[], label: string | null = null) {
  const tickFormat = (name: string) =>
    [...name].length > MAX_NAME ? `${[...name].slice(0, MAX_NAME - 1).join("")}…` : name;
  const room = 30 + 6.5 * Math.max(...names.map((name) => tickFormat(name).length));
  return { axis: { type: "band" as const, domain: names, label, tickFormat, tickSize: 0 }, room };
}
const MAX_NAME = 44;

/**
 * Scores by class, confusion, confidence and the worst mistakes. Where a document was answered for
 * several times, as over several draws, intervals count it once.
 */
export function answerSections(answers: Answer[]): Section[] {
  const metrics = measure(answers);
  return [
    classSection(metrics, answers),
    ...confusionSection(metrics),
    {
      title: "Confidence",
      note:
        "Left: a calibrated model's points lie on the diagonal; bars are 95% intervals. " +
        "Right: what each threshold would give; the dot is the one in use. " +
        `The calibration error is ${metrics.calibrationError.toFixed(3)}.`,
      charts: [reliabilityChart(answers), coverageChart(answers, metrics)],
    },
    ...mistakeSection(answers),
  ];
}

/** The same sections as an appendix to a study, whose titles say which answers they are of. */
export function inHtmlOnly(sections: Section[], which: string): Section[] {
  return sections.map((section) => ({
    ...section,
    title: `${section.title}, ${which}`,
    htmlOnly: true,
  }));
}

const documentsIn = (answers: Answer[]) => new Set(answers.map(({ source }) => source)).size;

function classSection({ perClass }: Metrics, answers: Answer[]): Section {
  const rows = Object.entries(perClass).map(([name, { precision, recall, f1 }]) => {
    const guessed = documentsIn(answers.filter(({ guess }) => guess === name));
    const own = documentsIn(answers.filter(({ truth }) => truth === name));
    const share = (value: number, count: number) =>
      count === 0 ? ["–", "–"] : [percent(value), between(...wilson(value, count))];
    return [name, own, ...share(precision, guessed), ...share(recall, own), percent(f1)];
  });
  const header = [
    "class",
    "documents",
    "precision",
    "95% interval",
    "recall",
    "95% interval",
    "F1",
  ];
  return {
    title: "Classes",
    note: "Of best guesses, accepted or not. Precision is how often a guess of this class is right, and recall how many of its documents are found.",
    table: [header, ...rows],
  };
}

/** The matrix of the most confused classes. There is none if nothing was guessed. */
export function confusionCharts(confusion: Metrics["confusion"], subtitle?: string): Chart[] {
  const hits = Object.keys(confusion)
    .map((name) => ({ truth: name, guess: name, count: confusion[name]![name]! }))
    .filter(({ count }) => count > 0);
  const all = [...mistakesOf({ confusion }), ...hits];
  const worstFirst = all.flatMap(({ truth, guess }) => [truth, guess]);
  const names = [...new Set(worstFirst)].slice(0, MAX_CLASSES_PLOTTED).sort();
  if (names.length === 0) return [];
  const cells = all
    .filter(({ truth, guess }) => names.includes(truth) && names.includes(guess))
    .map((cell) => ({ ...cell, share: cell.count / sum(Object.values(confusion[cell.truth]!)) }));
  const { axis, room } = nameAxis(names);
  const longest = Math.max(...cells.map(({ count }) => figure(count).length));
  const side = names.length * Math.max(names.length > 20 ? 28 : 36, 9 * longest);
  const matrix: Chart = (Plot) => ({
    subtitle,
    width: room + side + 20,
    height: 0.8 * room + side + 30,
    marginLeft: room,
    marginTop: 10,
    marginBottom: 0.8 * room + 20,
    x: { ...axis, tickRotate: -45, label: "best guess" },
    y: { ...axis, label: "true class" },
    marks: [
      Plot.frame({ stroke: "var(--rule)" }),
      ...[true, false].map((right) =>
        Plot.cell(
          cells.filter(({ truth, guess }) => (truth === guess) === right),
          {
            x: "guess",
            y: "truth",
            fill: `var(--${right ? "accent" : "wrong"})`,
            fillOpacity: ({ share }) => 0.55 * Math.sqrt(share),
          },
        ),
      ),
      Plot.text(cells, { x: "guess", y: "truth", text: "count" }),
    ],
  });
  return [matrix];
}

function confusionSection({ confusion, perClass }: Metrics): Section[] {
  const charts = confusionCharts(confusion);
  if (charts.length === 0) return [];
  const classes = Object.keys(confusion).length;
  const cut =
    classes > MAX_CLASSES_PLOTTED
      ? ` These are the ${MAX_CLASSES_PLOTTED} most confused of ${classes} classes.`
      : "";
  const frequent = mistakesOf({ confusion })
    .slice(0, 5)
    .map(({ truth, guess, count }) => [
      `${truth} taken for ${guess}`,
      `${count} of ${perClass[truth]!.support}`,
    ]);
  return [
    {
      title: "Confusion",
      note: `Each cell counts answers, and is shaded by its share of the row.${cut}`,
      charts,
      table: frequent.length > 0 ? [["most frequent mistakes", "answers"], ...frequent] : undefined,
    },
  ];
}

function reliabilityChart(answers: Answer[]): Chart {
  const repeats = answers.length / documentsIn(answers);
  const bins = reliability(answers).map((bin) => {
    const [low, high] = wilson(bin.accuracy, bin.count / repeats);
    return { ...bin, low, high };
  });
  return (Plot) => ({
    subtitle: "Reliability",
    x: shareAxis("confidence", [0, 1]),
    y: shareAxis("right", [0, 1]),
    r: { range: [0, 9] },
    marks: [
      Plot.line([0, 1], {
        x: Plot.identity,
        y: Plot.identity,
        strokeOpacity: 0.4,
        strokeDasharray: "4",
      }),
      Plot.ruleX(bins, { x: "confidence", y1: "low", y2: "high", stroke: "var(--accent)" }),
      Plot.dot(bins, { x: "confidence", y: "accuracy", r: "count", fill: "var(--accent)" }),
    ],
  });
}

function coverageChart(answers: Answer[], { coverage, acceptedAccuracy }: Metrics): Chart {
  const curve = coverageCurve(answers);
  const step = Math.ceil(curve.length / MAX_POINTS);
  const points = curve.filter((_, i) => (curve.length - 1 - i) % step === 0);
  const lowest = Math.min(0.9, ...points.map(({ accuracy }) => accuracy));
  const chosen = acceptedAccuracy === null ? [] : [{ coverage, accuracy: acceptedAccuracy }];
  const at = { x: "coverage", y: "accuracy" };
  return (Plot) => ({
    subtitle: "Accuracy against coverage",
    x: shareAxis("documents accepted", [0, 1]),
    y: { ...shareAxis("right, of those accepted", [lowest, 1]), nice: true },
    marks: [
      Plot.line(points, { ...at, stroke: "var(--accent)", strokeWidth: 2 }),
      Plot.dot(chosen, { ...at, r: 5, fill: "currentColor" }),
    ],
  });
}

function mistakeSection(answers: Answer[]): Section[] {
  const worst = new Map<string, Answer>();
  for (const answer of answers.toSorted((a, b) => b.confidence - a.confidence)) {
    if (!isRight(answer) && !worst.has(answer.source.name)) worst.set(answer.source.name, answer);
  }
  if (worst.size === 0) return [];
  const pictures = [...worst.values()]
    .slice(0, MISTAKES_SHOWN)
    .map(({ source, truth, guess, confidence, accepted }) => ({
      source,
      caption: [
        guess === null ? `${truth}, with no guess` : `${truth} taken for ${guess}`,
        `${accepted ? "Accepted" : "Refused"} at a confidence of ${confidence.toFixed(2)}`,
        source.name,
      ],
    }));
  const note = `The ${pictures.length} most confident, of ${counted(worst.size, "document")} with a wrong answer. Some may be wrong labels.`;
  return [{ title: "Worst mistakes", note, pictures }];
}
