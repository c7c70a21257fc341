// Starts `pagesort serve` as a user would, on a free port of loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { MAIN } from "./main.js";

/** For `expect.poll`, on a machine that may be busy. */
export const PATIENT = { timeout: 120_000, interval: 100 };

/** `stop` sends SIGTERM and gives the exit status. `log` is all that it has printed. */
export async function serve(args, env = {}) {
  const child = spawn(process.execPath, [MAIN, "serve", "--port", "0", ...args], {
    env: { ...process.env, ...env },
  });
  let log = "";
  const ended = once(child, "close").then(([status, signal]) => status ?? signal);
  const url = await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        log += text;
        const [, address] = /Listening on (\S+)\n/.exec(log) ?? [];
        if (address) resolve(address);
      });
    }
    ended.then(() => reject(new Error(log)));
  });

  /** A plain object is sent as JSON. Gives `{ status, headers, body }`. */
  async function call(method, path, body, headers = {}) {
    const json = body?.constructor === Object;
    const response = await fetch(url + path, {
      method,
      headers: { ...(json && { "content-type": "application/json" }), ...headers },
      body: json ? JSON.stringify(body) : body,
    });
    const isJson = response.headers.get("content-type")?.includes("json");
    const { status } = response;
    return { status, headers: response.headers, body: await response[isJson ? "json" : "text"]() };
  }
  return {
    url,
    pid: child.pid,
    call,
    get: async (path) => (await call("GET", path)).body,
    log: () => log,
    stop() {
      child.kill("SIGTERM");
      return ended;
    },
  };
}

/** A multipart form of `{ name: bytes }` files, and other fields. */
export function form(files, fields = {}) {
  const data = new FormData();
  for (const [name, bytes] of Object.entries(files)) data.append("file", new Blob([bytes]), name);
  for (const [name, value] of Object.entries(fields)) data.append(name, value);
  return data;
}
