import { createHash } from "node:crypto";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { parseTar } from "nanotar";
import authToken from "registry-auth-token";
import registryUrl from "registry-auth-token/registry-url.js";
import { asError, PagesortError } from "../../errors.js";
import { cacheFolder } from "../../nn/cache.js";
import { type DownloadOptions, download } from "../../nn/download.js";

/** Mirrors often hand on the public registry's addresses, which npm too points back at them. */
const PUBLIC_REGISTRY = "https://registry.npmjs.org/";

/**
 * One file of a package in the registry that npm is set to use, checked against the registry's
 * integrity hash. Undefined if there is no such package or file.
 */
export async function fileFromPackage(
  name: string,
  version: string,
  file: string,
  { onProgress, signal }: DownloadOptions,
): Promise<Uint8Array | undefined> {
  const registry = registryUrl(name.split("/")[0]!);
  const scratch = await mkdtemp(join(cacheFolder("languages"), "download-"));
  const get = async (url: string, options: DownloadOptions) => {
    const auth = url.startsWith(registry) ? authToken(registry, { recursive: true }) : undefined;
    const headers = auth && { authorization: `${auth.type} ${auth.token}` };
    await download(url, join(scratch, "body"), { ...options, headers, signal });
    return readFile(join(scratch, "body"));
  };
  try {
    const listing = await get(registry + name.replace("/", "%2f"), {}).catch((error) => {
      if (!error.message.includes("HTTP 404")) throw error;
    });
    const dist = listing && JSON.parse(listing.toString()).versions[version]?.dist;
    if (!dist) return undefined;
    const tarball = await get(dist.tarball.replace(PUBLIC_REGISTRY, registry), { onProgress });
    if (`sha512-${createHash("sha512").update(tarball).digest("base64")}` !== dist.integrity) {
      throw new PagesortError("DOWNLOAD_FAILED", `${name} does not match its integrity hash`);
    }
    return parseTar(gunzipSync(tarball)).find((entry) => entry.name === `package/${file}`)?.data;
  } catch (error) {
    throw asError(error, "DOWNLOAD_FAILED", `${name} could not be read from the registry`);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
