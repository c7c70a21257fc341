import type { Executor } from "../model/job.js";
import { localPool, type PoolOptions } from "./local.js";

export interface ExecutorOptions extends PoolOptions {
  /** The address of a Redis server. Documents are then read by `pagesort worker`. */
  redis?: string;
  /** With `redis`: a folder that every machine has mounted, or `s3://bucket/prefix`. */
  store?: string;
}

/** The local pool or, given `redis`, the queue. */
export async function openExecutor(options: ExecutorOptions = {}): Promise<Executor> {
  const { redis, store, timeout } = options;
  const local = localPool(options);
  if (!redis) return local;
  const { queueExecutor } = await import("./queue.js");
  return queueExecutor({ redis, store: store || undefined, timeout }, local);
}
