import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { PagesortError } from "../errors.js";
import { stopped } from "./job.js";

const PAUSE = 1000;
const REPEAT_AFTER = 60_000;

/** Emits `"waiting"`, with the reason, while work is paused. */
export const outages = new EventEmitter();

const announced = new Set<string>();

/** Says why work is paused: once a minute, however many jobs wait for the same reason. */
export function announce(reason: string): void {
  if (announced.has(reason)) return;
  announced.add(reason);
  setTimeout(() => announced.delete(reason), REPEAT_AFTER).unref();
  outages.emit("waiting", reason);
}

export function pause(signal?: AbortSignal): Promise<void> {
  return sleep(PAUSE, undefined, { signal }).catch(() => Promise.reject(stopped()));
}

/** Tries again for as long as a service is `UNAVAILABLE`, so that its outage fails no file. */
export async function patiently<Result>(
  attempt: () => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (signal?.aborted) throw stopped();
      if (!(error instanceof PagesortError) || error.code !== "UNAVAILABLE") throw error;
      announce(error.message);
      await pause(signal);
    }
  }
}
