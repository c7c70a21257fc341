import { createHash, randomBytes } from "node:crypto";
import { createWriteStream } from "node:fs";
import { chmod, mkdir, open, realpath, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { asError, PagesortError } from "../errors.js";
import { inBucket } from "../model/walk.js";
import { writeWhole } from "../nn/cache.js";
import { settledIn } from "./earlier-results.js";

/**
 * Opens the file that results go to. One that holds anything is left alone, unless `resumed` gives
 * the hash of the model whose run goes on. A `header` makes it a CSV file.
 */
export async function openResults(path: string, resumed: string | null, header?: string) {
  const unwritable = (error: unknown) =>
    Promise.reject(asError(error, "WRITE_FAILED", `${path} cannot be written`));
  if (inBucket(path)) throw new PagesortError("BAD_OPTION", "--output must be a local file");
  const info = await stat(path).catch(() => null);
  const earlier = { done: 0, failed: 0 };
  const settled = pathSet();
  settled.add(path);
  // Without the mark, Excel reads a CSV file in a legacy code page.
  let opening = header ? `\ufeff${header}\n` : "";
  const next = (line: string) => {
    const text = `${opening}${line}\n`;
    opening = "";
    return text;
  };
  if (info?.isFile() && info.size > 0) {
    if (!resumed) {
      const remedy = "pass --resume to go on with it, or remove it";
      throw new PagesortError("WRITE_FAILED", `${path} already exists`, { remedy });
    }
    const kept = async function* () {
      for await (const { line, file, error } of settledIn(path, resumed, header)) {
        settled.add(file);
        earlier[error ? "failed" : "done"]++;
        yield next(line);
      }
    };
    await writeWhole(await realpath(path), async (draft) => {
      await pipeline(kept, createWriteStream(draft, { mode: 0o600, flush: true }));
      await chmod(draft, info.mode);
    });
  }
  await mkdir(dirname(path), { recursive: true }).catch(unwritable);
  const file = await open(path, "a").catch(unwritable);
  return {
    earlier,
    /** Whether this is the results' own file, or has its result in it from an earlier run. */
    settles: settled.finish(),
    write: (line: string) => file.appendFile(next(line)).catch(unwritable),
    close: () => file.close().catch(unwritable),
  };
}

/**
 * A `Set` holds 16 million paths at most, in gigabytes. This keeps 64 bits of a hash of each. The
 * salt is new each run, so a path taken for another (1 run in 1,800 at 100 million) is done in the next.
 */
function pathSet() {
  const salt = randomBytes(8);
  const hashOf = (path: string) => {
    const whole = inBucket(path) ? path : resolve(path);
    return createHash("sha256").update(salt).update(whole).digest().readBigUInt64LE();
  };
  let hashes = new BigUint64Array(64);
  let size = 0;
  return {
    add(path: string) {
      if (size === hashes.length) {
        const larger = new BigUint64Array(2 * size);
        larger.set(hashes);
        hashes = larger;
      }
      hashes[size++] = hashOf(path);
    },
    finish() {
      const sorted = hashes.subarray(0, size).sort();
      return (path: string) => {
        const hash = hashOf(path);
        let [low, high] = [0, size];
        while (low < high) {
          const middle = (low + high) >>> 1;
          if (sorted[middle]! < hash) low = middle + 1;
          else high = middle;
        }
        return sorted[low] === hash;
      };
    },
  };
}
