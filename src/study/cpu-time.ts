/** The CPU milliseconds that this process has used so far, on all its threads. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** What `work` gives, and the CPU milliseconds that it took. */
export async function timed<Value>(work: () => Promise<Value>) {
  const start = cpuMs();
  const value = await work();
  return { value, ms: cpuMs() - start };
}
