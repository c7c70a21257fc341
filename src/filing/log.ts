// The journal's file: numbered lines of JSON, only ever appended to, by whoever holds its lock.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { open } from "node:fs/promises";
import { asError, PagesortError, readError } from "../errors.js";
import { codeOf } from "./disk.js";
import { acquire } from "./lock.js";
import { Step, VERSION } from "./records.js";

/** Fails with `BUSY` if the step does not count. After any other failure it still may. */
export type Append = (step: Step) => Promise<void>;

const LONGEST_WAIT_MS = 600_000;

/** `reader` hears each step once, in order, and `restart` if the file has been replaced. */
export function openLog(path: string, reader: { hear(step: Step): void; restart(): void }) {
  let [offset, count, torn] = [0, 0, false];
  /** The line that is being written, until it has been read back and counts. */
  let awaited: string | null = null;
  let turn: Promise<unknown> = Promise.resolve();

  function refresh(): void {
    const { size, bytes } = readFrom(path, offset);
    if (size < offset) {
      [offset, count] = [0, 0];
      reader.restart();
      refresh();
      return;
    }
    let start = 0;
    for (let end = bytes.indexOf(10); end >= 0; end = bytes.indexOf(10, start)) {
      hear(bytes.toString("utf8", start, end));
      offset += end + 1 - start;
      start = end + 1;
    }
    torn = start < bytes.length;
  }

  /**
   * A line that a kill or a full disk cut off is not JSON, and one whose writer had lost the lock has a
   * number that is taken. Neither counts. A line that is really missing shows as a gap in the numbers.
   */
  function hear(text: string) {
    const line = parse(text);
    if (line?.v > VERSION) {
      const problem = `${path} was written by a later release of pagesort`;
      throw new PagesortError("BAD_DATA", problem, { remedy: "upgrade pagesort" });
    }
    if (line === undefined || line?.n <= count) return;
    const { data } = Step.safeParse(line);
    if (!data || line.n !== count + 1) {
      const remedy = "restore it from a backup, or move it away to start a new one";
      throw new PagesortError("BAD_DATA", `${path} is damaged after entry ${count}`, { remedy });
    }
    reader.hear(data);
    count++;
    if (text === awaited) awaited = null;
  }

  async function write(text: string, sync: boolean) {
    try {
      const file = await open(path, "a");
      try {
        await file.writeFile(`${text}\n`);
        if (sync) await file.datasync();
      } finally {
        await file.close();
      }
    } catch (error) {
      throw asError(error, "WRITE_FAILED", `${path} cannot be written`);
    } finally {
      refresh();
    }
  }

  async function hold<Result>(work: (append: Append) => Promise<Result>): Promise<Result> {
    const release = await acquire(path, LONGEST_WAIT_MS);
    if (!release) throw new PagesortError("BUSY", `another sorter holds ${path}.lock`);
    try {
      refresh();
      if (torn) await write("", false);
      let seen = count;
      return await work(async (step) => {
        const text = JSON.stringify({ v: VERSION, n: seen + 1, ...step });
        awaited = text;
        // Files are published after `ready` and drafts removed after `cancel`: these must last.
        await write(torn ? `\n${text}` : text, step.step === "ready" || step.step === "cancel");
        if (awaited) throw new PagesortError("BUSY", `another sorter took over ${path}`);
        seen++;
      });
    } finally {
      await release();
    }
  }

  return {
    refresh,
    /** Runs `work` alone, with every line read. */
    locked<Result>(work: (append: Append) => Promise<Result>): Promise<Result> {
      const result = turn.then(() => hold(work));
      turn = result.catch(() => {});
      return result;
    },
  };
}

function parse(text: string) {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

function readFrom(path: string, offset: number): { size: number; bytes: Buffer } {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    const { size } = fstatSync(descriptor);
    const bytes = Buffer.allocUnsafe(Math.max(0, size - offset));
    const length = bytes.length && readSync(descriptor, bytes, 0, bytes.length, offset);
    return { size, bytes: bytes.subarray(0, length) };
  } catch (error) {
    if (codeOf(error) === "ENOENT") return { size: 0, bytes: Buffer.alloc(0) };
    throw readError(error, path);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
