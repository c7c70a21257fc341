import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { PagesortError } from "../errors.js";
import type { Result } from "../model/classify.js";
import type { Executor } from "../model/job.js";
import type { ClassifyOptions, Engine } from "../model/sorter.js";
import type { Queue } from "./queue.js";
import type { receiving } from "./uploads.js";

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

/** What the routes share. */
export interface Context {
  executor: Executor;
  /** The model in use now, which a request keeps to its end. Throws while there is none. */
  engine(): Engine;
  /** The operator's options, which a request may change for itself. */
  defaults: ClassifyOptions;
  queue: Queue;
  /** The hooks of a route that takes uploads. */
  upload: ReturnType<typeof receiving>;
  /** Counts a document for the metrics. */
  count(result: Result): void;
  onFault(error: PagesortError): void;
}
