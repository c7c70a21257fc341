import type { Summary } from "../../stats/spatial/summaries.js";
import { RADII, SIDE } from "../../streams/layout/curves.js";
import type { Chart } from "../report/report.js";

const MEANINGS: Record<Summary, string> = {
  K: "K: words within r of a word, over their density",
  L: "L: K, scaled to equal r for words strewn at random",
  G: "G: share of words with a neighbour within r",
  F: "F: share of the page within r of a word",
  J: "J: (1 − G) / (1 − F), below 1 where words cluster",
};

const WIDTH = 330;
/** J soars as F nears 1, which would flatten all the rest. */
const MAX_J = 3;
const tickFormat = new Intl.NumberFormat("en", { notation: "compact" }).format;

/** Curves of one colour and name. */
export interface Bundle {
  name: string;
  curves: ArrayLike<number>[];
  /** Whether they stand out, or are faint so that many can overlap. */
  bold?: boolean;
}

/** Curves of one summary function, each at equal steps of r. */
export function curveChart(
  summary: Summary,
  bundles: Bundle[],
  { colours, top }: { colours?: string[]; top?: number } = {},
): Chart {
  const names = [...new Set(bundles.map(({ name }) => name))];
  const ceiling = summary === "J" ? MAX_J : top;
  return (Plot) => ({
    subtitle: MEANINGS[summary],
    width: WIDTH,
    height: 230,
    x: { label: `r, where the page is ${SIDE}` },
    y: { grid: true, label: null, tickFormat, ...(ceiling ? { domain: [0, ceiling] } : {}) },
    color: {
      type: "categorical",
      domain: names,
      range: colours,
      legend: names.length > 1,
      width: WIDTH,
    },
    marks: bundles.map(({ name, curves, bold }) => {
      const rows = curves.flatMap((curve, z) =>
        Array.from(curve, (y, k) => ({ x: (RADII.max * k) / (curve.length - 1), y, z, name })),
      );
      const look = bold ? { strokeWidth: 2 } : { strokeWidth: 1, strokeOpacity: 0.35 };
      return Plot.line(rows, { x: "x", y: "y", z: "z", stroke: "name", clip: true, ...look });
    }),
  });
}

/** A page's word centres, on the square that it is stretched to. */
export function patternChart(subtitle: string, x: Float32Array, y: Float32Array): Chart {
  const scale = { domain: [0, SIDE], axis: null };
  return (Plot) => ({
    subtitle,
    width: 180,
    height: 230,
    margin: 2,
    marginLeft: 2,
    marginBottom: 2,
    x: scale,
    y: { ...scale, reverse: true },
    marks: [
      Plot.frame({ stroke: "var(--rule)" }),
      Plot.dot(x, { x, y, r: 1.2, fill: "currentColor" }),
    ],
  });
}
