// All that pagesort asks of S3. The SDK is slow to load, so import this file only when it is needed.
import { createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { S3, type S3ServiceException } from "@aws-sdk/client-s3";
import { asError, causeOf, PagesortError } from "../errors.js";
import { checkLimit } from "../pages/limits.js";
import { stopped } from "./job.js";
import { patiently } from "./outage.js";
import { endingOf, isClutter } from "./walk.js";

// Lacking a region or credentials, the SDK would ask EC2's metadata address. `false` opts in to that.
process.env.AWS_EC2_METADATA_DISABLED ||= "true";
// It would also warn of releases that pagesort does not install, amid the user's output.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ||= "true";

let client: Promise<S3> | undefined;
/** Until the service has answered once, a failure is more likely a wrong address than an outage. */
let answered = false;

async function connect(): Promise<S3> {
  return new S3({
    region: await new S3().config.region().catch(() => "us-east-1"),
    followRegionRedirects: true,
    forcePathStyle: Boolean(process.env.AWS_ENDPOINT_URL_S3 || process.env.AWS_ENDPOINT_URL),
    // Not every S3 server knows the checksums that the SDK would add.
    requestChecksumCalculation: "WHEN_REQUIRED",
    requestHandler: { connectionTimeout: 30_000, socketTimeout: 60_000 },
  });
}

type Address = { Bucket: string; Key: string };
type Call<Reply> = (s3: S3, at: Address, options: { abortSignal?: AbortSignal }) => Promise<Reply>;

/** A key is taken as it is written, with no escapes, as other S3 tools take it. */
function addressOf(url: string): Address {
  const [, Bucket = "", Key = ""] = /^s3:\/\/([^/]*)\/?(.*)$/is.exec(url)!;
  if (!Bucket) throw new PagesortError("NOT_FOUND", `${url} names no bucket`);
  return { Bucket, Key };
}

async function ask<Reply>(url: string, call: Call<Reply>, signal?: AbortSignal): Promise<Reply> {
  const address = addressOf(url);
  try {
    client ??= connect();
    const reply = await call(await client, address, { abortSignal: signal });
    answered = true;
    return reply;
  } catch (error) {
    if (signal?.aborted) throw stopped();
    throw error instanceof PagesortError ? error : explain(error as S3ServiceException, url);
  }
}

function askPatiently<Reply>(url: string, call: Call<Reply>, signal?: AbortSignal) {
  const attempt = () => ask(url, call, signal);
  return answered ? patiently(attempt, signal) : attempt();
}

function explain(cause: S3ServiceException, url: string): PagesortError {
  const status = cause.$metadata?.httpStatusCode ?? 0;
  if (status === 404) return new PagesortError("NOT_FOUND", `${url} does not exist`, { cause });
  const passing = [408, 429].includes(status) || /^(ExpiredToken|RequestTimeout)$/.test(cause.name);
  if (status >= 300 && status < 500 && !passing) {
    const remedy = "check the credentials, and what they may do in this bucket";
    return new PagesortError("UNREADABLE", `S3 refuses ${url} (${status})`, { remedy, cause });
  }
  const remedy =
    cause.name === "CredentialsProviderError"
      ? "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or see docs/scaling.md"
      : "check AWS_ENDPOINT_URL and the network";
  const why = causeOf(cause) || (cause as { code?: string }).code;
  const problem = `s3://${addressOf(url).Bucket} cannot be reached (${why})`;
  return new PagesortError("UNAVAILABLE", problem, { remedy, cause });
}

/** `version` changes when the object does. */
export async function statObject(url: string, signal?: AbortSignal) {
  const head = await askPatiently(url, (s3, at, options) => s3.headObject(at, options), signal);
  return { size: head.ContentLength ?? 0, version: [head.ETag, head.LastModified] };
}

/** Every object below a prefix, which is taken as a folder. Each page is fetched when it is reached. */
export async function* listObjects(url: string, signal?: AbortSignal) {
  const folder = url.replace(/\/?$/, "/");
  let ContinuationToken: string | undefined;
  do {
    const page = await askPatiently(
      folder,
      (s3, { Bucket, Key }, options) =>
        s3.listObjectsV2({ Bucket, Prefix: Key, ContinuationToken }, options),
      signal,
    );
    for (const { Key, LastModified } of page.Contents ?? []) {
      const name = Key!.slice(addressOf(folder).Key.length);
      // Consoles stand in for an empty folder with a key that ends in a slash.
      if (!Key!.endsWith("/")) yield { url: folder + name, name, modified: Number(LastModified) };
    }
    ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
  } while (ContinuationToken);
}

/** As `walk` is for a folder: the object itself, or all below the prefix but clutter, in key order. */
export async function* walkBucket(url: string, signal?: AbortSignal): AsyncGenerator<string> {
  const mayBeObject = /[^/]$/.test(addressOf(url).Key);
  const ifReached = (error: PagesortError) =>
    ["NOT_FOUND", "UNREADABLE"].includes(error.code) ? null : Promise.reject(error);
  if (mayBeObject && (await statObject(url, signal).catch(ifReached))?.size) return yield url;
  let empty = true;
  for await (const object of listObjects(url, signal)) {
    empty = false;
    if (!object.name.split("/").some(isClutter)) yield object.url;
  }
  if (empty && mayBeObject) yield url;
}

export function readObject(url: string, signal?: AbortSignal): Promise<Uint8Array> {
  const read: Call<Uint8Array> = async (s3, at, options) =>
    (await s3.getObject(at, options)).Body!.transformToByteArray();
  return askPatiently(url, read, signal);
}

/** Lends `use` a private copy on the local disk, since decoders read a file piece by piece. */
export async function withObject<Result>(
  url: string,
  use: (path: string) => Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  const noRoom = (error: unknown) =>
    asError(error, "WRITE_FAILED", `${url} cannot be copied to ${tmpdir()}`);
  const folder = await mkdtemp(join(tmpdir(), "pagesort-")).catch((error) =>
    Promise.reject(noRoom(error)),
  );
  const path = join(folder, `document${endingOf(url)}`);
  const download: Call<void> = async (s3, at, options) => {
    const { Body, ContentLength = 0 } = await s3.getObject(at, options);
    try {
      checkLimit(url, ContentLength, "bytes in a file");
      await pipeline(Body as Readable, createWriteStream(path), { signal });
    } catch (error) {
      (Body as Readable).destroy();
      throw /^(open|write)$/.test((error as { syscall?: string }).syscall!) ? noRoom(error) : error;
    }
  };
  try {
    await askPatiently(url, download, signal);
    return await use(path);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A stream can be read only once, so it is for the caller to try again. */
export async function putObject(
  url: string,
  Body: Uint8Array | Readable,
  ContentLength: number,
  signal?: AbortSignal,
): Promise<void> {
  const put: Call<unknown> = (s3, at, options) =>
    s3.putObject({ ...at, Body, ContentLength }, options);
  await ask(url, put, signal);
}

export async function removeObject(url: string, signal?: AbortSignal): Promise<void> {
  await ask(url, (s3, at, options) => s3.deleteObject(at, options), signal);
}
