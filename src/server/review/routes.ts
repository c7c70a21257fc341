import { posix } from "node:path";
import { z } from "zod";
import type { Filed } from "../../filing/records.js";
import { folded } from "../../model/spelling.js";
import { localPool } from "../../run/local.js";
import { explain } from "../../study/explain/explain.js";
import type { App } from "../app.js";
import type { Context } from "../context.js";
import { previewJob } from "../preview.js";
import { boundedQueue } from "../queue.js";
import { answers, Explanation, Preview } from "../schemas.js";
import { admitting } from "../uploads.js";
import { cut, cutsOf, find, label } from "./decisions.js";
import { type Desk, present, readingOf } from "./desk.js";
import { classesOf } from "./examples.js";
import { inOrder } from "./order.js";
import { Batch, Labelled, Labelling, Listing, Overview, Training } from "./schemas.js";
import { trainer } from "./training.js";

const MAX_GROUP = 30;
const oneAtATime = () => ({
  onRequest: admitting(boundedQueue({ places: () => 64, width: () => 1, bytes: 0 })),
});
const lastChange = ({ changed, time }: Filed) => changed ?? time;

/** Adds `/v1/review`. The result ends its work, once no request is in hand. */
export function reviewRoutes(app: App, context: Context, desk: Desk): () => Promise<void> {
  const { engine, journal, shelf } = desk;
  const training = trainer(desk);
  const tags = ["review"];
  const params = z.object({ id: z.string() });
  const admitted = { onRequest: admitting(context.queue) };

  // Previews have a worker of their own, so that a person never waits behind training or a full inbox.
  const painter = localPool({ jobs: 1 });
  const painting = oneAtATime();
  // A decision changes the output folder and then the examples, and none may come between.
  const deciding = oneAtATime();
  const answered = () =>
    [...journal.documents.values()].filter((one) => one.confirmed && one.result?.label === null);

  app.get(
    "/v1/review",
    {
      schema: {
        tags,
        summary: "Counts, classes, models and training",
        response: answers(Overview),
      },
    },
    async () => {
      const review = (await present(desk, "review")).length;
      const failed = (await present(desk, "failed")).length;
      const filed = [...journal.documents.values()].filter(({ status }) => status === "filed");
      const trained = shelf.models()[0]?.trained ?? "";
      const untaught = filed.filter((one) => one.confirmed && lastChange(one) > trained).length;
      return {
        classes: await classesOf(desk.examples, engine.stored?.model.classes ?? []),
        counts: { review, failed, filed: filed.length, untaught },
        models: shelf.models().map((facts) => ({ ...facts, path: shelf.pathOf(facts.hash) })),
        training: training.status(),
        trouble: desk.trouble,
      };
    },
  );

  app.get(
    "/v1/review/documents",
    {
      schema: {
        tags,
        summary:
          "Doubts in the order that teaches most, or filed or failed documents, latest first",
        querystring: z.strictObject({
          status: z.enum(["review", "filed", "failed"]).default("review"),
          label: z.string().default(""),
          search: z.string().default("").describe("A part of the file's name."),
          limit: z.coerce.number().int().min(1).default(40).describe("How many groups."),
          keep: z.string().default("").describe("A document to list however late it comes."),
        }),
        response: answers(Listing),
      },
    },
    async ({ query: { status, label, search, limit, keep } }) => {
      const wanted = folded(search);
      const documents = (await present(desk, status)).filter(
        (one) =>
          (!label || one.label === label) &&
          (!wanted || folded(posix.basename(one.path)).includes(wanted)),
      );
      const groups =
        status === "review"
          ? inOrder(documents, desk.groups.groupOf, answered())
          : documents.sort((a, b) => (a.time > b.time ? -1 : 1)).map((one) => [one]);
      const kept = ({ id }: Filed) => id === keep;
      return {
        groups: groups
          .filter((group, i) => i < limit || group.some(kept))
          .map((group) => group.filter((one, i) => i < MAX_GROUP || kept(one))),
        total: documents.length,
      };
    },
  );

  app.get(
    "/v1/review/documents/:id/preview",
    {
      ...painting,
      schema: {
        tags,
        summary: "One page, upright",
        params,
        querystring: z.strictObject({
          size: z.enum(["small", "large"]).default("large"),
          page: z.coerce.number().int().optional().describe("By default the first with content."),
        }),
        response: answers(Preview),
      },
    },
    ({ place, params, query }) =>
      place.run(() => {
        const input = { ...readingOf(desk, find(desk, params.id)), ...query, cache: false };
        return painter.run(previewJob, input, { subject: input.source.name });
      }),
  );

  app.get(
    "/v1/review/documents/:id/explanation",
    {
      ...admitted,
      schema: {
        tags,
        summary: "What each stream says of it",
        params,
        response: answers(Explanation),
      },
    },
    ({ place, params }) =>
      place.run(() =>
        explain(context.engine(), readingOf(desk, find(desk, params.id)).source, desk.defaults),
      ),
  );

  app.post(
    "/v1/review/labels",
    {
      ...deciding,
      schema: {
        tags,
        summary: "File documents under a person's labels, and make them examples",
        body: z.strictObject({ documents: z.array(Labelling).max(1000) }),
        response: answers(Labelled),
      },
    },
    ({ place, body }) => place.run(() => label(desk, body.documents)),
  );

  app.get(
    "/v1/review/documents/:id/batch",
    {
      schema: {
        tags,
        summary: "How the file that it came from is cut",
        params,
        response: answers(Batch),
      },
    },
    async ({ params }) => cutsOf(desk, params.id),
  );

  app.put(
    "/v1/review/documents/:id/batch",
    {
      ...deciding,
      schema: {
        tags,
        summary: "Cut that file again, and file the parts",
        params,
        body: z.strictObject({ firstPages: z.array(z.int().min(1)).min(1) }),
        response: answers(Labelled),
      },
    },
    ({ place, params, body }) => place.run(() => cut(desk, params.id, body.firstPages)),
  );

  const response = answers(Training);
  app.post(
    "/v1/review/training",
    {
      ...admitted,
      schema: { tags, summary: "Retrain on the examples, in the background", response },
    },
    async () => training.retrain(),
  );
  app.delete(
    "/v1/review/training",
    {
      schema: { tags, summary: "Stop training, or discard the model that it asks about", response },
    },
    () => training.stop(),
  );
  app.put(
    "/v1/review/model",
    {
      ...admitted,
      schema: {
        tags,
        summary: "Use the model that training asks about, or an earlier one",
        body: z.strictObject({ hash: z.string() }),
        response,
      },
    },
    async ({ body }) => training.use(body.hash),
  );

  return async () => {
    await training.stop();
    await painter.close();
    await shelf.close();
  };
}
