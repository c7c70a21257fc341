import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import multipart from "@fastify/multipart";
import swagger from "@fastify/swagger";
import fastify from "fastify";
import {
  jsonSchemaTransform,
  serializerCompiler,
  validatorCompiler,
} from "fastify-type-provider-zod";
import { causeOf, PagesortError } from "../errors.js";
import type { Executor } from "../model/job.js";
import type { ClassifyOptions } from "../model/sorter.js";
import type { Stored } from "../model/stored.js";
import { guard } from "./access.js";
import { batchRoutes } from "./batches.js";
import type { App, Context } from "./context.js";
import { documentRoutes } from "./documents.js";
import { answerFailure } from "./failures.js";
import { monitoringRoutes } from "./monitoring.js";
import { boundedQueue } from "./queue.js";
import { openRoots } from "./roots.js";
import { Judging } from "./schemas.js";
import { receiving } from "./uploads.js";

export interface ServiceOptions {
  stored: Stored;
  executor: Executor;
  host: string;
  /** 0 takes any free one. */
  port: number;
  token?: string;
  /** Folders and bucket prefixes in which a job may name files. */
  roots: string[];
  /** The most that one request may upload, in megabytes. */
  maxUpload: number;
  /** How many requests may be in hand. By default 16 a worker. */
  queue?: number;
  defaults: ClassifyOptions;
  /** Hears of what went wrong through no fault of a client's. */
  onFault(error: PagesortError): void;
}

/** Uploads of the largest size that may be in memory at once. */
const UPLOADS_HELD = 4;
const UPLOAD_TIME = 600_000;

/** Starts to listen. `close` refuses new work, and returns when the work in hand is finished. */
export async function startService(options: ServiceOptions) {
  const { stored, executor, host, port, token, defaults, onFault } = options;
  const { error } = Judging.strip().safeParse(defaults);
  if (error)
    throw new PagesortError("BAD_OPTION", `${error.issues[0]!.path}: ${error.issues[0]!.message}`);
  const maxBytes = options.maxUpload * 1e6;
  const queue = boundedQueue({
    places: () => options.queue ?? 16 * Math.max(executor.width, 2),
    // One more than the workers, so that each finds its next file waiting.
    width: () => executor.width + 1,
    bytes: UPLOADS_HELD * maxBytes,
  });

  const app = await createApp(guard(host, token), onFault);
  const context: Context = {
    executor,
    engine: () => ({ stored, executor }),
    defaults,
    queue,
    upload: receiving(queue, maxBytes),
    count: monitoringRoutes(app, queue, () => stored.hash),
    onFault,
  };
  documentRoutes(app, context);
  const finishBatches = batchRoutes(app, context, await openRoots(options.roots));

  await app.listen({ host, port }).catch((cause) => {
    const problem = `cannot listen on ${host}, port ${port} (${causeOf(cause)})`;
    throw new PagesortError("BAD_OPTION", problem, { remedy: "choose another --port or --host" });
  });
  const name = host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${name}:${(app.server.address() as AddressInfo).port}`,
    async close() {
      queue.close();
      await finishBatches();
      await app.close();
    },
  };
}

async function createApp(check: ReturnType<typeof guard>, onFault: Context["onFault"]) {
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  const fail = answerFailure(onFault);
  const app: App = fastify({
    requestTimeout: UPLOAD_TIME,
    frameworkErrors: fail,
    // By the time it closes, every request that was let in has had its answer.
    forceCloseConnections: true,
  }).withTypeProvider();
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.addHook("onRequest", check).setErrorHandler(fail);
  app.setNotFoundHandler(({ method, url }) => {
    throw new PagesortError("NOT_FOUND", `there is no ${method} ${url.split("?")[0]}`, {
      remedy: "see /openapi.json",
    });
  });
  await app.register(multipart);
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: "3.1.0",
      info: { title: "pagesort", version, description },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }, {}],
    },
  });
  app.get("/openapi.json", { config: { open: true }, schema: { hide: true } }, async () =>
    app.swagger(),
  );
  return app;
}
