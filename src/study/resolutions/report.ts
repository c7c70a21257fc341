import type { Size } from "../../pages/page.js";
import { answerSections, inHtmlOnly, shareAxis } from "../report/answers.js";
import type { Chart, Report, Section } from "../report/report.js";
import { counted, figure, percent, percentOrDash } from "../report/wording.js";
import type { Resolutions } from "./study.js";
import type { SizeTimings } from "./timing.js";

const NAMES = ["", "1 (⅛)", "2 (¼)", "3 (½)", "full"];

const sized = ({ width, height }: Size) => `${width}×${height}`;
const times = (ratio: number) => `${ratio.toFixed(2)}×`;

export function resolutionsReport({ result, answers }: Resolutions, subject: string): Report {
  const { accuracies, timings } = result;
  const summary = [
    ...accuracies.map(
      ({ resolution, accuracy, oneAgainstRest, tested }) =>
        `Resolution ${NAMES[resolution]}: ${percent(accuracy)} of ${counted(tested, "document")} right, which equation 6 makes ${percent(oneAgainstRest)}.`,
    ),
    ...timings.map(({ page, resolutions }) => {
      const speedUps = resolutions.slice(1).map(({ speedUp }) => times(speedUp));
      return `At ${sized(page)}, equation 8's speed-up at ½, ¼ and ⅛ size is ${speedUps.join(", ")}.`;
    }),
  ];
  const sections = [
    ...accuracySections(accuracies),
    ...timings.map(timingSection),
    ...accuracies.flatMap(({ resolution }, i) =>
      inHtmlOnly(answerSections(answers[i]!), `at resolution ${NAMES[resolution]}`),
    ),
  ];
  return { title: "Resolutions", subject, summary, sections };
}

function accuracySections(accuracies: Resolutions["result"]["accuracies"]): Section[] {
  if (accuracies.length === 0) return [];
  const epochs = accuracies.flatMap(({ resolution, curve }) =>
    curve.map(({ validation }, i) => ({ ...validation, epoch: i + 1, name: NAMES[resolution] })),
  );
  const chart: Chart = (Plot) => ({
    subtitle: "Validation accuracy by resolution",
    color: { type: "categorical", legend: true },
    x: { ticks: Math.min(5, ...accuracies.map(({ curve }) => curve.length)), tickFormat: "d" },
    y: shareAxis("right", [0, 1]),
    marks: [
      Plot.line(epochs, { x: "epoch", y: "accuracy", z: "name", stroke: "name", marker: "dot" }),
    ],
  });
  const rows = accuracies.map(({ resolution, band, curve, kept, ...found }) => [
    NAMES[resolution]!,
    sized(band),
    figure(found.parameters),
    curve.length,
    ...[curve[kept], curve[kept]!.validation].flatMap((score) => [
      percentOrDash(score?.accuracy ?? null),
      score?.loss.toFixed(3) ?? "–",
    ]),
    percent(found.accuracy),
    percent(found.oneAgainstRest),
  ]);
  const header =
    "resolution,band,parameters,epochs,training,loss,validation,loss,test,equation 6".split(",");
  return [
    {
      title: "Accuracy",
      note: "The paper's tables I and V, after the last epoch. Test documents had no part in training or in when it ended. Equation 6 is their mean accuracy of one class against the rest.",
      table: [header, ...rows],
      charts: [chart],
    },
    {
      title: "Equation 6 for each class",
      note: "The accuracy of “this class or not”: the last column of the paper's tables IX and X.",
      htmlOnly: true,
      table: [
        ["class", ...accuracies.map(({ resolution }) => NAMES[resolution]!)],
        ...[...new Set(accuracies.flatMap(({ perClass }) => Object.keys(perClass)))].map((name) => [
          name,
          ...accuracies.map(({ perClass }) =>
            percentOrDash(perClass[name]?.oneAgainstRest ?? null),
          ),
        ]),
      ],
    },
  ];
}

function timingSection({ page, pages, fileBytes, resolutions }: SizeTimings): Section {
  const header =
    "resolution,band,decode ms,classify ms,decoding,equation 8,kB read,of file,band kB,worker MB";
  return {
    title: `Cost of a page of ${sized(page)}`,
    note: `The paper's tables III, IV and VII: median CPU time over ${counted(pages, "page")}, and the speed-up over full decoding, for decoding alone and with classifying.`,
    table: [
      header.split(","),
      ...resolutions.map((timing) => [
        NAMES[timing.resolution]!,
        sized(timing.band),
        timing.decodingMs.toFixed(2),
        timing.classifyingMs.toFixed(2),
        times(timing.decodingSpeedUp),
        times(timing.speedUp),
        (timing.bytesRead / 1e3).toFixed(1),
        percent(timing.bytesRead / fileBytes),
        ((timing.band.width * timing.band.height) / 1e3).toFixed(0),
        (timing.workerBytes / 1e6).toFixed(0),
      ]),
    ],
  };
}
