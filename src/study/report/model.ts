import type { Summary } from "../../model/model.js";
import type { Stored } from "../../model/stored.js";
import { sum } from "../../stats/metrics.js";
import type { Run } from "../../streams/stream.js";
import { countParameters } from "../parameters.js";
import type { Chart, Section } from "./report.js";
import { counted, figure, percentOrDash } from "./wording.js";

/** What a model is made of, and how its networks' training went. */
export function modelSections({ model, bytes }: Stored, title = "Model"): Section[] {
  const { learned, pretrained, total } = countParameters(model);
  const { examples, streamAccuracy } = model.summary;
  const order = model.cascades.balanced.stages.map(({ stream }) => stream);
  const parts = [...new Set([...order, ...Object.keys(learned)])];
  return [
    {
      title,
      note:
        `Learned from ${counted(sum(Object.values(examples)), "document")}; its file has ${(bytes.length / 1e6).toFixed(1)} MB. ` +
        "Streams stand in the order in which they run. A stream's parameters are all the numbers that it has learned.",
      htmlOnly: true,
      table: [
        ["part", "parameters", "held-out accuracy in training"],
        ...parts.map((name) => [
          name,
          figure(learned[name]!),
          percentOrDash(streamAccuracy[name] ?? null),
        ]),
        ...Object.entries(pretrained).map(([name, count]) => [
          `${name}, pretrained`,
          figure(count),
          "",
        ]),
        ["all", figure(total), ""],
      ],
    },
    ...curveSection(model.summary.runs),
  ];
}

function curveSection(byStream: Summary["runs"]): Section[] {
  const runs = Object.entries(byStream).flatMap(([stream, runs]) =>
    runs.map((run) => ({ ...run, name: `${stream}: ${run.name}` })),
  );
  if (runs.length === 0) return [];
  const chart = ({ name, curve, kept }: Run): Chart => {
    const epochs = curve.map((epoch, i) => ({ ...epoch, epoch: i + 1 }));
    return (Plot) => ({
      subtitle: name,
      width: 330,
      height: 220,
      x: { label: "epoch", ticks: Math.min(5, curve.length - 1), tickFormat: "d" },
      y: { label: "loss", grid: true, zero: true },
      marks: [
        Plot.ruleX([kept + 1], { strokeDasharray: "4" }),
        Plot.line(epochs, { x: "epoch", y: "loss", stroke: "var(--accent)", marker: "dot" }),
        Plot.line(epochs, {
          x: "epoch",
          y: (e) => e.validation?.loss,
          stroke: "var(--wrong)",
          marker: "dot",
        }),
      ],
    });
  };
  const rows = runs.map(({ name, curve, kept, parameters }) => [
    name,
    ...[parameters.total, parameters.trained, curve.length].map(figure),
    kept < 0 ? "its start" : kept + 1,
    percentOrDash(curve[kept]?.validation?.accuracy ?? null),
  ]);
  return [
    {
      title: "Loss curves",
      note: "Training loss is blue and validation loss red. The dashed line is the epoch that was kept.",
      htmlOnly: true,
      charts: runs.map(chart),
      table: [
        ["network", "parameters", "trained", "epochs", "kept", "validation accuracy"],
        ...rows,
      ],
    },
  ];
}

/** Each row is a step, the seconds that it took, and how many documents it took them for. */
export function timeSection(steps: [step: string, seconds: number, documents: number][]): Section {
  return {
    title: "Times",
    note: "By the clock, on this run. Features that were cached took no time, so classifying new pages is slower.",
    htmlOnly: true,
    table: [
      ["step", "seconds", "ms a document"],
      ...steps.map(([step, seconds, documents]) => [
        step,
        seconds.toFixed(1),
        ((1000 * seconds) / documents).toFixed(1),
      ]),
    ],
  };
}
