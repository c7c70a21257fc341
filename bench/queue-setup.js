// What the queue's benchmarks share: a Redis of their own, with persistence on, and workers for it.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch, redisServer } from "../test/support/servers.js";
import { MAIN } from "./measure.js";

export async function setUp() {
  const folder = mkdtempSync(join(tmpdir(), "pagesort-bench-"));
  const store = join(folder, "store");
  mkdirSync(store);
  const server = await redisServer(folder);
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const flags = ["--redis", server.url, "--store", store];
  const start = (...args) => launch(process.execPath, [MAIN, ...args, ...flags]);
  return { folder, store, server, flags, start };
}
