import { readFileSync } from "node:fs";
import { availableParallelism, totalmem } from "node:os";

const BYTES_A_WORKER = 2 ** 30;

/** How many workers the machine has room for, within its container's CPU and memory limits. */
export function capacity(): number {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const fit = Math.floor(memory / BYTES_A_WORKER);
  return Math.max(1, Math.min(availableParallelism(), cpuQuota(), fit));
}

/** Node 20 counts the host's cores, whatever share of them a cgroup allows. */
function cpuQuota(): number {
  const read = (file: string) => {
    try {
      return readFileSync(`/sys/fs/cgroup/${file}`, "utf8");
    } catch {
      return "";
    }
  };
  const limit = read("cpu.max") || read("cpu/cpu.cfs_quota_us") + read("cpu/cpu.cfs_period_us");
  const [quota = 0, period = 1] = limit.split(/\s+/).map(Number);
  return quota > 0 ? Math.ceil(quota / period) : Number.POSITIVE_INFINITY;
}
