import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { download } from "../../dist/nn/download.js";
import { hubFile } from "../../dist/nn/hub.js";
import { scratch } from "../support/command.js";

const BYTES = Buffer.from(Array.from({ length: 300_000 }, (_, i) => (i * i) % 251));
const hash = (bytes) => createHash("sha256").update(bytes).digest("hex");
const [SHA256, COMMIT] = [hash(BYTES), "c".repeat(40)];
const FILE = {
  repository: "maker/net",
  revision: COMMIT,
  name: "model.safetensors",
  sha256: SHA256,
};

const half = (response, then) => {
  response.writeHead(200, { "content-length": BYTES.length });
  response.write(BYTES.subarray(0, 1000), then);
};
const FAULTS = {
  "/cut": (response) => half(response, () => response.destroy()),
  "/silent": (response) => half(response),
  "/altered": (response) => response.end(BYTES.map((byte, i) => (i === 7 ? byte ^ 1 : byte))),
  "/gone": (response) => response.writeHead(404).end(),
};

let origin;
const requests = [];
const server = createServer(({ url, method, headers }, response) => {
  requests.push(`${method} ${url}`);
  if (FAULTS[url]) return FAULTS[url](response);
  const [, start, end] = (url !== "/rangeless" && /(\d+)-(\d+)/.exec(headers.range)) || [];
  const body = start ? BYTES.subarray(Number(start), Number(end) + 1) : BYTES;
  const about = {
    "content-length": body.length,
    "x-repo-commit": COMMIT,
    "x-linked-etag": `"${SHA256}"`,
  };
  response.writeHead(start ? 206 : 200, about).end(body);
});
beforeAll(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  origin = `http://127.0.0.1:${server.address().port}`;
});
afterAll(() => server.close().closeAllConnections());
afterEach(() => vi.unstubAllEnvs());

function freshHub(more = {}) {
  const env = {
    HF_ENDPOINT: origin,
    HF_HUB_CACHE: scratch(),
    HF_HUB_OFFLINE: "",
    PAGESORT_BACKBONES: "",
  };
  for (const [name, value] of Object.entries({ ...env, ...more })) vi.stubEnv(name, value);
  requests.length = 0;
}

test("a download tells its progress, and appears only when it is whole", async () => {
  const folder = scratch();
  const seen = [];
  const onProgress = (progress) =>
    seen.push({ ...progress, there: readdirSync(folder).includes("file") });
  expect(
    await download(`${origin}/file`, join(folder, "file"), { sha256: SHA256, onProgress }),
  ).toBe(SHA256);
  expect(seen.length).toBeGreaterThan(1);
  expect(seen.map(({ done }) => done)).toEqual(seen.map(({ done }) => done).sort((a, b) => a - b));
  expect(seen.at(-1)).toMatchObject({ done: BYTES.length, total: BYTES.length, there: false });
  expect(readdirSync(folder)).toEqual(["file"]);
  expect(hash(readFileSync(join(folder, "file")))).toBe(SHA256);
});

test.each([
  ["/cut", /could not be downloaded/, {}],
  ["/silent", /no answer for 0.2 s/, { stallSeconds: 0.2 }],
  ["/altered", /came with the SHA-256/, { sha256: SHA256 }],
  ["/gone", /HTTP 404/, {}],
])("%s fails by name, and leaves no file", async (path, message, options) => {
  const folder = scratch();
  const error = await download(origin + path, join(folder, "file"), options).catch(
    (thrown) => thrown,
  );
  expect(error).toMatchObject({ code: "DOWNLOAD_FAILED", message: expect.stringMatching(message) });
  expect(readdirSync(folder)).toEqual([]);
});

test("a download that is stopped leaves no file", async () => {
  const [folder, stop] = [scratch(), new AbortController()];
  const options = { signal: stop.signal, onProgress: () => stop.abort() };
  await expect(download(`${origin}/silent`, join(folder, "file"), options)).rejects.toMatchObject({
    code: "ABORTED",
  });
  expect(readdirSync(folder)).toEqual([]);
});

test.each(["/file", "/rangeless"])("a part of %s is just those bytes", async (path) => {
  const range = { start: 70_001, end: 200_003 };
  expect(await download(origin + path, join(scratch(), "part"), { range })).toBe(
    hash(BYTES.subarray(range.start, range.end)),
  );
});

test("a backbone is fetched once, and again if its copy is damaged", async () => {
  freshHub();
  const [{ path }] = (await hubFile(FILE)).pieces;
  await hubFile(FILE);
  expect(requests).toEqual([`GET /maker/net/resolve/${COMMIT}/model.safetensors`]);
  writeFileSync(path, "damaged");
  await hubFile(FILE);
  expect(hash(readFileSync(path))).toBe(SHA256);
});

test("a backbone with no hash of its own is checked against the hub's, or a model's", async () => {
  freshHub();
  const latest = { ...FILE, revision: "main", sha256: null };
  expect((await hubFile(latest)).sha256).toBe(SHA256);
  await expect(hubFile({ ...latest, sha256: "0".repeat(64) })).rejects.toThrow(
    /came with the SHA-256/,
  );
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  expect((await hubFile(latest)).sha256).toBe(SHA256);
});

test("a folder of backbones is all that is read, and says what it lacks", async () => {
  const folder = scratch();
  freshHub({ PAGESORT_BACKBONES: folder });
  const path = join(folder, "maker", "net", "model.safetensors");
  await expect(hubFile(FILE)).rejects.toThrow(`as ${path}`);
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(path, BYTES);
  expect((await hubFile(FILE)).pieces).toEqual([{ path, start: 0 }]);
  expect(requests).toEqual([]);
});
