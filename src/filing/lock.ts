import { setTimeout as sleep } from "node:timers/promises";
import { lock } from "proper-lockfile";
import { asError } from "../errors.js";
import { codeOf } from "./disk.js";

/** A lock that its holder has not touched for this long was left by a process that died. */
export const STALE_MS = 5000;

/**
 * Takes `path.lock` and gives what releases it, or null if it is still held after `patience` ms. The
 * library's own retries would also wait out a full or read-only disk.
 */
export async function acquire(path: string, patience: number) {
  for (const start = Date.now(); Date.now() - start < patience; await sleep(25)) {
    try {
      // A journal's writer that loses the lock learns of it from the lines' numbers.
      const release = await lock(path, { realpath: false, stale: STALE_MS, onCompromised() {} });
      return () => release().catch(() => {});
    } catch (error) {
      if (codeOf(error) !== "ELOCKED")
        throw asError(error, "WRITE_FAILED", `${path} cannot be written`);
    }
  }
  return null;
}
