import type { AddressInfo } from "node:net";
import { causeOf, PagesortError } from "../errors.js";
import type { CutOptions } from "../filing/split.js";
import type { Executor } from "../model/job.js";
import { judgingOf } from "../model/sorter.js";
import { loadModel, type Stored } from "../model/stored.js";
import { guard } from "./access.js";
import { type App, createApp } from "./app.js";
import { batchRoutes } from "./batches.js";
import type { Context } from "./context.js";
import { documentRoutes } from "./documents.js";
import { monitoringRoutes } from "./monitoring.js";
import { pageRoutes } from "./page.js";
import { boundedQueue } from "./queue.js";
import { attend } from "./review/attend.js";
import { openDesk, type ReviewOptions } from "./review/desk.js";
import { reviewRoutes } from "./review/routes.js";
import { openRoots } from "./roots.js";
import { receiving } from "./uploads.js";

export interface ServiceOptions {
  /** By default the one that `review.out` was last sorted with, or else the built-in one. */
  stored?: Stored;
  /** The folders behind the review page. */
  review?: ReviewOptions;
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
  defaults: CutOptions;
  /** Hears of what went wrong through no fault of a client's. */
  onFault(error: PagesortError): void;
}

/** Uploads of the largest size that may be in memory at once. */
const UPLOADS_HELD = 4;

/** Starts to listen. `close` refuses new work, and returns when the work in hand is finished. */
export async function startService(options: ServiceOptions) {
  const { review, executor, host, port, token, defaults, onFault } = options;
  judgingOf(defaults);
  const maxBytes = options.maxUpload * 1e6;
  const queue = boundedQueue({
    places: () => options.queue ?? 16 * Math.max(executor.width, 2),
    // One more than the workers, so that each finds its next file waiting.
    width: () => executor.width + 1,
    bytes: UPLOADS_HELD * maxBytes,
  });

  const app = await createApp(guard(host, token), onFault);
  const answering = requestsInHand(app);
  const roots = await openRoots(options.roots);
  const swappable = {
    executor,
    stored: options.stored ?? (review ? undefined : await loadModel()),
  };
  const desk = review && (await openDesk(swappable, review, defaults));
  const context: Context = {
    swappable,
    engine() {
      if (swappable.stored) return { executor, stored: swappable.stored };
      const remedy = "label some documents on the review page, and train";
      throw new PagesortError("UNAVAILABLE", "there is no model yet", { remedy });
    },
    defaults,
    queue,
    upload: receiving(queue, maxBytes),
    count: monitoringRoutes(app, queue, () => swappable.stored?.hash),
    onFault,
  };
  documentRoutes(app, context);
  const finishBatches = batchRoutes(app, context, roots);
  const finishReview = desk && reviewRoutes(app, context, desk);
  pageRoutes(app);

  await app.listen({ host, port }).catch((cause) => {
    const problem = `cannot listen on ${host}, port ${port} (${causeOf(cause)})`;
    throw new PagesortError("BAD_OPTION", problem, { remedy: "choose another --port or --host" });
  });
  const stop = new AbortController();
  const attending = desk && attend(desk, review, stop.signal, onFault);
  const name = host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${name}:${(app.server.address() as AddressInfo).port}`,
    /** The hash of the model that it started with. */
    model: swappable.stored?.hash,
    async close() {
      queue.close();
      stop.abort();
      await finishBatches();
      await answering();
      await Promise.all([app.close(), attending, finishReview?.()]);
    },
  };
}

/** Gives a function that waits for the answers to all requests that have arrived by then. */
function requestsInHand(app: App) {
  const open = new Set<Promise<unknown>>();
  app.addHook("onRequest", async (_, { raw }) => {
    const answered: Promise<unknown> = new Promise((resolve) => raw.once("close", resolve)).then(
      () => open.delete(answered),
    );
    open.add(answered);
  });
  return () => Promise.all(open);
}
