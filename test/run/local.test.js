import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { localPool } from "../../dist/run/local.js";
import { scratch } from "../support/command.js";
import { launch, until } from "../support/servers.js";
import { act, alive, begun, executorSuite, JOBS, testPool } from "./executor-suite.js";

describe("as an executor", () => executorSuite(testPool));

/** A program that has a `pool`, and never closes it. */
function program(body) {
  const local = new URL("../../dist/run/local.js", import.meta.url);
  const code = `import { localPool } from "${local}";
    const pool = localPool({ jobs: 1 }, new URL("${JOBS}"));
    const run = (input) => pool.run({ name: "test" }, input, { subject: "a.png" });
    ${body}`;
  return launch(process.execPath, ["--input-type=module", "-e", code], { detached: true });
}

test("starts no more workers than asked, and they are gone once it has closed", async () => {
  const pool = testPool(2);
  const pids = new Set(await Promise.all(Array.from({ length: 9 }, () => act(pool, "pid"))));
  expect(pids.size).toBe(2);
  await pool.close();
  expect([...pids].filter(alive)).toEqual([]);
});

test("keeps a worker that refused a file, and replaces one that met the unforeseen", async () => {
  const pool = testPool(1);
  const pid = await act(pool, "pid");
  await expect(act(pool, "refuse")).rejects.toThrow();
  expect(await act(pool, "pid")).toBe(pid);
  await expect(act(pool, "stumble")).rejects.toThrow();
  expect(await act(pool, "pid")).not.toBe(pid);
  await pool.close();
});

test("an input that cannot be sent fails alone", async () => {
  const pool = testPool(1);
  const values = [1, () => {}, 3];
  const jobs = await Promise.allSettled(values.map((value) => act(pool, "echo", { value })));
  expect(jobs.map(({ value, reason }) => value ?? reason.code)).toEqual([1, "INTERNAL", 3]);
  await pool.close();
});

test("idle workers do not keep a program alive, nor outlive it", async () => {
  const parent = program('console.log(await run({ act: "pid" }));');
  expect(await parent.ended).toBe(0);
  await until(() => !alive(Number(parent.stdout)));
});

test("a hung worker ends when its parent is killed", async () => {
  const log = join(scratch(), "log");
  const parent = program(`await run({ act: "hang", log: ${JSON.stringify(log)} });`);
  await until(() => begun(log).length > 0);
  await parent.stop();
  await until(() => !alive(begun(log)[0]));
});

test("Ctrl-C that reaches a worker as it starts is no crash of its file", async () => {
  const parent = program(`process.on("SIGINT", () => {});
    const job = run({ act: "echo", value: "done" });
    process.kill(-process.pid, "SIGINT");
    console.log(await job);`);
  await parent.ended;
  expect(parent.stdout).toBe("done\n");
});

test.each([{ jobs: 0 }, { jobs: 1.5 }, { timeout: 0 }, { timeout: 1e9 }])("refuses %j", (options) =>
  expect(() => localPool(options)).toThrow(/must be/),
);
