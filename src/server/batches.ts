import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { z } from "zod";
import { asError, PagesortError } from "../errors.js";
import type { Result } from "../model/classify.js";
import { type ClassifyOptions, classifyEach, type Input } from "../model/sorter.js";
import type { App } from "./app.js";
import type { Context } from "./context.js";
import { busy } from "./queue.js";
import type { Roots } from "./roots.js";
import * as schemas from "./schemas.js";

const MAX_UNFINISHED = 32;
/** Of all jobs together, and of any one. A result takes about a kilobyte. */
const MAX_RESULTS = 100_000;
const MAX_PATH = 4096;
const KEPT_FOR = 3_600_000;
/** How long a stopping service waits for a client that has stopped asking for its results. */
const PATIENCE = 10_000;

const Submission = schemas.Form.extend({
  file: schemas.oneOrMore(schemas.File).optional(),
  paths: schemas
    .oneOrMore(z.string().min(1).max(MAX_PATH))
    .optional()
    .describe("Files, folders and s3:// prefixes below the service's --root."),
}).refine(({ file, paths }) => file || paths, "must have a file or paths");

const Status = z.object({
  id: z.string(),
  status: z.enum(["queued", "running", "done", "failed"]),
  done: z.int().describe("How many results there are so far, those with an error included."),
  failed: z.int(),
  error: schemas.ErrorReport.optional().describe("Why the whole job failed."),
});
const Page = Status.extend({
  results: z.array(z.union([schemas.Classified, schemas.Failed])).describe("In input order."),
  next: z.int().nullable().describe("The offset to ask for next; null when there is no more."),
});

interface Batch extends z.output<typeof Status> {
  results: Result[];
  stop: AbortController;
  /** When a client last asked for it, or 0 once it has had the last result. */
  asked: number;
  expiry?: NodeJS.Timeout;
}

/** Adds `/v1/jobs`. The result waits until every job is finished, and its client has had the results. */
export function batchRoutes(app: App, context: Context, roots: Roots): () => Promise<void> {
  const batches = new Map<string, Batch>();
  // One at a time, so that however many there are, single requests still get half the workers.
  let line = Promise.resolve();
  const isOver = ({ status }: Batch) => status === "done" || status === "failed";

  async function run(batch: Batch, inputs: AsyncIterable<Input>, options: ClassifyOptions) {
    const { signal } = batch.stop;
    batch.status = "running";
    try {
      for await (const result of classifyEach(context.engine(), inputs, { ...options, signal })) {
        if (batch.done === MAX_RESULTS) {
          throw new PagesortError("TOO_LARGE", `the job has over ${MAX_RESULTS} files`, {
            remedy: "submit its folders one by one, or use pagesort classify",
          });
        }
        batch.done = batch.results.push(result);
        if ("error" in result) batch.failed++;
        context.count(result);
      }
      batch.status = "done";
    } catch (error) {
      batch.status = "failed";
      batch.error = asError(error, "INTERNAL", "the job failed").toJSON();
    }
    if (!signal.aborted) batch.expiry = globalThis.setTimeout(forget, KEPT_FOR, batch).unref();
  }

  function forget(batch: Batch) {
    batch.stop.abort();
    clearTimeout(batch.expiry);
    batches.delete(batch.id);
  }

  function find(id: string): Batch {
    const batch = batches.get(id);
    if (batch) return batch;
    throw new PagesortError("NOT_FOUND", "there is no such job", {
      remedy: "a job is kept for an hour after it ends, and not past a restart",
    });
  }

  app.post(
    "/v1/jobs",
    {
      ...context.upload,
      schema: {
        summary: "Classify many files in the background",
        consumes: ["multipart/form-data", "application/json"],
        querystring: schemas.Judging,
        body: Submission,
        response: { 202: Status, default: schemas.Failed },
      },
    },
    async ({ place, query, body: { file = [], paths = [], ...fields } }, reply) => {
      context.engine();
      const checked = await Promise.all(paths.map(roots.check));
      const all = [...batches.values()];
      if (all.filter((batch) => !isOver(batch)).length >= MAX_UNFINISHED) throw busy("many jobs");
      if (all.reduce((sum, { done }) => sum + done + 1, 0) >= MAX_RESULTS)
        throw busy("many results");

      const release = place.keep();
      const id = randomUUID();
      const stop = new AbortController();
      const batch: Batch = {
        id,
        status: "queued",
        done: 0,
        failed: 0,
        results: [],
        stop,
        asked: Date.now(),
      };
      async function* inputs() {
        yield* file.splice(0);
        yield* roots.files(checked, stop.signal);
      }
      batches.set(id, batch);
      const options = { ...context.defaults, ...query, ...fields };
      line = line.then(() => run(batch, inputs(), options)).finally(release);
      return reply.code(202).header("location", `/v1/jobs/${id}`).send(batch);
    },
  );

  app.get(
    "/v1/jobs",
    { schema: { summary: "List the jobs", response: schemas.answers(z.array(Status)) } },
    async () => [...batches.values()],
  );

  const params = z.object({ id: z.string() });
  app.get(
    "/v1/jobs/:id",
    {
      schema: {
        summary: "A job's progress, and its results so far",
        params,
        querystring: z.strictObject({
          offset: z.coerce.number().int().min(0).default(0),
          limit: z.coerce.number().int().min(1).max(1000).default(1000),
        }),
        response: schemas.answers(Page),
      },
    },
    async ({ params, query: { offset, limit } }) => {
      const batch = find(params.id);
      const results = batch.results.slice(offset, offset + limit);
      const next = offset + results.length;
      const last = isOver(batch) && next >= batch.done;
      batch.asked = last ? 0 : Date.now();
      return { ...batch, results, next: last ? null : next };
    },
  );

  app.delete(
    "/v1/jobs/:id",
    { schema: { summary: "Stop a job and forget it", params, response: schemas.answers(Status) } },
    async ({ params }) => {
      const batch = find(params.id);
      forget(batch);
      return batch;
    },
  );

  return async () => {
    const isAwaited = (batch: Batch) => !isOver(batch) || Date.now() - batch.asked < PATIENCE;
    // Work whose client has gone may never end, if it waits for a worker on another machine.
    while (context.queue.awaited > 0 || [...batches.values()].some(isAwaited)) await setTimeout(50);
  };
}
