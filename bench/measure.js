// Measures a program and every process that it starts. Linux only, as it reads /proc.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { MAIN } from "../test/support/main.js";

export { MAIN };

function proc(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

/** Seconds used by all descendants that have ended: `cutime` and `cstime`, in hundredths. */
function childSeconds() {
  const fields = proc("self/stat").split(") ").at(-1).split(" ");
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

/** The highest resident memory that a process, or any one of its children, has had. */
function peakMegabytes(pid) {
  const children = proc(`${pid}/task/${pid}/children`).split(" ").filter(Boolean);
  const own = Number(/VmHWM:\s+(\d+)/.exec(proc(`${pid}/status`))?.[1] ?? 0) / 1024;
  return Math.max(own, ...children.map(peakMegabytes));
}

/** Runs a program to its end, and gives its output, CPU and wall seconds, and peak megabytes. */
export async function measure(program, args, env = {}) {
  const [before, start] = [childSeconds(), performance.now()];
  const stdio = ["ignore", "pipe", "pipe"];
  const child = spawn(program, args, { stdio, env: { ...process.env, ...env } });
  let megabytes = 0;
  const watch = setInterval(() => {
    megabytes = Math.max(megabytes, peakMegabytes(child.pid));
  }, 100);
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]).finally(() => clearInterval(watch));
  if (status !== 0) throw new Error(`${[program, ...args].join(" ")} failed: ${stderr}`);
  const wall = (performance.now() - start) / 1000;
  return { stdout, cpu: childSeconds() - before, wall, megabytes };
}

/** `measure`, of the pagesort command. */
export const measureCommand = (args, env) => measure(process.execPath, [MAIN, ...args], env);
