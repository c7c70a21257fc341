import {
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Redis } from "ioredis";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { outages } from "../../dist/model/outage.js";
import { queueExecutor } from "../../dist/run/queue.js";
import { startWorker, TRIES } from "../../dist/run/queue-worker.js";
import { openStore } from "../../dist/run/store.js";
import { scratch } from "../support/command.js";
import { freePorts, launch, missing, redisServer, until } from "../support/servers.js";
import { act, begun, executorSuite, JOBS, testPool } from "./executor-suite.js";

const noRedis = missing("redis-server");
const TRAVELLING = { test: null };
const notices = [];
outages.on("waiting", (reason) => notices.push(reason));
const noticed = (pattern) => until(() => notices.some((reason) => pattern.test(reason)));

describe.skipIf(noRedis)("as an executor", () => {
  let server, worker, place;
  beforeAll(async () => {
    server = await redisServer(scratch());
    place = { redis: server.url, store: scratch() };
    worker = await startWorker({ ...place, lease: 6 }, testPool(), TRAVELLING);
  });
  afterAll(async () => {
    await worker.close();
    await server.stop();
  });
  executorSuite(() => queueExecutor(place, testPool(), TRAVELLING));
});

describe.skipIf(noRedis)("the queue", () => {
  let server, redis, data, store, log, gate, opened;
  const keep = (thing) => opened.push(thing) && thing;
  const submitter = async () =>
    keep(await queueExecutor({ redis: server.url, store }, testPool(), TRAVELLING));
  const worker = async (options, jobs = 1) =>
    keep(await startWorker({ redis: server.url, store, ...options }, testPool(jobs), TRAVELLING));
  const workerProcess = () => {
    const script = fileURLToPath(new URL("worker.js", import.meta.url));
    const running = launch(process.execPath, [script, server.url, store]);
    return keep({ ...running, close: running.stop });
  };
  const stored = () => readdirSync(join(store, ".pagesort"));
  const jobKeys = async () => (await redis.keys("*")).filter((key) => /[\da-f]{64}/.test(key));
  const document = { name: "a.png", bytes: Buffer.from("page of private words") };

  beforeEach(async () => {
    [data, store, opened] = [scratch(), scratch(), []];
    [log, gate] = ["log", "gate"].map((name) => join(scratch(), name));
    server = await redisServer(data, { password: "redis-secret" });
    redis = new Redis(server.url).on("error", () => {});
  });
  afterEach(async () => {
    for (const thing of opened) await thing.close();
    redis.disconnect();
    await server.stop();
  });

  test("leaves no job in Redis and no document in the store", async () => {
    await worker();
    const queue = await submitter();
    const jobs = ["read", "refuse", "echo"].map((name) => act(queue, name, { source: document }));
    await Promise.allSettled(jobs);
    await until(async () => (await jobKeys()).length === 0);
    expect(stored()).toEqual([]);
  });

  test("shows Redis neither a password nor a page", async () => {
    await worker();
    const queue = await submitter();
    const locked = { name: "locked.pdf", bytes: Buffer.from("locked") };
    for (const source of [document, locked, { name: "row 2", text: "page of private words" }]) {
      await act(queue, "read", { source, password: "sesame" });
    }
    const folder = join(data, "appendonlydir");
    const written = readdirSync(folder).map((name) => readFileSync(join(folder, name), "latin1"));
    expect(written.join()).toContain("locked.pdf");
    expect(written.join()).not.toMatch(/sesame|private|112,97,103,101/);
  });

  test("copies a file only if it is outside the store, where others cannot read it", async () => {
    const queue = await submitter();
    const jobs = [store, scratch()].map((folder) => {
      const path = join(folder, "a.txt");
      writeFileSync(path, "text");
      return act(queue, "read", { source: { name: path, path } });
    });
    await until(async () => (await redis.llen("bull:pagesort:wait")) === 2);
    expect(stored()).toEqual([expect.stringMatching(/\.document\.txt$/)]);
    expect(statSync(join(store, ".pagesort")).mode & 0o777).toBe(0o700);
    await noticed(/no worker is running/);
    await worker();
    expect(await Promise.all(jobs)).toMatchObject([{ start: "text" }, { start: "text" }]);
    expect(readFileSync(join(store, "a.txt"), "utf8")).toBe("text");
  });

  test("takes back its jobs and their copies when it is stopped", async () => {
    const queue = await submitter();
    const job = act(queue, "read", { source: document }).catch((error) => error.code);
    await until(() => redis.llen("bull:pagesort:wait"));
    await queue.close();
    expect(await job).toBe("ABORTED");
    expect([await jobKeys(), stored()]).toEqual([[], []]);
  });

  test("runs other jobs here, with no worker", async () => {
    const queue = await submitter();
    expect(await queue.run({ name: "stay" }, { act: "echo", value: 7 }, { subject: "" })).toBe(7);
  });

  test("widens as workers join, and narrows as they leave", async () => {
    const queue = await submitter();
    const alone = queue.width;
    const joined = await worker({}, 5);
    await until(() => queue.width === 5 * alone);
    await joined.close();
    await until(() => queue.width === alone);
  });

  test("a submitter that was killed rejoins its run, and no job is done twice", async () => {
    const inputs = [0, 1, 2].map((n) => ({ act: "wait", gate, log, n }));
    const dist = (name) => new URL(`../../dist/run/${name}.js`, import.meta.url);
    const code = `import { queueExecutor } from "${dist("queue")}";
      import { localPool } from "${dist("local")}";
      const place = ${JSON.stringify({ redis: server.url, store })};
      const queue = await queueExecutor(place, localPool({}, new URL("${JOBS}")), { test: null });
      for (const input of ${JSON.stringify(inputs)}) queue.run({ name: "test" }, input, { subject: "a.png" });`;
    const first = launch(process.execPath, ["--input-type=module", "-e", code]);
    await until(async () => (await redis.llen("bull:pagesort:wait")) === 3);
    await first.stop();
    writeFileSync(gate, "done");
    await worker();
    await until(() => begun(log).length >= 2);
    const queue = await submitter();
    const outputs = await Promise.all(inputs.map((input) => act(queue, "wait", input)));
    expect(outputs).toEqual(["done", "done", "done"]);
    expect(begun(log)).toHaveLength(3);
  });

  test("two submitters of one document each get their result", async () => {
    const queues = [await submitter(), await submitter()];
    const jobs = queues.map((queue) => act(queue, "read", { source: document }));
    await worker();
    expect(await Promise.all(jobs)).toMatchObject([{ start: "page" }, { start: "page" }]);
  });

  test("the job of a worker that is killed goes to another", async () => {
    const doomed = workerProcess();
    const job = act(await submitter(), "wait", { gate, log });
    await until(() => begun(log).length === 1);
    await doomed.stop();
    writeFileSync(gate, "done");
    await worker({ lease: 3 });
    expect(await job).toBe("done");
  });

  test("a worker that is told to stop finishes its job first", async () => {
    const leaving = await worker();
    const job = act(await submitter(), "wait", { gate, log });
    await until(() => begun(log).length === 1);
    const closing = leaving.close();
    writeFileSync(gate, "done");
    await closing;
    expect(await job).toBe("done");
  });

  test("a file that kills whole workers is set aside", async () => {
    const queue = await submitter();
    const job = act(queue, "crashParent", { log, source: document }).catch((error) => error);
    let error;
    while (!error) error = await Promise.race([job, workerProcess().ended.then(() => null)]);
    expect(error).toMatchObject({ code: "CRASHED", message: expect.stringContaining("set aside") });
    expect([begun(log).length, stored()]).toEqual([TRIES, []]);
    expect(await act(queue, "echo", { value: 1 })).toBe(1);
  });

  test.each([
    ["with", () => {}],
    ["without", () => rmSync(join(data, "appendonlydir"), { recursive: true })],
  ])("waits while Redis is away, and goes on when it is back %s its data", async (_, lose) => {
    await worker();
    const queue = await submitter();
    const jobs = [0, 1, 2].map((n) => act(queue, "wait", { gate, log, n, source: document }));
    await until(() => begun(log).length === 1);
    await server.stop();
    jobs.push(act(queue, "echo", { value: "late" }));
    await noticed(new RegExp(`Redis at 127.0.0.1:${new URL(server.url).port} .*no connection`));
    writeFileSync(gate, "done");
    lose();
    await server.start();
    expect(await Promise.all(jobs)).toEqual(["done", "done", "done", "late"]);
    expect(notices.join()).not.toContain("redis-secret");
  });

  test("waits while Redis is out of memory", async () => {
    await worker();
    const queue = await submitter();
    await redis.config("SET", "maxmemory", 1);
    const job = act(queue, "echo", { value: 1 });
    await noticed(/OOM/);
    await redis.config("SET", "maxmemory", 0);
    expect(await job).toBe(1);
  });

  test("both sides can be stopped while Redis is away", async () => {
    const [idle, queue] = [await worker(), await submitter()];
    await server.stop();
    const job = act(queue, "echo").catch((error) => error.code);
    await noticed(new RegExp(`:${new URL(server.url).port} `));
    await Promise.all([idle.close(), queue.close()]);
    expect(await job).toBe("ABORTED");
  });

  test("a worker with another store fails no file, and is named", async () => {
    const astray = await worker({ store: scratch() });
    const job = act(await submitter(), "read", { source: document });
    await noticed(/^on .*same --store/);
    await astray.close();
    await worker();
    expect(await job).toMatchObject({ start: "page" });
  });

  test("a file that goes while its job waits is reported, not waited for", async () => {
    const path = join(store, "a.png");
    writeFileSync(path, "page");
    const job = act(await submitter(), "read", { source: { name: "a.png", path } });
    await until(() => redis.llen("bull:pagesort:wait"));
    rmSync(path);
    await Promise.all([expect(job).rejects.toThrow("a.png does not exist"), worker()]);
  });

  test("waits while the store cannot be written", async () => {
    await worker();
    const queue = await submitter();
    rmSync(store, { recursive: true });
    writeFileSync(store, "");
    const job = act(queue, "read", { source: document });
    await noticed(/the store .* cannot be used/);
    rmSync(store);
    expect(await job).toMatchObject({ start: "page" });
  });

  test("sends a model again that is damaged in the store", async () => {
    const job = act(await submitter(), "attachment", {}, { attachment: Buffer.from("model") });
    await until(() => redis.llen("bull:pagesort:wait"));
    writeFileSync(join(store, ".pagesort", stored()[0]), "other");
    await worker();
    expect(await job).toBe("model");
  });

  test("refuses a wrong address or password at once, and does not repeat the password", async () => {
    const [closed] = await freePorts(1);
    const addresses = {
      [`redis://:hunter2@127.0.0.1:${closed}`]: /ECONNREFUSED/,
      [server.url.replace("redis-secret", "hunter2")]: /WRONGPASS/,
      [server.url.replace(":redis-secret@", "")]: /NOAUTH/,
      [`${server.url}/99`]: /out of range/,
      ":hunter2@127.0.0.1": /write redis:\/\//,
    };
    for (const [url, cause] of Object.entries(addresses)) {
      const error = await queueExecutor({ redis: url, store }, testPool()).catch((e) => e);
      expect(error.message).toMatch(cause);
      expect(error.message).not.toMatch(/hunter2|redis-secret/);
    }
  });
});

describe("a store", () => {
  test("must exist", async () => {
    const missed = join(scratch(), "unmounted");
    await expect(openStore(missed)).rejects.toThrow(`the store ${missed} cannot be used (ENOENT)`);
  });

  test("has nothing outside it", async () => {
    const store = await openStore(scratch());
    for (const key of ["../a", "a/../../b", "..\\a"]) expect(() => store.locate(key)).toThrow();
  });

  test("is cleared of old leftovers, and of nothing else", async () => {
    const root = scratch();
    mkdirSync(join(root, ".pagesort"));
    const own = (digit, ending) => join(".pagesort", `${digit.repeat(64)}.${ending}`);
    const [fresh, journal] = [own("1", "model"), join(".pagesort", "journal.jsonl")];
    const old = ["model", "output", "document.png", "model.1.part"].map((end) => own("0", end));
    for (const name of ["old.png", journal, fresh, ...old]) {
      writeFileSync(join(root, name), "page");
      if (name !== fresh) utimesSync(join(root, name), 1e9, 1e9);
    }
    await openStore(root);
    const left = readdirSync(root, { recursive: true }).sort();
    expect(left).toEqual([".pagesort", fresh, journal, "old.png"]);
  });

  test("blames a file that shrinks while it is copied, and keeps none of it", async () => {
    const [root, path] = [scratch(), join(scratch(), "a.png")];
    writeFileSync(path, "short");
    const copying = (await openStore(root)).put(".pagesort/a", { name: "a.png", path, size: 99 });
    await expect(copying).rejects.toMatchObject({ code: "UNREADABLE" });
    expect(readdirSync(join(root, ".pagesort"))).toEqual([]);
  });
});
