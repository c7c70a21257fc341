import type { Classified } from "../../model/classify.js";
import type { Model } from "../../model/model.js";
import type { Tensors } from "../../nn/tensor.js";
import type { Box } from "../../pages/page.js";
import { ascending } from "../../stats/spatial/pattern.js";
import { SIDE } from "../../streams/layout/curves.js";
import { type DdPlot, ddPlot } from "../../streams/layout/dd-plot.js";
import { type Sample, sampleOf, samplesOf } from "../../streams/layout/samples.js";

/** What there is to draw of a page. Places are fractions of the upright page. */
export interface Drawing {
  /** Whether there is a page to draw on, which plain text has not. */
  pictured: boolean;
  /** The crops that the image streams saw, by stream. */
  regions: Record<string, Box>;
  /** Null unless the `layout` stream saw the page. */
  layout: {
    points: { x: number; y: number }[];
    /** The page's summary functions, at equal steps up to 15% of its side. */
    curves: Sample;
    /** The best guess and the runner-up, each with some of its examples' curves. */
    classes: { name: string; curves: Sample[] }[];
    /** Null unless there are two classes of two examples or more. */
    ddPlot: DdPlot | null;
  } | null;
}

export function drawingOf(
  pictured: boolean,
  features: Record<string, Tensors>,
  model: Model,
  result: Classified,
): Drawing {
  const regions = Object.entries(model.settings.image.regions)
    .filter(([name]) => features[name])
    .map(([name, { box }]) => [name, { left: box[0], top: box[1], right: box[2], bottom: box[3] }]);
  return {
    pictured,
    regions: Object.fromEntries(regions),
    layout: features.layout ? layoutOf(features.layout, model, result) : null,
  };
}

function layoutOf(features: Tensors, model: Model, { scores }: Classified): Drawing["layout"] {
  const { state } = model.learned.layout!;
  const rivals = ascending(model.classes.map((name) => -scores[name]!)).slice(0, 2);
  return {
    points: Array.from(features.x!.data, (x, i) => ({
      x: x / SIDE,
      y: features.y!.data[i]! / SIDE,
    })),
    curves: sampleOf(features),
    classes: rivals.map((c) => ({ name: model.classes[c]!, curves: samplesOf(state, c) })),
    ddPlot: ddPlot(features, state, model.settings.layout, rivals),
  };
}
