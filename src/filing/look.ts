// A worker's share of splitting: it reads a run of pages, one at a time, and keeps little of each.
import { classifyDocument, type Judging, modelOf } from "../model/classify.js";
import { type Document, type Opening, prepare, withDocument } from "../model/document.js";
import type { Job } from "../model/job.js";
import type { Settings } from "../model/settings.js";
import type { Tensors } from "../nn/tensor.js";
import type { Page } from "../pages/page.js";
import type { Stream } from "../streams/stream.js";
import type { Look } from "./cues.js";
import { traitsOf } from "./likeness.js";
import { splitModel, splitStream } from "./split-model.js";
import { sidewaysSerials } from "./stamps.js";
import { wordingOf } from "./wording.js";

interface Looking extends Opening {
  pages: number[];
  settings: Settings;
  /** Whether only blank pages matter. Any other is then `true`. */
  blanksOnly: boolean;
  /** The hash of a model that is to label each page. */
  model?: string;
  judging: Judging;
}

export async function readPage(page: Page, { languages }: Settings) {
  const words = await page.words();
  const stamps = await sidewaysSerials(page, languages);
  return { ...wordingOf(words), ...traitsOf(await page.glance(), words), stamps };
}

export async function firstnessOf(stream: Stream, features: Tensors, head: Tensors) {
  const { logits } = await stream.score(features, head);
  return logits[1]! - logits[0]!;
}

/** Gives null for a blank page. */
export const lookJob: Job<Looking, { sha256: string; looks: (Look | true | null)[] }> = {
  name: "look",
  async run(input, context) {
    const stream = splitStream();
    const user = input.model ? await modelOf(input.model, context) : undefined;
    if (!input.blanksOnly)
      await prepare([stream, ...(user?.streams ?? [])], input.settings, context);

    const look = async (page: Document): Promise<Look> => {
      const { features } = await page.extract(1, stream);
      const judged =
        user && (await classifyDocument(page, user.model, user.streams, input.judging));
      return {
        ...(await readPage(await page.page(1), input.settings)),
        firstness: features ? await firstnessOf(stream, features, splitModel().head) : 0,
        label: judged?.label ?? null,
      };
    };
    return withDocument(input, input.settings, context, async (document) => {
      const looks: (Look | true | null)[] = [];
      for (const number of input.pages) {
        const blank = await document.is(number, "blank");
        looks.push(blank ? null : input.blanksOnly || (await look(onePage(document, number))));
        context.report({ task: "splitting", done: looks.length, total: input.pages.length });
      }
      return { sha256: document.sha256, looks };
    });
  },
};

/** One page as a document of its own. What two models both need of it is extracted once. */
function onePage(document: Document, number: number): Document {
  const extracted = new Map<string, ReturnType<Document["extract"]>>();
  return {
    ...document,
    pageCount: 1,
    page: () => document.page(number),
    is: (_, fact) => document.is(number, fact),
    extract(_, extractor) {
      const key = JSON.stringify(extractor.extractor);
      if (!extracted.has(key)) extracted.set(key, document.extract(number, extractor));
      return extracted.get(key)!;
    },
  };
}
