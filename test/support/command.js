// Runs the built command as a user would, in folders that are removed afterwards.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { cacheFolder } from "../../dist/nn/cache.js";
import { MAIN } from "./main.js";

export { MAIN };

const folders = [];
afterAll(() => {
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

/** A new, empty folder that lasts until the test file ends. */
export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), "pagesort-test-")));
  return folders.at(-1);
}

/** A value for `PAGESORT_CACHE` that has the user's backbones and no features. */
export function emptyCache() {
  const folder = scratch();
  symlinkSync(cacheFolder("backbones"), join(folder, "backbones"), "junction");
  return folder;
}

/** Gives `{ status, stdout, stderr }`, and `json`: the lines of standard output, parsed. */
export function pagesort(args, { env, input, ...options } = {}) {
  return new Promise((resolve) => {
    const settings = { maxBuffer: 2 ** 28, ...options, env: { ...process.env, ...env } };
    const child = execFile(process.execPath, [MAIN, ...args], settings, (error, stdout, stderr) =>
      resolve({
        status: error ? (error.code ?? error.signal) : 0,
        stdout,
        stderr,
        get json() {
          return stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
        },
      }),
    );
    child.stdin.end(input);
  });
}
