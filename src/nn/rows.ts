import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { asError } from "../errors.js";
import { cacheFolder } from "./cache.js";

/** Numbered vectors of one length, kept in a file without a name, so that not even a kill leaves it. */
export function openRows() {
  const path = join(cacheFolder("features"), randomUUID());
  const file = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  const written = new Set<number>();
  let length = 0;
  return {
    get(index: number): Float32Array | undefined {
      if (!written.has(index)) return undefined;
      const row = new Float32Array(length);
      readSync(file, row, 0, row.byteLength, index * row.byteLength);
      return row;
    },
    set(index: number, row: Float32Array): void {
      length = row.length;
      try {
        if (writeSync(file, row, 0, row.byteLength, index * row.byteLength) === row.byteLength)
          written.add(index);
      } catch (error) {
        throw asError(error, "WRITE_FAILED", "the cache (PAGESORT_CACHE) cannot be written");
      }
    },
    close: () => closeSync(file),
  };
}
