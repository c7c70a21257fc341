import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { isFileFault, type PagesortError } from "../../errors.js";
import { type Executor, runAll, type Watching } from "../../model/job.js";
import type { Reading } from "../../pages/lazy-page.js";
import { type Cell, type Chart, holdsFigures, type Picture, type Report } from "./report.js";
import { STYLE } from "./style.js";
import { type Thumbnail, thumbnailJob } from "./thumbnail.js";

export interface Rendering extends Watching {
  password?: string;
  /** How pictures are read, where boxes must match them. By default they are turned upright. */
  reading?: Reading;
}

const THUMBNAIL = 190;
const UPRIGHT: Reading = { languages: ["eng"], ocr: "lines", turn: true };
const POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";

// Everything from a report goes into this document as a text node, which linkedom escapes.
const { document } = parseHTML("<!doctype html><html></html>");
type Child = string | { outerHTML: string } | undefined;

function h(tag: string, attributes: Record<string, string>, ...children: Child[]) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter((child) => child !== undefined));
  return element;
}

/** One HTML file, which runs no script and loads nothing. */
export async function renderReport(
  { title, subject, summary, sections }: Report,
  executor: Executor,
  options: Rendering = {},
): Promise<string> {
  const pictures = sections.flatMap((section) => section.pictures ?? []);
  const make = (picture: Picture) => thumbnailOf(picture, executor, options);
  const thumbnails = await runAll("drawing pages", pictures, make, executor, options);
  const figures = new Map(pictures.map((each, i) => [each, figure(each, thumbnails[i]!)]));

  const body = h(
    "body",
    {},
    h("h1", {}, title),
    h("p", { class: "note" }, subject),
    h("div", { class: "summary" }, ...summary.map((line) => h("p", {}, line))),
    ...sections.map(({ title, note, table: rows, charts, pictures }) =>
      h(
        "section",
        {},
        h("h2", {}, title),
        note && h("p", { class: "note" }, note),
        charts && h("div", { class: "charts" }, ...charts.map(plot)),
        rows && h("div", { class: "table" }, table(rows)),
        pictures && h("div", { class: "pictures" }, ...pictures.map((each) => figures.get(each))),
      ),
    ),
  );
  // linkedom does not escape the text of a <title>, so it is taken from an element that it does.
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${h("p", {}, `${title}: ${subject}`).innerHTML}</title>
<style>${STYLE}</style>
${body.outerHTML}
</html>
`;
}

function table(rows: Cell[][]) {
  const figures = holdsFigures(rows);
  const row = (tag: string, cells: Cell[]) =>
    h(
      "tr",
      {},
      ...cells.map((cell, c) => h(tag, figures[c] ? { class: "figures" } : {}, `${cell}`)),
    );
  const body = rows.slice(1).map((cells) => row("td", cells));
  return h("table", {}, h("thead", {}, row("th", rows[0]!)), h("tbody", {}, ...body));
}

function plot(chart: Chart) {
  const defaults = { width: 500, height: 320, marginTop: 30, marginLeft: 48, marginBottom: 38 };
  const style = { fontSize: "12px", overflow: "visible" };
  return h("div", {}, Plot.plot({ ...defaults, style, ...chart(Plot), document }));
}

function thumbnailOf(
  { source, page, width = THUMBNAIL }: Picture,
  executor: Executor,
  { password, reading = UPRIGHT, signal }: Rendering,
): Promise<Thumbnail> {
  // Half as large again as it is shown, for screens of small pixels.
  const sitting = { source, page, width: 1.5 * width, reading, password };
  return executor
    .run(thumbnailJob, sitting, { subject: source.name, signal })
    .catch((error: PagesortError) => (isFileFault(error) ? error.message : Promise.reject(error)));
}

function figure({ source, caption, width = THUMBNAIL, boxes = [] }: Picture, thumbnail: Thumbnail) {
  const at = (share: number) => `${(100 * share).toFixed(2)}%`;
  const marks = boxes.map(({ left, top, right, bottom }) =>
    h("i", { style: `inset:${[top, 1 - right, 1 - bottom, left].map(at).join(" ")}` }),
  );
  const shown =
    typeof thumbnail === "string"
      ? h("blockquote", {}, thumbnail)
      : h(
          "div",
          { class: "sheet" },
          h("img", {
            src: `data:image/webp;base64,${Buffer.from(thumbnail).toString("base64")}`,
            alt: source.name,
          }),
          ...marks,
        );
  const lines = caption.map((line) => h("div", {}, line));
  return h("figure", { style: `width:${width}px` }, shown, h("figcaption", {}, ...lines));
}
