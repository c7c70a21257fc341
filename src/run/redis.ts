// What submitters and workers keep in Redis, beside BullMQ's own keys, and how they reach it.
import { createRequire } from "node:module";
import { Redis, type RedisOptions } from "ioredis";
import { causeOf, type ErrorReport, PagesortError } from "../errors.js";
import type { Progress } from "../model/job.js";
import type { Posted } from "./cargo.js";

export const QUEUE = "pagesort";
export const VERSION: string = createRequire(import.meta.url)("../../package.json").version;

/** The data of a BullMQ job. It holds no password and nothing of a page. */
export interface Order {
  version: string;
  subject: string;
  /** The job's input, but for its source and password. */
  input: object;
  source?: Posted;
  /** The hash of the attachment, which is in the store. */
  attachment?: string;
  timeout?: number;
}

/** `stored` means that the output is in the store. */
export type Reply = { output: unknown } | { stored: true } | { error: ErrorReport };

/**
 * A job's ticket is empty while its submitter waits, and then holds the `Reply` until it is collected.
 * A job with no ticket is no longer wanted. BullMQ's return value would not do: it stays in the event
 * stream, and is gone with the job for a submitter that was not listening.
 */
export const ticketOf = (id: string) => `${QUEUE}:ticket:${id}`;

/** A channel of `News`. It only saves waiting: tickets are polled too, so a lost message is harmless. */
export const NEWS = `${QUEUE}:news`;
export type News = { id: string; progress?: Progress };

/** A sorted set of `<slots> <worker>`, scored by when each is to be taken for dead, in Redis's time. */
const ROSTER = `${QUEUE}:workers`;

async function clockOf(redis: Redis): Promise<number> {
  const [seconds, microseconds] = await redis.time();
  return Number(seconds) + Number(microseconds) / 1e6;
}

/** Says that a worker will run `slots` jobs at once, for this many seconds more. */
export async function enrol(redis: Redis, worker: string, slots: number, seconds: number) {
  const now = await clockOf(redis);
  await redis.zadd(ROSTER, now + seconds, `${slots} ${worker}`);
  await redis.zremrangebyscore(ROSTER, "-inf", now);
}

/** How many jobs the living workers run at once. */
export async function countSlots(redis: Redis): Promise<number> {
  const workers = await redis.zrangebyscore(ROSTER, await clockOf(redis), "+inf");
  return workers.reduce((sum, worker) => sum + Number.parseInt(worker, 10), 0);
}

/** The error for a command that failed. It names the server without its password. */
export function redisError(redis: Redis, cause: unknown): PagesortError {
  const { host, port } = redis.options;
  const lost = (cause as Error).name === "MaxRetriesPerRequestError";
  const why = lost ? "no connection" : causeOf(cause) || (cause as { code?: string }).code;
  return new PagesortError("UNAVAILABLE", `Redis at ${host}:${port} cannot be used (${why})`);
}

/** Fails at once for a wrong address or password. A connection that is lost later is made again. */
export async function connectRedis(
  url: string,
  options: Pick<RedisOptions, "maxRetriesPerRequest">,
): Promise<Redis> {
  if (!/^rediss?:\/\/./.test(url) || !URL.canParse(url)) {
    throw new PagesortError("BAD_OPTION", "--redis is not the address of a Redis server", {
      remedy: "write redis://HOST:6379, or rediss://USER:PASSWORD@HOST:6379 for TLS",
    });
  }
  const redis = new Redis(url, {
    ...options,
    lazyConnect: true,
    retryStrategy: (tries) => Math.min(100 * tries, 1000),
    socketTimeout: 30_000,
  });
  try {
    await new Promise((resolve, reject) => {
      redis.on("error", reject).connect().then(resolve, reject);
    });
    await redis.ping();
    return redis;
  } catch (error) {
    redis.disconnect();
    throw redisError(redis, error);
  }
}
