// The review page's jobs for workers: a page to show, and a vector to group it by.
import { contentPages, type Opening, prepare, withDocument } from "../../model/document.js";
import { shortened } from "../../model/exemplars.js";
import type { Job } from "../../model/job.js";
import { type Settings, streamsOf } from "../../model/settings.js";
import { normalise } from "../../stats/vectors.js";
import { hashNgrams, sketchNgrams } from "../../streams/ngrams.js";
import { pictureOf } from "../../study/report/thumbnail.js";
import type { Preview } from "../schemas.js";

type Reading = Opening & { settings: Settings };

const WIDTH = { small: 260, large: 1300 };
const QUALITY = 75;
const MAX_WORDS = 2000;

/** A page upright, as streams see it. With no number, the first that has content. */
export const previewJob: Job<Reading & { page?: number; size: keyof typeof WIDTH }, Preview> = {
  name: "preview",
  async run(input, context) {
    await prepare([], input.settings, context);
    return withDocument(input, input.settings, context, async (document) => {
      const number = input.page ?? (await contentPages(document, false).next()).value ?? 1;
      const page = await document.page(number);
      const drawn = await pictureOf(page, WIDTH[input.size], QUALITY);
      const picture = drawn && {
        url: `data:image/webp;base64,${Buffer.from(drawn.bytes).toString("base64")}`,
        width: drawn.width,
        height: drawn.height,
      };
      const words = picture ? [] : (await page.words()).slice(0, MAX_WORDS);
      const text = words.map(
        ({ text, line }, i) => text + (words[i + 1]?.line === line ? " " : "\n"),
      );
      return { page: number, pageCount: document.pageCount, picture, text: text.join("") };
    });
  },
};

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
