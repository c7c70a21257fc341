import type { Ablation } from "../ablate.js";
import { BINS, LEAST_POWER } from "../stream-looks.js";
import { answerSections, confusionCharts, inHtmlOnly, nameAxis, shareAxis } from "./answers.js";
import { timeSection } from "./model.js";
import type { Chart, Report, Section } from "./report.js";
import { counted, figure, percent, points, pValue } from "./wording.js";

type Result = Ablation["result"];
const SCALES = ["uncalibrated", "calibrated"] as const;
const COLOURS = ["var(--faint)", "var(--wrong)", "var(--accent)"];

export function ablationReport({ result, answers }: Ablation, subject: string): Report {
  const { documents, folds, combinations, effects, streams, overlap } = result;
  const names = Object.keys(streams);
  const stackings = Object.keys(combinations[0]!.stackings);
  const nameOf = (some: string[]) => {
    const out = names.filter((name) => !some.includes(name));
    if (out.length === 0) return "all";
    return out.length === 1 && some.length > 2 ? `all but ${out[0]}` : some.join("+");
  };
  const whole = combinations.find((each) => each.streams.length === names.length)!.stackings;
  const text = effects
    .filter(({ added }) => added === "text")
    .sort((a, b) => b.to.length - a.to.length)[0];
  const each = (phrase: (stacking: string) => string) =>
    stackings.map((stacking) => `${phrase(stacking)} ${stacking}`).join(", ");
  const gain = ({ gain, p }: { gain: number; p: number }) =>
    `${points(gain)} points (p ${pValue(p)})`;

  const dots = combinations.flatMap((row) =>
    Object.entries(row.stackings).map(([stacking, { accuracy }]) => ({
      name: nameOf(row.streams),
      stacking,
      accuracy,
    })),
  );
  const { axis, room } = nameAxis(combinations.map((row) => nameOf(row.streams)));
  const chart: Chart = (Plot) => ({
    width: room + 480,
    height: 70 + 20 * combinations.length,
    marginLeft: room,
    x: { ...shareAxis("accuracy"), nice: true },
    y: { ...axis, type: "point", grid: true },
    color: { domain: stackings, range: COLOURS.slice(-stackings.length) },
    symbol: { domain: stackings, legend: true },
    marks: [
      Plot.dot(dots, { x: "accuracy", y: "name", stroke: "stacking", symbol: "stacking", r: 4 }),
    ],
  });
  return {
    title: "Ablation",
    subject,
    summary: [
      `All streams, on ${counted(documents, "document")}${folds ? ` in ${folds} folds` : ""}: ${each((stacking) => percent(whole[stacking]!.accuracy))}.`,
      ...(text
        ? [
            `Adding text to ${nameOf(text.to).replace("all but text", "all the others")}: ${each((stacking) => gain(text.stackings[stacking]!))}.`,
          ]
        : []),
    ],
    sections: [
      {
        title: "Accuracy of each combination",
        note: "Each combination has a stack of its own, with no early exit. Uncalibrated, the streams' outputs are stacked as they come.",
        charts: [chart],
        table: [
          ["streams", ...stackings, "parameters"],
          ...combinations.map((row) => [
            nameOf(row.streams),
            ...Object.values(row.stackings).map(({ accuracy }) => percent(accuracy)),
            figure(row.parameters),
          ]),
        ],
      },
      {
        title: "What a stream adds",
        note: "In points of accuracy. p is the chance of so large a change if the stream made no difference (McNemar's test).",
        table: [
          ["stream", "added to", ...stackings.flatMap((stacking) => [stacking, "p"])],
          ...effects.map((row) => [
            row.added,
            nameOf(row.to).replace(`all but ${row.added}`, "all the others"),
            ...Object.values(row.stackings).flatMap(({ gain, p }) => [points(gain), pValue(p)]),
          ]),
        ],
      },
      {
        title: "Each stream's accuracy a class",
        note: "On the first page that it applies to.",
        table: [
          ["class", ...names],
          ...Object.keys(streams[names[0]!]!.perClass).map((label) => [
            label,
            ...names.map((name) => percent(streams[name]!.perClass[label]!)),
          ]),
          ["all classes", ...names.map((name) => percent(streams[name]!.accuracy))],
        ],
      },
      {
        title: "Overlap of right answers",
        note: "Of the documents that the row's stream gets right, the share that the column's gets right too. A low row has most to add.",
        table: [
          ["stream", "right", ...names],
          ...names.map((row) => [
            row,
            overlap[row]![row]!.both,
            ...names.map((column) => percent(overlap[row]![column]!.share)),
          ]),
        ],
      },
      {
        title: "Each stream's confusion",
        charts: names.flatMap((name) => confusionCharts(streams[name]!.confusion, name)),
      },
      ...histogramSections(streams),
      ...inHtmlOnly(answerSections(answers), "with all streams calibrated"),
      timeSection(
        Object.entries(result.seconds).map(([step, seconds]) => [step, seconds, documents]),
      ),
    ],
  };
}

function histogramSections(streams: Result["streams"]): Section[] {
  const small = { width: 330, height: 230, marginRight: 20 };
  const bins = (counts: number[], from: number, to: number) =>
    counts.map((count, bin) => ({
      count,
      x1: from + ((to - from) * bin) / BINS,
      x2: from + ((to - from) * (bin + 1)) / BINS,
    }));
  const chart =
    (name: string, x: object, bars: (scale: (typeof SCALES)[number]) => object[]): Chart =>
    (Plot) => ({
      ...small,
      subtitle: name,
      x,
      y: { label: null, ticks: 2, grid: true, tickFormat: "~s" },
      fy: { domain: SCALES, label: null, axis: null, padding: 0.25 },
      color: { type: "identity" },
      marks: [
        Plot.rectY(
          SCALES.flatMap((scale) => bars(scale).map((bar) => ({ ...bar, scale }))),
          { x1: "x1", x2: "x2", y: "count", fy: "scale", fill: "fill" },
        ),
        Plot.text(SCALES, { fy: Plot.identity, frameAnchor: "top", dy: -12 }),
      ],
    });
  const filled = (bars: object[], fill: string) =>
    bars.map((bar) => ({ ...bar, fill: `var(--${fill})` }));
  const entries = Object.entries(streams);
  return [
    {
      title: "Each stream's confidence",
      note: "The chance that it gives its best guess. Right answers are blue and wrong ones red.",
      htmlOnly: true,
      charts: entries.map(([name, stream]) =>
        chart(name, { label: "confidence", domain: [0, 1], ticks: 5 }, (scale) => [
          ...filled(bins(stream[scale].wrong, 0, 1), "wrong"),
          ...filled(bins(stream[scale].right, 0, 1), "accent"),
        ]),
      ),
      table: [
        ["calibration error", ...Object.keys(streams)],
        ...SCALES.map((scale) => [
          scale,
          ...entries.map(([, stream]) => stream[scale].calibrationError.toFixed(3)),
        ]),
      ],
    },
    {
      title: "Each stream's outputs",
      note: "The chance that it gives every class, on a scale of powers of ten. Streams whose shapes differ are hard to stack. The first bin holds all that are smaller too.",
      charts: entries.map(([name, stream]) =>
        chart(name, { label: "log₁₀ of the chance", domain: [LEAST_POWER, 0], ticks: 5 }, (scale) =>
          filled(bins(stream[scale].outputs, LEAST_POWER, 0), "accent"),
        ),
      ),
    },
  ];
}
