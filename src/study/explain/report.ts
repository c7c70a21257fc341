import { bestGuess } from "../../model/classify.js";
import type { Box } from "../../pages/page.js";
import type { Source } from "../../pages/scan.js";
import { SUMMARIES } from "../../stats/spatial/summaries.js";
import type { DdPlot } from "../../streams/layout/dd-plot.js";
import type { Chart, Picture, Report, Section } from "../report/report.js";
import { counted, percent } from "../report/wording.js";
import { curveChart } from "../spatial/charts.js";
import type { Drawing } from "./drawing.js";
import type { Explanation } from "./explain.js";

const CHAINS = 10;
const CURVES = 25;
const WIDTH = 440;
const DOT = 0.003;
const CLASS_COLOURS = ["var(--accent)", "var(--wrong)"];

/** The page with these boxes on it; nothing for plain text. */
type Picturing = (caption: string[], boxes: Box[], width?: number) => Picture[];

export function explanationReport(explanation: Explanation, source: Source): Report {
  const { page, drawing } = explanation;
  const picture: Picturing = (caption, boxes, width) =>
    drawing?.pictured ? [{ source, page, caption, boxes, width }] : [];
  return {
    title: "Explanation",
    subject: `${explanation.file}, page ${page} of ${explanation.pageCount}`,
    summary: summaryOf(explanation),
    sections: [
      ...streamSections(explanation, picture),
      ...wordSections(explanation, picture),
      ...(drawing?.layout ? layoutSections(drawing.layout, picture) : []),
    ],
  };
}

function summaryOf(explanation: Explanation): string[] {
  const { file, label, reason, confidence, page, opinions, shared } = explanation;
  if (reason === "blank") return [`${file} is blank.`];
  const [guess, sure] = [bestGuess(explanation), `a confidence of ${percent(confidence)}`];
  const doubt = reason === "unfamiliar" ? "is unlike the examples of every class" : "is in doubt";
  const words =
    shared.words === null ? "" : `, and reading its words ${shared.words.toFixed(0)} ms`;
  return [
    label
      ? `${file} is ${label}, with ${sure}.`
      : `${file} ${doubt}: perhaps ${guess}, with ${sure}.`,
    opinions.length > 0
      ? `Decoding page ${page} took ${shared.decoding.toFixed(0)} ms of CPU time${words}.`
      : `Page ${page} is blank.`,
  ];
}

function streamSections({ opinions, page, drawing }: Explanation, picture: Picturing): Section[] {
  if (opinions.length === 0) return [];
  const rows = opinions.map(({ stream, label, scores, strangeness, weight, used, ms }) => [
    stream,
    label,
    percent(scores[label]!),
    Math.max(strangeness, 0).toFixed(1),
    percent(weight, 0),
    used ? "yes" : "no",
    ms.toFixed(0),
  ]);
  const regions = opinions.flatMap(({ stream, label, scores }) => {
    const box = drawing?.regions[stream];
    return box ? picture([stream, `${label}, ${percent(scores[label]!)}`], [box]) : [];
  });
  return [
    {
      title: `Each stream on page ${page}`,
      note: "Strangeness is how far the page lies from the answer's examples, in usual deviations: they are mostly below 2. Weight is the stream's share of the vote when all run. A stream is not used if those above it were sure enough. Times are those of a process that has just started; a batch is quicker.",
      table: [["stream", "answer", "score", "strangeness", "weight", "used", "CPU ms"], ...rows],
      pictures: regions,
    },
  ];
}

function wordSections({ chains, words }: Explanation, picture: Picturing): Section[] {
  const shown = chains.slice(0, CHAINS);
  const sections: Section[] = [];
  if (shown.length > 0) {
    const rows = shown.map(({ chain, origin, label, recall }) => [
      origin === "user" ? `${chain} (yours)` : chain,
      label,
      percent(recall, 0),
    ]);
    const more = chains.length > CHAINS ? `, ${CHAINS} of ${chains.length}` : "";
    const boxes = shown.flatMap((chain) => chain.boxes);
    sections.push({
      title: `Keyword chains on the page${more}`,
      table: [["chain", "speaks for", "of its examples"], ...rows],
      pictures: picture(["Where they stand"], boxes, WIDTH),
    });
  }
  if (words.length > 0) {
    const boxes = words.flatMap((word) => word.boxes);
    sections.push({
      title: "Words that counted most in the text",
      note: "How far the best guess's score would fall without each. A page just like the examples scores 1.",
      table: [["word", "weight"], ...words.map(({ text, weight }) => [text, weight.toFixed(3)])],
      pictures: picture(["Where they stand"], boxes, WIDTH),
    });
  }
  return sections;
}

function layoutSections(layout: NonNullable<Drawing["layout"]>, picture: Picturing): Section[] {
  const { points, curves, classes, ddPlot } = layout;
  const dot = ({ x, y }: (typeof points)[number]) => ({
    left: x - DOT,
    top: y - DOT,
    right: x + DOT,
    bottom: y + DOT,
  });
  const colours = [...CLASS_COLOURS.slice(0, classes.length), "currentColor"];
  const sections: Section[] = [
    {
      title: "Points",
      pictures: picture([counted(points.length, "word centre")], points.map(dot), WIDTH),
    },
    {
      title: "Curves",
      note: "The page's summary functions, over those of examples of the best guess and the runner-up.",
      charts: SUMMARIES.map((summary) => {
        const bundles = classes.map(({ name, curves: samples }) => ({
          name,
          curves: samples.slice(0, CURVES).map((sample) => sample[summary]),
        }));
        const own = { name: "(this page)", curves: [curves[summary]], bold: true };
        return curveChart(summary, [...bundles, own], { colours });
      }),
    },
  ];
  if (!ddPlot) return sections;
  const { function: summary, space, depth } = ddPlot;
  const names = classes.map(({ name }) => name);
  return sections.concat({
    title: "DD-plot",
    note: `How central each ${summary} curve is among those of either class, by ${depth} depth over ${counted(space.levels, "level")} and ${counted(space.slopes, "slope")}. Below the diagonal it is more like ${names[0]}; near the origin, like neither. The default layout stream judges by where phrases lie, and may disagree.`,
    charts: [ddChart(ddPlot, names)],
  });
}

function ddChart({ examples, page }: DdPlot, names: string[]): Chart {
  const rows = examples.flatMap((group, c) => group.map(([x, y]) => ({ x, y, name: names[c] })));
  const axis = (name?: string) => ({ domain: [0, 1], label: `depth in ${name}` });
  const diagonal = [0, 1].map((depth) => [depth, depth]);
  return (Plot) => ({
    width: 400,
    height: 390,
    x: axis(names[0]),
    y: axis(names[1]),
    color: { type: "categorical", domain: names, range: CLASS_COLOURS, legend: true },
    marks: [
      Plot.line(diagonal, { stroke: "var(--rule)" }),
      Plot.dot(rows, { x: "x", y: "y", stroke: "name" }),
      Plot.dot([page], { r: 7, symbol: "star", fill: "currentColor" }),
      Plot.text([page], { text: () => "this page", dx: 12, dy: -8, textAnchor: "start" }),
    ],
  });
}
