// Files of Hugging Face repositories, kept where its own libraries keep them:
// https://huggingface.co/docs/huggingface_hub/guides/manage-cache
import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { PagesortError } from "../errors.js";
import { writeWhole } from "./cache.js";
import { type DownloadOptions, download, hashFile, headersOf } from "./download.js";
import type { Piece } from "./safetensors.js";

export interface Source {
  repository: string;
  /** A commit, or a branch for a file whose hash is not known. */
  revision: string;
}

/** A file's bytes from `start` up to but not including `end`. */
export interface Part {
  start: number;
  end: number;
  sha256: string;
}

export interface HubFile extends Source {
  name: string;
  /** Null takes the hash that the hub announces, or that of a copy already here. */
  sha256: string | null;
  /** Fetched in place of the whole file, unless that is here already. */
  parts?: Part[] | undefined;
}

export type HubOptions = Pick<DownloadOptions, "onProgress" | "signal">;

function cacheOf({ repository }: Source): string {
  const { HF_HUB_CACHE, HF_HOME, XDG_CACHE_HOME } = process.env;
  const home = HF_HOME || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  const hub = (HF_HUB_CACHE || join(home, "hub")).replace(/^~(?=[/\\]|$)/, homedir);
  return join(hub, `models--${repository.replace("/", "--")}`);
}

/** The file's address, for a caller that has not found it here. */
function urlOf(
  { repository, revision, name }: HubFile,
  problem = "is not on this machine",
): string {
  const { HF_ENDPOINT, HF_HUB_OFFLINE = "", PAGESORT_BACKBONES } = process.env;
  const endpoint = (HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
  const url = `${endpoint}/${repository}/resolve/${revision}/${name}`;
  if (!PAGESORT_BACKBONES && !/^(1|on|yes|true)$/i.test(HF_HUB_OFFLINE)) return url;
  const remedy = PAGESORT_BACKBONES
    ? `save ${url} as ${join(PAGESORT_BACKBONES, repository, name)}`
    : "unset HF_HUB_OFFLINE, or see docs/offline.md";
  throw new PagesortError("DOWNLOAD_FAILED", `${name} of ${repository} ${problem}`, { remedy });
}

/**
 * A verified copy of the file: from `$PAGESORT_BACKBONES/<repository>/`, from the cache, or else
 * downloaded. Nothing is downloaded when that folder is named.
 */
export async function hubFile(
  file: HubFile,
  options: HubOptions = {},
): Promise<{ pieces: Piece[]; sha256: string }> {
  const { PAGESORT_BACKBONES, HF_HUB_DOWNLOAD_TIMEOUT } = process.env;
  const stallSeconds = Math.max(60, Number(HF_HUB_DOWNLOAD_TIMEOUT) || 0);
  const reference = join(cacheOf(file), "refs", file.revision);
  const snapshot = (commit: string) => join(cacheOf(file), "snapshots", commit, file.name);
  const cached = snapshot((await readFile(reference, "utf8").catch(() => file.revision)).trim());
  const copies = PAGESORT_BACKBONES ? [join(PAGESORT_BACKBONES, file.repository, file.name)] : [];

  let problem: string | undefined;
  for (const path of [...copies, cached].filter(existsSync)) {
    const sha256 = await hashFile(path);
    if (sha256 === (file.sha256 ?? sha256)) return { pieces: [{ path, start: 0 }], sha256 };
    problem ??= `has the wrong SHA-256 in ${path}`;
  }

  if (file.parts && file.sha256) {
    const pieces = [];
    for (const { sha256, ...range } of file.parts) {
      const path = `${cached}.${range.start}-${range.end}`;
      if (!existsSync(path) || (await hashFile(path)) !== sha256)
        await download(urlOf(file, problem), path, { ...options, sha256, range, stallSeconds });
      pieces.push({ path, start: range.start });
    }
    return { pieces, sha256: file.sha256 };
  }

  const url = urlOf(file, problem);
  const isCommit = /^[0-9a-f]{40}$/.test(file.revision);
  const latest = isCommit && file.sha256 ? undefined : await announced(url, options);
  const [revision, sha256] = [latest?.revision ?? file.revision, file.sha256 ?? latest!.sha256];
  const path = snapshot(revision);
  await download(urlOf({ ...file, revision }), path, { ...options, sha256, stallSeconds });
  if (!isCommit) await writeWhole(reference, (draft) => writeFile(draft, revision));
  return { pieces: [{ path, start: 0 }], sha256 };
}

/** The commit and hash that the hub gives for a large file. */
async function announced(url: string, { signal }: HubOptions) {
  const headers = await headersOf(url, signal);
  const revision = headers.get("x-repo-commit")?.match(/^[0-9a-f]{40}$/)?.[0];
  const sha256 = (headers.get("x-linked-etag") ?? headers.get("etag"))?.match(/[0-9a-f]{64}/)?.[0];
  if (revision && sha256) return { revision, sha256 };
  throw new PagesortError("DOWNLOAD_FAILED", `${url} came with no commit or SHA-256 to check`);
}
