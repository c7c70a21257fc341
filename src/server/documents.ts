import type { PagesortError } from "../errors.js";
import { classify } from "../model/sorter.js";
import type { App, Context } from "./context.js";
import { answers, Classified, Form, Judging } from "./schemas.js";

/** The routes that take one document and answer at once. */
export function documentRoutes(app: App, { engine, defaults, upload, count }: Context): void {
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
}
