import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Redis } from "ioredis";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { runAll } from "../../dist/model/job.js";
import { outages } from "../../dist/model/outage.js";
import { emptyCache, MAIN, pagesort, scratch } from "../support/command.js";
import { lockedPdf, page, textPdf } from "../support/pages.js";
import {
  awsEnv,
  freePorts,
  launch,
  missing,
  redisServer,
  s3Server,
  unreliableLink,
  until,
} from "../support/servers.js";
import { TRAIN, trainSmallModel } from "../support/small-model.js";

const noRedis = missing("redis-server");
const noS3 = noRedis ?? missing("weed");
const cwd = scratch();
const CLASSIFY = ["classify", "-m", "m.pagesort", "-j", "1", "--json"];
/** Each command has a cache of its own, as it would on a machine of its own. */
const run = (args, env) => pagesort(args, { cwd, env: { PAGESORT_CACHE: emptyCache(), ...env } });
const unnamed = (results) => results.map(({ file: _, ...rest }) => rest);
let server, model, examples;

async function startWorker(args, env) {
  const options = { env: { PAGESORT_CACHE: emptyCache(), ...env } };
  const worker = launch(process.execPath, [MAIN, "worker", "-j", "1", ...args], options);
  await until(() => worker.stderr);
  expect(worker.stderr).toMatch(/^Ready for 1 job/);
  return worker;
}

describe.skipIf(noRedis)("with --redis", () => {
  beforeAll(async () => {
    server = await redisServer(scratch());
    model = await trainSmallModel(cwd, { PAGESORT_CACHE: emptyCache() });
    examples = (await run([...CLASSIFY, "examples"])).json;
  });
  afterAll(() => server.stop());

  test("a worker that has the shared folder elsewhere gives the same model and results", async () => {
    const [here, there] = [scratch(), join(scratch(), "mounted")];
    symlinkSync(here, there);
    cpSync(join(cwd, "examples/letter"), join(here, "letter"), { recursive: true });
    writeFileSync(join(cwd, "locked.pdf"), await lockedPdf(textPdf([page("letter", 9)]), "sesame"));
    const worker = await startWorker(["--redis", server.url, "--store", there]);
    const queue = ["--redis", server.url, "--store", here];

    const trained = await run([...TRAIN, "examples", "-o", "queued.pagesort", ...queue]);
    expect(trained.json[0].model).toBe(model);
    const files = ["examples/invoice", join(here, "letter"), "locked.pdf", "gone.png"];
    const { status, json } = await run([...CLASSIFY, ...files, "--password=sesame", ...queue]);
    expect(unnamed(json.slice(0, 6))).toEqual(unnamed(examples));
    expect(json.slice(6)).toMatchObject([{ pageCount: 1 }, { error: { code: "NOT_FOUND" } }]);
    expect(status).toBe(1);

    const redis = new Redis(server.url);
    expect(Number(await redis.get("bull:pagesort:id"))).toBe(6 + 7);
    redis.disconnect();
    expect(readdirSync(join(here, ".pagesort"))).toEqual([`${model}.model`]);
    expect(await worker.stop("SIGTERM")).toBe(0);
  });

  test("the service sends uploads to a worker, and on one machine no store need be named", async () => {
    const env = { PAGESORT_REDIS: server.url, PAGESORT_CACHE: emptyCache() };
    const worker = await startWorker([], env);
    const serve = [MAIN, "serve", "-m", "m.pagesort", "--port", "0"];
    const service = launch(process.execPath, serve, { cwd, env });
    const [url] = await until(() => /http:\S+/.exec(service.stderr));
    const body = new FormData();
    body.append("file", new Blob([readFileSync(join(cwd, examples[0].file))]), "upload.png");
    const answer = await fetch(new URL("/v1/classify", url), { method: "POST", body });
    expect(await answer.json()).toEqual({ ...examples[0], file: "upload.png" });
    expect(readdirSync(join(env.PAGESORT_CACHE, "store/.pagesort"))).toEqual([`${model}.model`]);
    expect(await Promise.all([service.stop("SIGTERM"), worker.stop("SIGINT")])).toEqual([0, 0]);
  });

  test("a server that is not there is named at once", async () => {
    const redis = ["--redis", `redis://127.0.0.1:${(await freePorts(1))[0]}`];
    for (const command of [["worker"], [...CLASSIFY, "examples"]]) {
      const { status, stderr } = await run([...command, ...redis]);
      expect(status).toBe(2);
      expect(stderr).toMatch(/^pagesort: Redis at 127.0.0.1:\d+ .*\[UNAVAILABLE\]\n$/);
    }
  });

  describe.skipIf(noS3)("and S3", () => {
    let s3, link, bucket;
    const put = (key, bytes) => bucket.putObject(`s3://scans/${key}`, bytes, bytes.length);
    async function listed(url) {
      const urls = [];
      for await (const found of bucket.walkBucket(url)) urls.push(found);
      return urls;
    }
    beforeAll(async () => {
      s3 = await s3Server(scratch());
      link = await unreliableLink(s3.port);
      Object.assign(process.env, awsEnv(link.port, scratch()));
      const { S3 } = await import("@aws-sdk/client-s3");
      const client = new S3({ forcePathStyle: true });
      await until(() => client.createBucket({ Bucket: "scans" }).catch(() => null));
      bucket = await import("../../dist/model/bucket.js");
      for (const { file } of examples) await put(`ä b+%/${file}`, readFileSync(join(cwd, file)));
      await put("ä b+%/examples/.DS_Store", Buffer.from("clutter"));
      await put("ä b+%/examples-old/0.png", Buffer.from("beside the prefix"));
    });
    afterAll(async () => {
      link.close();
      await s3.stop();
    });
    const EXAMPLES = "s3://scans/ä b+%/examples";

    test("a prefix is read as a folder is, with no queue, and no copy stays", async () => {
      const TMPDIR = scratch();
      const files = [EXAMPLES, `${EXAMPLES}/letter/0.png`, "s3://scans/gone.png"];
      const { json, stderr } = await run([...CLASSIFY, ...files], { TMPDIR });
      expect(unnamed(json.slice(0, 7))).toEqual(unnamed([...examples, examples[3]]));
      expect(json[0].file).toBe(`${EXAMPLES}/invoice/0.png`);
      expect(json[7].error).toMatchObject({ code: "NOT_FOUND" });
      expect(stderr).not.toMatch(/warning/i);
      expect(readdirSync(TMPDIR)).toEqual([]);
    });

    test("a bucket is the store, and the examples", async () => {
      const queue = ["--redis", server.url, "--store", "s3://scans/work"];
      const worker = await startWorker(queue);
      const trained = await run([...TRAIN, EXAMPLES, "-o", "queued.pagesort", ...queue]);
      expect(trained.json[0].model).toBe(model);
      writeFileSync(join(cwd, "empty.png"), "");
      const files = ["examples/invoice", `${EXAMPLES}/letter/`, "empty.png"];
      const { json } = await run([...CLASSIFY, ...files, ...queue]);
      expect(unnamed(json.slice(0, 6))).toEqual(unnamed(examples));
      expect(json[6].error.code).toBe("EMPTY");
      expect(await listed("s3://scans/work/.pagesort")).toEqual([
        `s3://scans/work/.pagesort/${model}.model`,
      ]);
      await worker.stop("SIGTERM");
    });

    test("a listing goes past 1,000 keys, and waits out an outage between its pages", async () => {
      const keys = Array.from({ length: 1010 }, (_, i) => `many/${1000 + i}.png`);
      await runAll("putting", keys, (key) => put(key, new Uint8Array(0)), { width: 8 }, {});
      const found = [];
      let waited = false;
      outages.once("waiting", () => {
        waited = true;
        link.mend();
      });
      for await (const url of bucket.walkBucket("s3://scans/many")) {
        if (found.push(url) === 1) link.cut();
      }
      expect(found).toEqual(keys.map((key) => `s3://scans/${key}`));
      expect(waited).toBe(true);
    });

    test("a wrong bucket, secret or address is named, and nothing waits", async () => {
      const elsewhere = awsEnv((await freePorts(1))[0], scratch());
      for (const [url, env, cause] of [
        ["s3://absent/", {}, /s3:\/\/absent\/ does not exist/],
        [EXAMPLES, { AWS_SECRET_ACCESS_KEY: "wrong" }, /S3 refuses .* check the credentials/],
        [EXAMPLES, elsewhere, /s3:\/\/scans cannot be reached .*ECONNREFUSED/],
      ]) {
        const { status, stderr } = await run([...CLASSIFY, url], env);
        expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
      }
    });
  });
});

// No client is made here: loading the module is what sets the variable.
test.each([
  ["", "true"],
  ["false", "false"],
])("AWS_EC2_METADATA_DISABLED=%s is %s by the time S3 can be used", async (given, expected) => {
  const code = `await import("${new URL("../../dist/model/bucket.js", import.meta.url)}");
    console.log(process.env.AWS_EC2_METADATA_DISABLED);`;
  const env = { AWS_EC2_METADATA_DISABLED: given };
  const program = launch(process.execPath, ["--input-type=module", "-e", code], { env });
  await program.ended;
  expect(program.stdout).toBe(`${expected}\n`);
});
