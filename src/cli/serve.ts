import { once } from "node:events";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type ModelFlags, number, withModelOptions } from "./options.js";
import { tell } from "./terminal.js";
import { withWorkers } from "./work.js";

interface Flags extends ModelFlags {
  host: string;
  port: number;
  token?: string;
  root?: string[];
  maxUpload: number;
  queue?: number;
}

const whole = (least: number, most: number) => (typed: string) => {
  const value = number(typed);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
};

export function serveCommand(program: Command): void {
  const command = program
    .command("serve")
    .description("run the HTTP API and the review page")
    .option("--port <n>", "0 takes any free one", whole(0, 65_535), 8080)
    .option("--host <address>", "any but loopback needs a token", "127.0.0.1")
    .addOption(new Option("--token <text>", "what clients must send").env("PAGESORT_TOKEN"))
    .option("--root <folders...>", "folders or s3:// prefixes in which a job may name files")
    .option("--max-upload <MB>", "the most that one request may send", whole(1, 2000), 250)
    .option("--queue <n>", "requests in hand before 429 (default: 16 a worker)", whole(1, 1e6));
  withModelOptions(command).action((flags: Flags) =>
    withWorkers(flags, async (executor, { signal }) => {
      const { loadModel } = await import("../model/stored.js");
      const { startService } = await import("../server/service.js");
      const { effort, threshold, maxPages, password } = flags;
      const service = await startService({
        ...flags,
        stored: await loadModel(flags.model),
        executor,
        roots: flags.root ?? [],
        defaults: { effort, threshold, maxPages, password },
        onFault: ({ message, code }) => tell(`${message} [${code}]`),
      });
      tell(`Listening on ${service.url}`);
      if (!signal.aborted) await once(signal, "abort");
      tell("Finishing the work in hand. Stop it once more to end at once.");
      await service.close();
    }),
  );
}
