// Draws docs/accuracy-and-time.svg from the first table of docs/benchmarks.md.
import { readFileSync, writeFileSync } from "node:fs";
import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";

const docs = new URL("../docs/", import.meta.url);
const [table] = readFileSync(new URL("benchmarks.md", docs), "utf8").match(/^(\|.*\n)+/m);
const points = table.split("\n").flatMap((row) => {
  const [, name, ms, right] = row
    .replaceAll("`", "")
    .split("|")
    .map((cell) => cell.trim());
  const point = { name, x: Number(ms?.replace(",", "")), y: Number.parseFloat(right) };
  return point.x && point.y ? [point] : [];
});
const fill = ({ name }) => (name.startsWith("--effort") ? "#1f6feb" : "#6e7781");
const svg = Plot.plot({
  document: parseHTML("<!doctype html><html></html>").document,
  x: {
    type: "log",
    domain: [20, 2000],
    label: "CPU ms a page",
    ticks: [20, 50, 100, 200, 500, 1000, 2000],
    tickFormat: "d",
  },
  y: { domain: [50, 90], label: "% right on rvl16/test", grid: true },
  marginBottom: 40,
  marks: [
    Plot.dot(points, { x: "x", y: "y", r: 5, fill }),
    Plot.text(points, { x: "x", y: "y", text: "name", dy: -14 }),
  ],
});
svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
svg.setAttribute("style", "background: white; color: black");
writeFileSync(new URL("accuracy-and-time.svg", docs), `${svg.outerHTML}\n`);
