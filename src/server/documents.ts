import { z } from "zod";
import type { PagesortError } from "../errors.js";
import { split } from "../filing/split.js";
import { classify } from "../model/sorter.js";
import { explain } from "../study/explain/explain.js";
import type { App } from "./app.js";
import type { Context } from "./context.js";
import { previewJob } from "./preview.js";
import { answers, Classified, Explanation, Form, Judging, Split, typed } from "./schemas.js";

/** The routes that take one document and answer at once. */
export function documentRoutes(app: App, context: Context): void {
  const { swappable, engine, defaults, upload, count } = context;
  const consumes = ["multipart/form-data"];

  app.post(
    "/v1/classify",
    {
      ...upload,
      schema: {
        summary: "Tell what kind of document a file is",
        consumes,
        querystring: Judging,
        body: Form,
        response: answers(Classified),
      },
    },
    ({ place, query, body: { file, ...fields } }) =>
      place.run(async () => {
        try {
          const result = await classify(engine(), file, { ...defaults, ...query, ...fields });
          count(result);
          return result;
        } catch (error) {
          count({ file: file.name, error: error as PagesortError });
          throw error;
        }
      }),
  );

  const Splitting = Judging.omit({ perPage: true }).extend({
    separator: z
      .literal("blank")
      .optional()
      .describe("Cut at wholly blank sheets, not by content."),
    sides: typed(z.literal([1, 2]))
      .optional()
      .describe("How many sides of each sheet were scanned."),
  });
  app.post(
    "/v1/split",
    {
      ...upload,
      schema: {
        summary: "Find the documents in a scanned batch",
        consumes,
        querystring: Splitting,
        body: Form.omit({ perPage: true }).extend(Splitting.shape),
        response: answers(Split),
      },
    },
    ({ place, query, body: { file, ...fields } }) =>
      place.run(() => split({ ...swappable }, file, { ...defaults, ...query, ...fields })),
  );

  const Explaining = Judging.omit({ perPage: true }).extend({
    preview: typed(z.boolean()).optional().describe("Add a picture of the page."),
  });
  app.post(
    "/v1/explain",
    {
      ...upload,
      schema: {
        summary: "Classify a file, and tell what each stream says of it",
        consumes,
        querystring: Explaining,
        body: Form.omit({ perPage: true }).extend(Explaining.shape),
        response: answers(Explanation),
      },
    },
    ({ place, query, body: { file, ...fields } }) =>
      place.run(async () => {
        const { stored, executor } = engine();
        const { preview, ...options } = { ...defaults, ...query, ...fields };
        const explanation = await explain({ stored, executor }, file, options);
        if (!preview) return explanation;
        const reading = {
          source: file,
          password: options.password,
          settings: stored.model.settings,
        };
        const view = { ...reading, cache: false, page: explanation.page, size: "large" as const };
        return {
          ...explanation,
          preview: await executor.run(previewJob, view, { subject: file.name }),
        };
      }),
  );
}
