// What every executor must do.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runAll } from "../../dist/model/job.js";
import { localPool } from "../../dist/run/local.js";
import { scratch } from "../support/command.js";
import { until } from "../support/servers.js";

export const JOBS = new URL("jobs.js", import.meta.url);
export const testPool = (jobs = 2) => localPool({ jobs }, JOBS);
export const act = (executor, name, input, options) =>
  executor.run({ name: "test" }, { act: name, ...input }, { subject: "a.png", ...options });
/** The processes that began a job that was given this `log`. */
export const begun = (log) =>
  existsSync(log) ? readFileSync(log, "utf8").split("\n").slice(0, -1).map(Number) : [];

export function alive(pid) {
  try {
    process.kill(pid, 0);
    // An orphan stays a zombie where nothing reaps it, as in a container.
    return process.platform !== "linux" || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** `open` gives an executor that runs jobs.js, two at a time. */
export function executorSuite(open) {
  let executor;
  beforeAll(async () => {
    executor = await open();
  });
  afterAll(() => executor.close());
  const run = (...args) => act(executor, ...args);
  const file = (name) => join(scratch(), name);

  test("gives each of many jobs its own output, even where two are the same", async () => {
    const values = Array.from({ length: 60 }, (_, i) => ({ number: i % 20, text: "請求書 '\"\n" }));
    const echo = (value) => run("echo", { value });
    expect(await runAll("echoing", values, echo, executor, {})).toEqual(values);
  });

  test("takes a document as a path, as bytes and as text", async () => {
    const path = file("Ünï cödé & 'more'.png");
    writeFileSync(path, "page".repeat(100_000));
    const sources = [{ path }, { bytes: readFileSync(path) }, { text: "page".repeat(100_000) }];
    for (const source of sources) {
      const output = await run("read", { source: { name: "mine", ...source } });
      expect(output).toEqual({ name: "mine", length: 400_000, start: "page" });
    }
  });

  test("reads a file anew once it has changed", async () => {
    const path = file("scan0001.pdf");
    for (const start of ["one", "two!", ""]) {
      writeFileSync(path, start);
      expect(await run("read", { source: { name: path, path } })).toMatchObject({ start });
    }
  });

  test("names a path that is missing, or is no file", async () => {
    const read = (path) => run("read", { source: { name: "mine", path } });
    await expect(read(file("gone"))).rejects.toMatchObject({ code: "NOT_FOUND" });
    await expect(read(scratch())).rejects.toThrow("mine is not a file");
  });

  test("opens a locked file only with its password", async () => {
    const source = { name: "locked.pdf", bytes: Buffer.from("locked") };
    await expect(run("read", { source })).rejects.toMatchObject({ code: "ENCRYPTED" });
    expect(await run("read", { source, password: "sesame" })).toMatchObject({ length: 6 });
  });

  test("hands each job its own attachment", async () => {
    const models = ["first", "second", "third", "first"];
    const fetch = (model) => run("attachment", {}, { attachment: Buffer.from(model) });
    expect(await Promise.all(models.map(fetch))).toEqual(models);
  });

  test("passes on progress", async () => {
    const seen = [];
    await run("report", {}, { onProgress: ({ done }) => seen.push(done) });
    await until(() => seen.length === 3);
    expect(seen).toEqual([1, 2, 3]);
  });

  test("keeps an error's code and message, and gives one to an unforeseen fault", async () => {
    await expect(run("refuse")).rejects.toMatchObject({
      name: "PagesortError",
      code: "DAMAGED",
      message: "a.png is damaged; scan or copy it again",
      retryable: false,
    });
    const error = await run("stumble").catch((thrown) => thrown);
    expect(error.code).toBe("INTERNAL");
    expect(error.message).not.toContain("\n");
  });

  test.each([
    ["crash", "CRASHED"],
    ["hang", "TIMEOUT"],
  ])("a %s fails its own job and no other", async (name, code) => {
    const echo = (value) => run("echo", { value });
    const jobs = [echo(0), run(name, {}, { timeout: 0.2 }), echo(1), echo(2), echo(3)];
    const [first, bad, ...rest] = await Promise.allSettled(jobs);
    expect(bad.reason).toMatchObject({ code, retryable: true });
    expect(bad.reason.message).toContain("a.png");
    expect([first, ...rest].map(({ value }) => value)).toEqual([0, 1, 2, 3]);
  });

  test("times each page, not the whole job", async () => {
    expect(await run("pages", { count: 35, each: 100 }, { timeout: 3 })).toBe(35);
  });

  test("a signal stops its jobs, ends their workers, and leaves others alone", async () => {
    const [log, gate] = [file("log"), file("gate")];
    const stop = new AbortController();
    const other = run("wait", { gate });
    const jobs = [1, 2, 3].map((n) => run("hang", { log, n }, { signal: stop.signal }));
    const [pid] = await until(() => begun(log).length > 0 && begun(log));
    stop.abort();
    for (const { reason } of await Promise.allSettled(jobs)) expect(reason.code).toBe("ABORTED");
    await until(() => !alive(pid));
    await expect(run("echo", {}, { signal: stop.signal })).rejects.toThrow("stopped");
    writeFileSync(gate, "");
    expect(await other).toBe("");
  });

  test("closing fails the jobs in hand, and all that come later", async () => {
    const log = file("log");
    const outcome = run("hang", { log }).catch((error) => error.code);
    const [pid] = await until(() => begun(log).length > 0 && begun(log));
    await executor.close();
    expect(await outcome).toBe("ABORTED");
    await expect(run("echo")).rejects.toMatchObject({ code: "ABORTED" });
    await until(() => !alive(pid));
  });
}
