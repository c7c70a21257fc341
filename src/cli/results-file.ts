import { createHash, randomBytes } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { chmod, mkdir, open, realpath, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { asError, PagesortError } from "../errors.js";
import type { Result } from "../model/classify.js";
import { inBucket } from "../model/walk.js";
import { writeWhole } from "../nn/cache.js";

/**
 * Opens the file that results go to. One that holds anything is left alone, unless `resumed` gives
 * the hash of the model whose run goes on.
 */
export async function openResults(path: string, resumed: string | null) {
  const unwritable = (error: unknown) =>
    Promise.reject(asError(error, "WRITE_FAILED", `${path} cannot be written`));
  if (inBucket(path)) throw new PagesortError("BAD_OPTION", "--output must be a local file");
  const info = await stat(path).catch(() => null);
  const earlier = { done: 0, failed: 0 };
  const settled = pathSet();
  settled.add(path);
  if (info?.isFile() && info.size > 0) {
    if (!resumed) {
      const remedy = "pass --resume to go on with it, or remove it";
      throw new PagesortError("WRITE_FAILED", `${path} already exists`, { remedy });
    }
    const kept = async function* () {
      for await (const { line, result } of settledIn(path, resumed)) {
        settled.add(result.file);
        earlier["error" in result ? "failed" : "done"]++;
        yield `${line}\n`;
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
    write: (line: string) => file.appendFile(`${line}\n`).catch(unwritable),
    close: () => file.close().catch(unwritable),
  };
}

/** An earlier run's results, without a half-written last line or errors that another try may mend. */
async function* settledIn(path: string, model: string) {
  const refuse = (problem: string) =>
    new PagesortError("BAD_OPTION", `${path} ${problem}`, { remedy: "give another file to -o" });
  let number = 0;
  let torn = 0;
  for await (const written of createInterface({ input: createReadStream(path) })) {
    number++;
    // After a power cut, a file may end in zeros.
    const line = written.trim().replace(/(?<!\0)\0+$/, "");
    if (line === "") continue;
    if (torn) throw refuse(`is damaged in line ${torn}`);
    const result = parse(line);
    if (result === undefined && line.startsWith('{"file":"'.slice(0, line.length))) torn = number;
    else if (!isResult(result)) {
      throw refuse(`has no result of classify, as JSON in UTF-8, in line ${number}`);
    } else if ("error" in result) {
      if (!result.error.retryable) yield { line, result };
    } else if (result.model === model) yield { line, result };
    else throw refuse("was made with another model");
  }
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function isResult(value: unknown): value is Result {
  const { file, scores, error } = Object(value);
  return typeof file === "string" && Boolean(error === undefined ? scores : error?.code);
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
