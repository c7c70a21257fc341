import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, open, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { asError, PagesortError } from "../errors.js";
import type { Result } from "../model/classify.js";
import { writeWhole } from "../nn/cache.js";

const unwritable = (path: string) => (error: unknown) =>
  Promise.reject(asError(error, "WRITE_FAILED", `${path} cannot be written`));

/** Opens the file that results go to. Unless a run is resumed, one that holds anything is left alone. */
export async function openResults(path: string, resume: boolean) {
  await mkdir(dirname(path), { recursive: true }).catch(unwritable(path));
  const file = await open(path, "a").catch(unwritable(path));
  if (!resume && (await file.stat()).size > 0) {
    await file.close();
    const remedy = "pass --resume to go on with it, or remove it";
    throw new PagesortError("WRITE_FAILED", `${path} already exists`, { remedy });
  }
  return {
    write: (line: string) => file.appendFile(`${line}\n`).catch(unwritable(path)),
    close: () => file.close(),
  };
}

/**
 * Readies an earlier run's results to be added to: a half-written last line goes, and so do errors that
 * another try may mend. Gives the full paths of the files that are settled, and whether each failed.
 */
export async function resumeResults(path: string, model: string): Promise<Map<string, boolean>> {
  const settled = new Map<string, boolean>();
  const refuse = (problem: string) =>
    new PagesortError("BAD_OPTION", `${path} ${problem}`, { remedy: "give another file to -o" });
  await (await openResults(path, true)).close();

  async function* kept() {
    let torn = false;
    for await (const line of createInterface({ input: createReadStream(path) })) {
      if (line.trim() === "") continue;
      if (torn) throw refuse("has a damaged line before its end");
      const result = parse(line);
      torn = !result;
      if (!result && !line.startsWith('{"file":"'.slice(0, line.length)) && !/^\0+$/.test(line)) {
        throw refuse("does not hold the JSON lines of an earlier run");
      }
      if (!result || ("error" in result && result.error.retryable)) continue;
      if ("model" in result && result.model !== model) throw refuse("was made with another model");
      settled.set(resolve(result.file), "error" in result);
      yield `${line}\n`;
    }
  }
  await writeWhole(path, async (draft) => {
    const { mode } = await stat(path);
    await pipeline(kept, createWriteStream(draft, { mode, flush: true }));
  });
  return settled;
}

function parse(line: string): Result | null {
  try {
    const result = JSON.parse(line.trim());
    return typeof result.file === "string" && (result.model || result.error) ? result : null;
  } catch {
    return null;
  }
}
