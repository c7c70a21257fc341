import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { asError, PagesortError, readError } from "../errors.js";
import { writeWhole } from "./cache.js";

export interface DownloadProgress {
  url: string;
  /** In bytes. */
  done: number;
  /** Null where the server does not say. */
  total: number | null;
}

export interface DownloadOptions {
  /** In hexadecimal. A file with another hash is not kept. */
  sha256?: string | undefined;
  /** Fetches only these bytes of the file, from `start` up to but not including `end`. */
  range?: { start: number; end: number } | undefined;
  headers?: Record<string, string> | undefined;
  onProgress?: ((progress: DownloadProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
  /** How long the server may stay silent. */
  stallSeconds?: number | undefined;
}

/**
 * Fetches `url` to `path` and gives its SHA-256. The file appears whole or not at all, so
 * processes may race for it.
 */
export function download(url: string, path: string, options: DownloadOptions = {}) {
  return writeWhole(path, async (draft) => {
    const hash = createHash("sha256");
    await writeFile(
      draft,
      fetchChunks(url, options, (chunk) => hash.update(chunk)),
    );
    const sha256 = hash.digest("hex");
    if (options.sha256 && sha256 !== options.sha256) {
      const problem = `${url} came with the SHA-256 ${sha256}, not ${options.sha256}`;
      throw new PagesortError("DOWNLOAD_FAILED", problem);
    }
    return sha256;
  });
}

async function* fetchChunks(
  url: string,
  { range, headers, onProgress, signal, stallSeconds = 60 }: DownloadOptions,
  onChunk: (chunk: Uint8Array) => void,
) {
  const stop = new AbortController();
  const silence = () => stop.abort(new Error(`no answer for ${stallSeconds} s`));
  const stall = setTimeout(silence, stallSeconds * 1000);
  try {
    const response = await fetch(url, {
      headers: {
        "accept-encoding": "identity",
        ...headers,
        ...(range && { range: `bytes=${range.start}-${range.end - 1}` }),
      },
      signal: signal ? AbortSignal.any([signal, stop.signal]) : stop.signal,
    });
    if (!response.ok || !response.body) throw new Error(`HTTP ${response.status}`);
    const { start, end } = range ?? { start: 0, end: Number.POSITIVE_INFINITY };
    const total = range ? end - start : Number(response.headers.get("content-length")) || null;
    // A server may ignore the range and send the whole file.
    let position = response.status === 206 ? start : 0;
    for await (const received of response.body) {
      stall.refresh();
      const chunk = received.subarray(Math.max(0, start - position), end - position);
      position += received.length;
      onChunk(chunk);
      yield chunk;
      onProgress?.({ url, done: Math.max(0, Math.min(position, end) - start), total });
      if (position >= end) break;
    }
  } catch (error) {
    throw failure(error, url, signal);
  } finally {
    clearTimeout(stall);
    stop.abort();
  }
}

/** What the server itself says of `url`, before any redirect. */
export async function headersOf(url: string, signal?: AbortSignal): Promise<Headers> {
  try {
    const limit = AbortSignal.any([AbortSignal.timeout(60_000), ...(signal ? [signal] : [])]);
    const response = await fetch(url, { method: "HEAD", redirect: "manual", signal: limit });
    if (response.status >= 400) throw new Error(`HTTP ${response.status}`);
    return response.headers;
  } catch (error) {
    throw failure(error, url, signal);
  }
}

function failure(error: unknown, url: string, signal: AbortSignal | undefined): PagesortError {
  if (signal?.aborted) return new PagesortError("ABORTED", `the download of ${url} was stopped`);
  const cause = (error as Error).cause ?? error;
  return asError(cause, "DOWNLOAD_FAILED", `${url} could not be downloaded`);
}

/** The SHA-256 of a file, in hexadecimal. */
export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  try {
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 }))
      hash.update(chunk);
  } catch (error) {
    throw readError(error, path);
  }
  return hash.digest("hex");
}
