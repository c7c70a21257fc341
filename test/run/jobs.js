// A worker program whose jobs misbehave on request.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { PagesortError } from "../../dist/errors.js";
import { openFile } from "../../dist/pages/formats/file.js";
import { serveJobs } from "../../dist/run/serve-jobs.js";

const acts = {
  echo: ({ value }) => value,
  pid: () => process.pid,
  read({ source, password }) {
    const file = openFile(source);
    const text = file.read(0, file.size).toString();
    file.close();
    if (text === "locked" && !password) throw new PagesortError("ENCRYPTED", source.name);
    return { name: source.name, length: text.length, start: text.slice(0, 4) };
  },
  attachment: async (_, context) => Buffer.from(await context.attachment()).toString(),
  report(_, context) {
    for (const done of [1, 2, 3]) context.report({ task: "counting", done, total: 3 });
  },
  async pages({ count, each }, context) {
    for (let page = 0; page < count; page++) {
      context.startPage();
      await sleep(each);
    }
    return count;
  },
  async wait({ gate }) {
    while (!existsSync(gate)) await sleep(20);
    return readFileSync(gate, "utf8");
  },
  hang(_, context) {
    context.startPage();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  },
  crash: () => process.kill(process.pid, "SIGKILL"),
  crashParent() {
    if (process.ppid === Number(process.env.WORKER_PID)) process.kill(process.ppid, "SIGKILL");
    return sleep(60_000);
  },
  refuse: () => Promise.reject(new PagesortError("DAMAGED", "a.png is damaged")),
  stumble: () => undefined.length,
};

const test = {
  async run(input, context) {
    if (input.log) appendFileSync(input.log, `${process.pid}\n`);
    return acts[input.act](input, context);
  },
};
serveJobs({ test: async () => test, stay: async () => test });
