import { once } from "node:events";
import type { Command } from "commander";
import { localPool } from "../run/local.js";
import type { WorkerOptions } from "../run/queue-worker.js";
import { counted } from "../study/report/wording.js";
import { number } from "./options.js";
import { redisOption, storeOption } from "./queue-options.js";
import { tell } from "./terminal.js";
import { stopSignal } from "./work.js";

export function workerCommand(program: Command): void {
  program
    .command("worker")
    .description("read documents for commands that are given the same --redis")
    .addOption(redisOption("the queue's server, as in redis://host:6379").makeOptionMandatory())
    .addOption(storeOption())
    .option("-j, --jobs <n>", "documents at once, one core each (default: all cores)", number)
    .option("--lease <seconds>", "silence after which its jobs go to others (default: 30)", number)
    .action(async (flags: WorkerOptions & { jobs?: number }) => {
      const signal = stopSignal();
      const { startWorker } = await import("../run/queue-worker.js");
      const pool = localPool(flags);
      const worker = await startWorker({ ...flags, store: flags.store || undefined }, pool);
      tell(`Ready for ${counted(pool.width, "job")} at a time, with files in ${worker.store}.`);
      if (!signal.aborted) await once(signal, "abort");
      tell("Finishing the jobs in hand.");
      await worker.close();
    });
}
