import { z } from "zod";
import { type Tensors, tensor } from "../../nn/tensor.js";
import { CLASSIFIERS, OUTSIDERS } from "../../stats/depth/classifiers.js";
import { DEPTHS } from "../../stats/depth/depth.js";
import { SUMMARIES } from "../../stats/spatial/summaries.js";
import { kernelHead } from "../head.js";
import type { Family, Stream } from "../stream.js";
import { curveClassifier, curvesOf, fitCurves } from "./curves.js";
import { histograms } from "./histograms.js";
import { phrasesOf } from "./phrases.js";
import { sampleCurves } from "./samples.js";

const settings = z
  .strictObject({
    /** Boxes found in the ink, or the words of OCR or of the file's own text. */
    points: z.enum(["ink", "words"]).default("ink"),
    function: z.enum(["histograms", ...SUMMARIES]).default("histograms"),
    classifier: z.enum(["kernel", ...CLASSIFIERS]).default("kernel"),
    depth: z.enum(DEPTHS).default("spatial"),
    outsiders: z.enum(OUTSIDERS).default("lda"),
  })
  .refine((chosen) => chosen.function !== "histograms" || chosen.classifier === "kernel", {
    path: ["classifier"],
    error: `this classifier needs a curve, so set layout.function to one of ${SUMMARIES.join(", ")}`,
  });

export type LayoutSettings = z.output<typeof settings>;

/** Knows a page by where its words lie, whatever they say (after Slavin and Janiszewski, 2023). */
function layoutStream(chosen: LayoutSettings): Stream {
  const { points, function: feature, classifier } = chosen;
  const onCurves = classifier === "kernel" ? null : { ...chosen, classifier };
  const head = kernelHead(feature);
  const classifiers = new WeakMap<Tensors, ReturnType<typeof curveClassifier>>();
  return {
    name: "layout",
    cost: 20,
    readsWords: points === "words",
    extractor: { version: 2, points },
    async extract(page) {
      const size = await page.size();
      if (!size) return null;
      const boxes = await (points === "ink" ? page.boxes() : page.words());
      return { histograms: tensor(histograms(phrasesOf(boxes, size))), ...curvesOf(boxes) };
    },
    fit: async (examples, context) => ({
      ...(await (onCurves
        ? fitCurves(examples, feature, { ...onCurves, seed: context.seed })
        : head.fit(examples, context))),
      ...(await sampleCurves(examples, context.seed)),
    }),
    embed: head.embed,
    async score(features, state) {
      if (!onCurves) return head.score(features, state);
      const embedding = head.embed(features, state);
      if (!classifiers.has(state)) classifiers.set(state, curveClassifier(state, onCurves));
      const shares = classifiers.get(state)!(embedding);
      return { logits: Float32Array.from(shares, (share) => Math.log(share + 0.01)), embedding };
    },
  };
}

export const layout: Family<typeof settings> = {
  settings,
  streams: (chosen) => [layoutStream(chosen)],
};
