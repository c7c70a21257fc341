import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { PagesortError } from "../errors.js";
import { hashBytes } from "../model/hash.js";
import { type Executor, type Progress, type RunOptions, stopped } from "../model/job.js";
import { announce, patiently } from "../model/outage.js";
import type { Source } from "../pages/scan.js";
import { copyKey, modelKey, outputKey, post, TRAVELLING } from "./cargo.js";
import { jobsInHand } from "./in-hand.js";
import {
  connectRedis,
  countSlots,
  NEWS,
  type News,
  type Order,
  QUEUE,
  type Reply,
  redisError,
  ticketOf,
  VERSION,
} from "./redis.js";
import { type Content, KEEP_SECONDS, openStore } from "./store.js";

/** Jobs in the queue for each that can run. They keep workers fed, and bound all memory. */
const DEPTH = 4;
const POLL = 5000;
const COUNT_WORKERS = 1000;
const TIDY = 3000;

/** A job as it is sent: its order to Redis, and the rest to the store. */
interface Parcel {
  name: string;
  order: Order;
  content?: Content;
  attachment?: Uint8Array;
}

/** Every job of a run comes with the same model, which is hashed once. */
const hashes = new WeakMap<Uint8Array, string>();
const hashOf = (bytes: Uint8Array) =>
  hashes.get(bytes) ?? hashes.set(bytes, hashBytes(bytes)).get(bytes)!;

interface Waiter {
  wake?(): void;
  onProgress?(progress: Progress): void;
}

/**
 * Gives jobs to the workers of a queue, and those that cannot travel to `local`, which it then owns.
 * A job's id comes from all that decides its output, so one that is sent twice is done once, and a
 * submitter that is started again finds the jobs and replies of its earlier self.
 */
export async function queueExecutor(
  { redis: url, store: place, timeout }: { redis: string; store?: string; timeout?: number },
  local: Executor,
  travelling = TRAVELLING,
): Promise<Executor> {
  const store = await openStore(place);
  // Commands fail while there is no connection, so that each job can wait in a way that can be stopped.
  const redis = await connectRedis(url, { maxRetriesPerRequest: 0 });
  const unavailable = (error: unknown) => Promise.reject(redisError(redis, error));
  const queue = new Queue(QUEUE, { connection: redis, streams: { events: { maxLen: 1000 } } });
  queue.on("error", () => {});
  const listener: Redis = redis.duplicate().on("error", () => {});
  const disconnect = () => {
    for (const connection of [redis, listener]) connection.disconnect();
  };

  const waiters = new Map<string, Waiter>();
  const inHand = jobsInHand();
  const uploads = new Map<string, Promise<void>>();
  let slots = 0;
  try {
    await Promise.all([queue.waitUntilReady(), listener.subscribe(NEWS)]);
    slots = await countSlots(redis);
  } catch (error) {
    disconnect();
    throw redisError(redis, error);
  }

  listener.on("message", (_, message) => {
    const { id, progress }: News = JSON.parse(message);
    if (progress) waiters.get(id)?.onProgress?.(progress);
    else waiters.get(id)?.wake?.();
  });
  // News was missed, and a server that was started again may have lost jobs.
  for (const event of ["close", "ready"]) {
    listener.on(event, () => {
      for (const { wake } of waiters.values()) wake?.();
    });
  }
  const counting = setInterval(async () => {
    const count = await countSlots(redis).catch(() => null);
    slots = count ?? slots;
    if (count === 0 && waiters.size > 0) {
      announce("no worker is running; start `pagesort worker` with the same --redis and --store");
    }
  }, COUNT_WORKERS).unref();

  /** Jobs share one upload. If the job that began it is stopped, another begins it again. */
  async function upload(hash: string, bytes: Uint8Array, signal: AbortSignal) {
    const send = async () => {
      if (!(await store.has(modelKey(hash), signal)))
        await store.put(modelKey(hash), bytes, signal);
    };
    if (!uploads.has(hash)) uploads.set(hash, send());
    try {
      await uploads.get(hash);
    } catch (error) {
      uploads.delete(hash);
      if ((error as PagesortError).code !== "ABORTED" || signal.aborted) throw error;
      await upload(hash, bytes, signal);
    }
  }

  /** Puts the job in the queue unless it is there, as often as it goes missing, until it has a reply. */
  async function replyTo(id: string, submit: () => Promise<void>, signal: AbortSignal) {
    for (;;) {
      if (signal.aborted) throw stopped();
      let wake = () => {};
      const news = new Promise<void>((resolve) => {
        wake = () => resolve();
      });
      waiters.get(id)!.wake = wake;
      const poll = setTimeout(wake, POLL);
      signal.addEventListener("abort", wake);
      try {
        // In this order, since a reply is written before its job leaves.
        const [queued, ticket] = await Promise.all([
          redis.exists(queue.toKey(id)),
          redis.get(ticketOf(id)),
        ]).catch(unavailable);
        if (ticket) return JSON.parse(ticket) as Reply;
        if (!queued || ticket === null) await submit();
        await news;
      } finally {
        clearTimeout(poll);
        signal.removeEventListener("abort", wake);
      }
    }
  }

  /** One try at a job whose id is taken in `waiters`. It may be made again after any outage. */
  async function attempt(id: string, parcel: Parcel, signal: AbortSignal) {
    const { name, order, content, attachment } = parcel;
    const submit = async () => {
      if (attachment) await upload(order.attachment!, attachment, signal);
      if (content) await store.put(copyKey(id, order.source)!, content, signal);
      // Workers count the tries, and the reply is in the ticket.
      const options = { jobId: id, attempts: 1000, removeOnComplete: true, removeOnFail: true };
      await Promise.all([
        redis.set(ticketOf(id), "", "EX", KEEP_SECONDS, "NX"),
        queue.add(name, order, options),
      ]).catch(unavailable);
    };
    const reply = await replyTo(id, submit, signal);
    await redis.del(ticketOf(id)).catch(unavailable);
    if ("error" in reply) {
      // The model may be what the worker did not find.
      if (reply.error.code === "UNAVAILABLE") uploads.clear();
      throw PagesortError.fromJSON(reply.error);
    }
    if (!("stored" in reply)) return reply.output;
    const packed = await store.read(outputKey(id), signal);
    await store.remove(outputKey(id));
    return travelling[name]!.unpack(packed);
  }

  function withdraw(id: string, { name, order }: Parcel) {
    const copy = copyKey(id, order.source);
    return Promise.allSettled([
      redis.del(ticketOf(id)),
      queue.remove(id),
      copy && store.remove(copy),
      travelling[name] && store.remove(outputKey(id)),
    ]);
  }

  async function send(name: string, whole: object, options: RunOptions, signal: AbortSignal) {
    const { source, password: _, ...input } = whole as { source?: Source; password?: string };
    const { subject, attachment, onProgress } = options;
    let last: [string, Parcel] | undefined;
    try {
      // The file is looked at for each try, as it may have changed or gone during a pause.
      return await patiently(async () => {
        const document = source && (await post(source, store, signal));
        const order: Order = {
          version: VERSION,
          subject,
          input,
          source: document?.posted,
          attachment: attachment && hashOf(attachment),
          timeout: options.timeout ?? timeout,
        };
        let id = hashBytes(JSON.stringify([name, order, document?.identity]));
        // The same job twice at once: each needs a ticket and a copy that the other will not remove.
        while (waiters.has(id)) id = hashBytes(id);
        waiters.set(id, { onProgress });
        last = [id, { name, order, content: document?.content, attachment }];
        return attempt(...last, signal).finally(() => waiters.delete(id));
      }, signal);
    } catch (error) {
      if (last && signal.aborted) await withdraw(...last);
      throw error;
    }
  }

  return {
    get width() {
      return DEPTH * Math.max(1, slots);
    },
    async run(job, input, options) {
      if (!Object.hasOwn(travelling, job.name)) return local.run(job, input, options);
      try {
        const sending = (signal: AbortSignal) => send(job.name, input as object, options, signal);
        return (await inHand.add(options.signal, sending)) as never;
      } catch (error) {
        // A password never leaves this machine, so a file that needs it is read here.
        const locked = (error as PagesortError).code === "ENCRYPTED";
        if (locked && (input as { password?: string }).password) {
          return local.run(job, input, options);
        }
        throw error;
      }
    },
    async close() {
      clearInterval(counting);
      // A server that has gone silent must not hold up the end.
      const withdrawn = Promise.race([inHand.close(), sleep(TIDY, null, { ref: false })]);
      await Promise.all([local.close(), withdrawn]);
      disconnect();
    },
  };
}
