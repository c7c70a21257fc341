import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { pagesort, scratch } from "../support/command.js";
import {
  blankPng,
  lockedPdf,
  page,
  pngPage,
  textPdf,
  tiff,
  writeExamples,
} from "../support/pages.js";
import { form, PATIENT, serve } from "../support/service.js";
import { trainSmallModel } from "../support/small-model.js";

const folder = scratch();
const [model, root, traces] = [join(folder, "m.pagesort"), join(folder, "root"), scratch()];
let service;
let invoice;

beforeAll(async () => {
  await trainSmallModel(folder, {}, { count: 4, dpi: 100 });
  await writeExamples(root, { kinds: ["invoice", "letter"], count: 2, firstSeed: 10 });
  invoice = readFileSync(join(root, "invoice/10.png"));
  const limits = ["-j", "1", "--max-upload", "1", "--queue", "3"];
  service = await serve(["-m", model, ...limits, "--root", root], {
    TMPDIR: traces,
    PAGESORT_CACHE: traces,
  });
});
afterAll(() => service?.stop());

const classify = (...rest) => service.call("POST", "/v1/classify", ...rest);

/** An upload of no stated length, of which only the first half has been sent. */
async function halfSent({ url }, bytes = invoice) {
  const encoded = new Response(form({ "slow.png": bytes }));
  const body = Buffer.from(await encoded.arrayBuffer());
  const sending = request(`${url}/v1/classify`, {
    method: "POST",
    headers: Object.fromEntries(encoded.headers),
  });
  const answer = new Promise((resolve) => sending.on("response", resolve).on("error", resolve));
  sending.write(body.subarray(0, body.length >> 1));
  return {
    abandon: () => sending.destroy(),
    async finish() {
      sending.end(body.subarray(body.length >> 1));
      return (await answer).resume().statusCode;
    },
  };
}

const queueLength = async (of = service) =>
  Number(/^pagesort_queue_length (\d+)/m.exec(await of.get("/metrics"))[1]);

describe("one document", () => {
  test("gets the command's object", async () => {
    const { json } = await pagesort(["classify", "10.png", "-m", model, "--json"], {
      cwd: join(root, "invoice"),
    });
    const { status, body } = await classify(form({ "10.png": invoice }));
    expect(status).toBe(200);
    expect(body).toEqual(json[0]);
  });

  test("takes options as fields or in the query, and names in any script", async () => {
    const file = { "Счёт 請求書.png": invoice };
    const strict = await classify(form(file, { threshold: "1", perPage: "TRUE", password: "" }));
    expect(strict.body).toMatchObject({ file: "Счёт 請求書.png", label: null });
    const lax = await service.call("POST", "/v1/classify?threshold=0&effort=full", form(file));
    expect(lax.body.label).toBe("invoice");
  });

  test("opens an encrypted PDF with its password", async () => {
    const file = { "c.pdf": await lockedPdf(textPdf([page("letter", 20)]), "sesame") };
    expect(await classify(form(file))).toMatchObject({
      status: 422,
      body: { file: "c.pdf", error: { code: "ENCRYPTED" } },
    });
    expect((await classify(form(file, { password: "sesame" }))).body.scores.letter).toBeGreaterThan(
      0.5,
    );
  });

  test("is explained, with its picture", async () => {
    const { body } = await service.call(
      "POST",
      "/v1/explain?preview=true",
      form({ "a.png": invoice }),
    );
    expect(body.opinions).toMatchObject([{ stream: "layout", label: "invoice" }]);
    expect(body.preview.picture.url).toMatch(/^data:image\/webp;base64,.{1000}/);
  });

  test("is split", async () => {
    const blank = await blankPng();
    const batch = await tiff([invoice, blank, blank, await pngPage("letter", 21)]);
    const { body } = await service.call(
      "POST",
      "/v1/split?separator=blank&threshold=0",
      form({ "batch.tif": batch }),
    );
    writeFileSync(join(folder, "batch.tif"), batch);
    const args = [
      "split",
      "batch.tif",
      "-m",
      model,
      "--separator",
      "blank",
      "--threshold",
      "0",
      "--json",
      "-j",
      "1",
    ];
    expect(body).toEqual((await pagesort(args, { cwd: folder })).json[0]);
    expect(body.documents).toMatchObject([
      { pages: [1, 2, 3], label: "invoice" },
      { pages: [4], label: "letter" },
    ]);
  });

  test("bad requests get the command's codes", async () => {
    const multipart = { "content-type": "multipart/form-data; boundary=x" };
    const cut = '--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nabc';
    for (const [status, code, ...sent] of [
      [422, "EMPTY", form({ "a.png": "" })],
      [422, "TRUNCATED", form({ "a.png": invoice.subarray(0, 900) })],
      [415, "UNSUPPORTED", form({ "a.bin": Buffer.alloc(99, "\0\x01\xff", "latin1") })],
      [413, "TOO_LARGE", form({ "a.png": Buffer.alloc(1_000_001) })],
      [413, "TOO_LARGE", form({ "a.png": Buffer.alloc(9e6) })],
      [400, "BAD_REQUEST", undefined],
      [400, "BAD_REQUEST", form({}, { file: join(root, "invoice/10.png") })],
      [400, "BAD_REQUEST", { file: { name: "a", path: join(root, "invoice/10.png"), bytes: [] } }],
      [400, "BAD_REQUEST", form({ "a.png": invoice, "b.png": invoice })],
      [400, "BAD_REQUEST", form({ "a.png": invoice }, { threshold: "2" })],
      [400, "BAD_REQUEST", form({ "a.png": invoice }, { treshold: "0.5" })],
      [400, "BAD_REQUEST", invoice, { "content-type": "image/png" }],
      [400, "BAD_REQUEST", cut, multipart],
      [400, "BAD_REQUEST", cut, { "content-type": "multipart/form-data" }],
    ]) {
      const answer = await classify(...sent);
      expect([answer.status, answer.body.error.code], answer.body.error.message).toEqual([
        status,
        code,
      ]);
    }
    expect((await service.call("GET", "/v2")).body.error.code).toBe("NOT_FOUND");
    expect((await service.call("GET", "/v1/jobs/%zz")).body.error.code).toBe("BAD_REQUEST");
    await expect.poll(queueLength, PATIENT).toBe(0);
  });

  test("an upload of no stated length is held to the limit too", async () => {
    expect(await (await halfSent(service, Buffer.alloc(5e6))).finish()).toBe(413);
  });

  test("leaves nothing on disk or in the log", async () => {
    await classify(form({ "secret-name.txt": "secret words" }));
    const files = readdirSync(traces, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    expect(files.map(({ name }) => name)).toEqual([]);
    expect(service.log()).toMatch(/^Listening on \S+\n$/);
  });
});

test("a full queue answers 429, and frees the places of clients that give up", async () => {
  const [first, ...others] = await Promise.all([1, 2, 3].map(() => halfSent(service)));
  await expect.poll(queueLength, PATIENT).toBe(3);
  const { status, headers, body } = await classify(form({ "a.png": invoice }));
  expect([status, headers.get("retry-after")]).toEqual([429, "1"]);
  expect(body.error).toMatchObject({ code: "BUSY", retryable: true });
  expect((await service.get("/health")).status).toBe("ok");
  for (const upload of others) upload.abandon();
  expect(await first.finish()).toBe(200);
  await expect.poll(queueLength, PATIENT).toBe(0);
});

describe("a job", () => {
  async function finished(body) {
    const { status, headers } = await service.call("POST", "/v1/jobs", body);
    expect(status).toBe(202);
    const path = headers.get("location");
    await expect.poll(async () => (await service.get(path)).status, PATIENT).toBe("done");
    return service.get(path);
  }

  test("of uploads gives a result each, in order, and can be forgotten", async () => {
    const job = await finished(
      form({ "a.png": invoice, "b.png": "", "c.png": invoice }, { threshold: "0" }),
    );
    expect(job).toMatchObject({ done: 3, failed: 1, next: null });
    expect(job.results.map(({ file, label, error }) => [file, label ?? error.code])).toEqual([
      ["a.png", "invoice"],
      ["b.png", "EMPTY"],
      ["c.png", "invoice"],
    ]);
    expect(await service.get(`/v1/jobs/${job.id}?offset=1&limit=1`)).toMatchObject({
      results: [{ file: "b.png" }],
      next: 2,
    });
    await service.call("DELETE", `/v1/jobs/${job.id}`);
    expect((await service.call("GET", `/v1/jobs/${job.id}`)).status).toBe(404);
  });

  test("reads below --root and nowhere else", async () => {
    mkdirSync(`${root}-private`);
    writeFileSync(`${root}-private/a.png`, invoice);
    symlinkSync(`${root}-private`, join(root, "letter/folder"));
    symlinkSync(`${root}-private/a.png`, join(root, "letter/link.png"));
    const { results } = await finished({
      paths: ["letter", join(root, "invoice/11.png"), "gone.png"],
    });
    expect(results.map(({ file }) => file.slice(root.length))).toEqual([
      "/letter/10.png",
      "/letter/11.png",
      "/invoice/11.png",
      "/gone.png",
    ]);
    expect(results[3].error.code).toBe("NOT_FOUND");

    for (const path of [
      `${root}-private/a.png`,
      "../root-private/a.png",
      "../nothing",
      "letter/link.png",
      "letter/folder/a.png",
      "letter/folder/nothing",
      `file://${root}-private/a.png`,
      `${service.url}/health`,
    ]) {
      expect((await service.call("POST", "/v1/jobs", { paths: [path] })).status, path).toBe(403);
    }
    const endless = { paths: ["a/".repeat(200_000)] };
    expect((await service.call("POST", "/v1/jobs", endless)).status).toBe(400);
  });
});

describe("access", () => {
  const statusWith = (headers, url = `${service.url}/health`) =>
    new Promise((resolve) =>
      request(url, { headers }, (response) => resolve(response.resume().statusCode)).end(),
    );

  test("loopback refuses a foreign Host or Origin, and a proxy", async () => {
    const { host, port } = new URL(service.url);
    for (const name of [host, `localhost:${port}`, `[::1]:${port}`])
      expect(await statusWith({ host: name, origin: `http://${name}` })).toBe(200);
    for (const name of ["pages.example", `127.0.0.1.example:${port}`, "localhost.example"])
      expect(await statusWith({ host: name })).toBe(403);
    for (const origin of ["https://pages.example", "null", "http://127.0.0.1:1"])
      expect(await statusWith({ origin })).toBe(403);
    for (const name of ["X-Forwarded-For", "Forwarded", "Via"])
      expect(await statusWith({ [name]: "elsewhere" })).toBe(403);
  });

  test("any other address needs a token", async () => {
    const args = ["serve", "-m", model, "--host", "0.0.0.0", "--port", "0"];
    const { status, stderr } = await pagesort(args, { env: { PAGESORT_TOKEN: "" } });
    expect([status, stderr]).toEqual([2, expect.stringMatching(/needs a token.*BAD_OPTION/)]);
  });

  test("a token guards every route but /health", async () => {
    const guarded = await serve(["-m", model, "--out", scratch(), "--examples", scratch()], {
      PAGESORT_TOKEN: "sesame",
    });
    onTestFinished(guarded.stop);
    const { paths } = await guarded.get("/openapi.json");
    const open = [];
    for (const [path, methods] of Object.entries(paths)) {
      for (const method of Object.keys(methods)) {
        const { status } = await guarded.call(method.toUpperCase(), path, undefined, {
          authorization: "Bearer sesam",
        });
        if (status !== 401) open.push(path);
      }
    }
    expect(Object.keys(paths)).toContain("/v1/review/labels");
    expect(open).toEqual(["/health"]);
    expect(
      await statusWith(
        { authorization: "Bearer sesame", host: "pages.example" },
        `${guarded.url}/metrics`,
      ),
    ).toBe(200);
  });

  test("a port in use is a clear error", async () => {
    const { status, stderr } = await pagesort([
      "serve",
      "-m",
      model,
      "--port",
      new URL(service.url).port,
    ]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/cannot listen.*--port/)]);
  });
});

test("OpenAPI describes the form, and metrics count documents", async () => {
  const { post } = (await service.get("/openapi.json")).paths["/v1/classify"];
  expect(post.requestBody.content["multipart/form-data"].schema).toMatchObject({
    required: ["file"],
    properties: { file: { format: "binary" }, threshold: { type: "number", maximum: 1 } },
  });
  const blanks = async () =>
    Number(/outcome="blank"\} (\d+)/.exec(await service.get("/metrics"))?.[1] ?? 0);
  const before = await blanks();
  await classify(form({ "a.png": await blankPng() }));
  expect(await blanks()).toBe(before + 1);
});

test("SIGTERM finishes uploads and jobs in hand, and takes no more", async () => {
  const stopping = await serve(["-m", model, "-j", "1", "--root", root]);
  onTestFinished(stopping.stop);
  const upload = await halfSent(stopping);
  const { body: job } = await stopping.call("POST", "/v1/jobs", { paths: ["invoice"] });
  await expect.poll(() => queueLength(stopping), PATIENT).toBe(1);
  const ended = stopping.stop();
  await expect.poll(async () => (await stopping.call("GET", "/health")).status, PATIENT).toBe(503);
  expect((await stopping.call("POST", "/v1/classify", form({ "a.png": invoice }))).status).toBe(
    503,
  );
  await expect
    .poll(() => stopping.get(`/v1/jobs/${job.id}`), PATIENT)
    .toMatchObject({ status: "done", done: 2, failed: 0 });
  expect(await upload.finish()).toBe(200);
  expect(await ended).toBe(0);
});
