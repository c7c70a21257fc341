import { contentPages, type Opening, prepare, withDocument } from "../model/document.js";
import type { Job } from "../model/job.js";
import type { Settings } from "../model/settings.js";
import { pictureOf } from "../study/report/thumbnail.js";
import type { Preview } from "./schemas.js";

export type Reading = Opening & { settings: Settings };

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
