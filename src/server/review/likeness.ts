// A vector to group a document by.
import { contentPages, prepare, withDocument } from "../../model/document.js";
import { shortened } from "../../model/exemplars.js";
import type { Job } from "../../model/job.js";
import { streamsOf } from "../../model/settings.js";
import { normalise } from "../../stats/vectors.js";
import { hashNgrams, sketchNgrams } from "../../streams/ngrams.js";
import type { Reading } from "../preview.js";

/** What a document looks like. Two of one `kind` are alike from a cosine of `alike`. */
export interface Look {
  kind: string;
  vector: Float32Array;
  alike: number;
}

/**
 * Features that need no labels, so that they serve without a model and outlast a retrain. Each cosine
 * is one above which most pairs of RVL-CDIP's pages share a class.
 */
const FEATURES = {
  holistic: { name: "vector", alike: 0.915 },
  layout: { name: "histograms", alike: 0.84 },
};
const ALIKE_WORDS = 0.65;

export const likenessJob: Job<Reading, Look> = {
  name: "likeness",
  async run(input, context) {
    const { settings } = input;
    const kind = streamsOf(settings).some(({ name }) => name === "holistic")
      ? "holistic"
      : "layout";
    const streams = streamsOf({ ...settings, streams: [kind] });
    await prepare(streams, settings, context);
    return withDocument(input, settings, context, async (document) => {
      const { value: number } = await contentPages(document, false).next();
      if (!number) return { kind: "blank", vector: Float32Array.of(1), alike: 0 };
      const { features } = await document.extract(number, streams[0]!);
      if (features) {
        const { name, alike } = FEATURES[kind];
        return {
          kind,
          vector: normalise(shortened(Float32Array.from(features[name]!.data))),
          alike,
        };
      }
      const words = (await (await document.page(number)).words()).map(({ text }) => text).join(" ");
      return {
        kind: "words",
        vector: normalise(sketchNgrams(hashNgrams(words), 512)),
        alike: ALIKE_WORDS,
      };
    });
  },
};
