import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { type Job, Worker } from "bullmq";
import { asError, isFileFault, PagesortError } from "../errors.js";
import { trimCache } from "../model/feature-cache.js";
import { hashBytes } from "../model/hash.js";
import type { Executor, Progress } from "../model/job.js";
import { announce, patiently, pause } from "../model/outage.js";
import { collect, copyKey, modelKey, outputKey, TRAVELLING } from "./cargo.js";
import {
  connectRedis,
  enrol,
  NEWS,
  type News,
  type Order,
  QUEUE,
  type Reply,
  redisError,
  ticketOf,
  VERSION,
} from "./redis.js";
import { openStore } from "./store.js";

export interface WorkerOptions {
  redis: string;
  store?: string;
  /** Seconds of silence after which a worker's jobs go to others. By default 30. */
  lease?: number;
}

/** How often a job is begun before its file is set aside. Not every death is the file's doing. */
export const TRIES = 5;

/**
 * Takes jobs from the queue and runs them in `pool`, which it then owns. This process only waits, so
 * its leases are renewed however busy the pool is. `close` finishes the jobs in hand.
 */
export async function startWorker(
  { redis: url, store: place, lease = 30 }: WorkerOptions,
  pool: Executor,
  travelling = TRAVELLING,
): Promise<{ store: string; close(): Promise<void> }> {
  if (!(lease >= 1 && lease <= 3600)) {
    throw new PagesortError("BAD_OPTION", `lease must be from 1 to 3600 seconds, not ${lease}`);
  }
  const store = await openStore(place);
  const redis = await connectRedis(url, { maxRetriesPerRequest: null });
  redis.on("error", (error) => announce(redisError(redis, error).message));
  const surely = <Result>(command: () => Promise<Result>) =>
    patiently(() => command().catch((error) => Promise.reject(redisError(redis, error))));
  const publish = (news: News) => redis.publish(NEWS, JSON.stringify(news)).catch(() => {});
  const running = new Map<AbortController, string>();
  const models = new Map<string, Promise<Uint8Array>>();

  /** The last two are kept, as a service that swaps its model has jobs of both in the queue. */
  function modelOf(hash: string) {
    const fetch = async () => {
      const bytes = await store.read(modelKey(hash));
      if (hashBytes(bytes) === hash) return bytes;
      await store.remove(modelKey(hash));
      const remedy = "it is being sent again";
      throw new PagesortError("UNAVAILABLE", `a model in ${store.name} is damaged`, { remedy });
    };
    if (!models.has(hash)) {
      if (models.size > 1) models.delete(models.keys().next().value!);
      models.set(hash, fetch());
      models.get(hash)!.catch(() => models.delete(hash));
    }
    return models.get(hash)!;
  }

  async function run({ id, name, data }: Job<Order>, signal: AbortSignal): Promise<Reply> {
    const { version, subject, timeout } = data;
    if (version !== VERSION || !Object.hasOwn(travelling, name)) {
      const problem = `pagesort ${VERSION} cannot run ${name} for pagesort ${version}`;
      throw new PagesortError("UNAVAILABLE", problem, { remedy: "run one version everywhere" });
    }
    const attachment = data.attachment ? await modelOf(data.attachment) : undefined;
    const source = data.source && (await collect(id!, data.source, store, signal));
    const onProgress = (progress: Progress) => void publish({ id: id!, progress });
    const options = { subject, timeout, attachment, onProgress, signal };
    const job = { name, run: () => Promise.reject() };
    const output = await pool.run(job, source ? { ...data.input, source } : data.input, options);
    if ("cache" in data.input && data.input.cache) await trimCache().catch(() => {});
    const packing = travelling[name];
    if (!packing) return { output };
    await store.put(outputKey(id!), packing.pack(output), signal);
    return { stored: true };
  }

  /** What is wrong with this machine is no fault of the file: the submitter will send it again. */
  async function replyToError(error: PagesortError): Promise<Reply> {
    // The submitter has just seen the file.
    const unseen = error.code === "NOT_FOUND";
    if (!unseen && (isFileFault(error) || !error.retryable)) return { error: error.toJSON() };
    const why = unseen
      ? `a file was not found; give every machine the same --store, now ${store.name}, and S3 settings`
      : error.message;
    announce(why);
    // A worker that fails at once would otherwise take most of the jobs.
    await pause();
    return { error: { code: "UNAVAILABLE", message: `on ${hostname()}, ${why}`, retryable: true } };
  }

  async function take(job: Job<Order>): Promise<void> {
    const id = job.id!;
    if ((await surely(() => redis.get(ticketOf(id)))) !== "") return;
    const stop = new AbortController();
    running.set(stop, id);
    let reply: Reply;
    try {
      if (job.attemptsStarted > TRIES) {
        const problem = `${job.data.subject} was set aside after ${TRIES} workers died on it`;
        throw new PagesortError("CRASHED", problem);
      }
      reply = await run(job, stop.signal);
    } catch (thrown) {
      const error = asError(thrown, "INTERNAL", `${job.name} failed on ${job.data.subject}`);
      if (stop.signal.aborted) return;
      // BullMQ puts it back. The reason would stay in Redis, so it names no file.
      if (error.code === "CRASHED" && job.attemptsStarted < TRIES) throw new Error(error.code);
      reply = await replyToError(error);
    } finally {
      running.delete(stop);
    }
    // First, so that no copy outlives its job, even if the submitter is gone.
    const copy = copyKey(id, job.data.source);
    if (copy) await store.remove(copy);
    const text = JSON.stringify(reply);
    const wanted = await surely(() => redis.set(ticketOf(id), text, "KEEPTTL", "XX"));
    if (!wanted && "stored" in reply) await store.remove(outputKey(id));
  }

  const name = `${hostname()} ${randomUUID()}`;
  async function beat() {
    if (redis.status !== "ready") return;
    await enrol(redis, name, pool.width, lease);
    for (const [stop, id] of running) if ((await redis.get(ticketOf(id))) !== "") stop.abort();
  }
  try {
    await beat();
  } catch (error) {
    redis.disconnect();
    throw redisError(redis, error);
  }
  const beating = setInterval(() => beat().catch(() => {}), (lease * 1000) / 6);

  const worker = new Worker<Order>(QUEUE, take, {
    connection: redis,
    concurrency: pool.width,
    lockDuration: Math.round(lease * 1000),
    stalledInterval: Math.round((lease * 1000) / 3),
    runRetryDelay: 1000,
    // `take` counts the tries itself, so that a file that is set aside has a reply like any other.
    maxStalledCount: 1000,
  });
  worker.on("completed", ({ id }) => void publish({ id: id! }));
  // Lost locks and connections mend themselves, and an outage is announced above.
  worker.on("error", () => {});

  return {
    store: store.name,
    async close() {
      // In an outage no reply could be given. The jobs go to other workers when their leases end.
      const reachable = redis.status === "ready";
      await worker.close(!reachable);
      clearInterval(beating);
      for (const stop of running.keys()) stop.abort();
      if (redis.status === "ready") await enrol(redis, name, pool.width, 0).catch(() => {});
      redis.disconnect();
      await pool.close();
    },
  };
}
