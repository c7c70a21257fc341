import sharp from "sharp";
import type { Classified } from "../../model/classify.js";
import type { Model } from "../../model/model.js";
import type { Tensors } from "../../nn/tensor.js";
import type { Box, Page, Size } from "../../pages/page.js";
import { ascending } from "../../stats/spatial/pattern.js";
import { SIDE } from "../../streams/layout/curves.js";
import { type DdPlot, ddPlot } from "../../streams/layout/dd-plot.js";
import { type Sample, sampleOf, samplesOf } from "../../streams/layout/samples.js";

/** What there is to draw of a page. Places are fractions of the upright page. */
export interface Drawing {
  /** A JPEG as a data URL. Null for plain text. */
  picture: (Size & { url: string }) | null;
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

const PICTURE_AREA = 900 * 1200;

export async function drawingOf(
  page: Page,
  features: Record<string, Tensors>,
  model: Model,
  result: Classified,
): Promise<Drawing> {
  const regions = Object.entries(model.settings.image.regions)
    .filter(([name]) => features[name])
    .map(([name, { box }]) => [name, { left: box[0], top: box[1], right: box[2], bottom: box[3] }]);
  return {
    picture: await pictureOf(page),
    regions: Object.fromEntries(regions),
    layout: features.layout ? layoutOf(features.layout, model, result) : null,
  };
}

async function pictureOf(page: Page): Promise<Drawing["picture"]> {
  const size = await page.size();
  if (!size) return null;
  const scale = Math.min(Math.sqrt(PICTURE_AREA / (size.width * size.height)), 1);
  const { width, height, data } = await page.pixels({
    width: Math.ceil(size.width * scale),
    height: Math.ceil(size.height * scale),
  });
  const jpeg = await sharp(data, { raw: { width, height, channels: 1 } })
    .toColourspace("b-w")
    .jpeg()
    .toBuffer();
  return { width, height, url: `data:image/jpeg;base64,${jpeg.toString("base64")}` };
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
