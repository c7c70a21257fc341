import type { Stored } from "../../model/stored.js";
import { sum } from "../../stats/metrics.js";
import { countParameters } from "../parameters.js";
import type { Section } from "./report.js";
import { counted, percentOrDash } from "./wording.js";

/** What a model is made of, and how its networks' training went. */
export function modelSections({ model, bytes }: Stored, title = "Model"): Section[] {
  const { streams, backbones } = countParameters(model);
  const { examples, streamAccuracy } = model.summary;
  const figure = (count: number) => count.toLocaleString("en");
  return [
    {
      title,
      note:
        `Learned from ${counted(sum(Object.values(examples)), "document")}; its file has ${(bytes.length / 1e6).toFixed(1)} MB. ` +
        "Streams stand in the order in which they run. A stream's parameters are all the numbers that it has learned.",
      htmlOnly: true,
      table: [
        ["part", "parameters", "held-out accuracy in training"],
        ...model.cascades.balanced.stages.map(({ stream }) => [
          stream,
          figure(streams[stream]!),
          percentOrDash(streamAccuracy[stream] ?? null),
        ]),
        ...Object.entries(backbones).map(([name, count]) => [
          `${name}, pretrained`,
          figure(count),
          "",
        ]),
        ["all", figure(sum([streams, backbones].flatMap(Object.values))), ""],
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
