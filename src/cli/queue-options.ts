import { type Command, Option } from "commander";

/** The address may hold a password, which the environment keeps out of the list of processes. */
export const redisOption = (description: string) =>
  new Option("--redis <url>", description).env("PAGESORT_REDIS");

export const storeOption = () =>
  new Option(
    "--store <place>",
    "with --redis, a folder or s3://bucket/prefix that all machines share (default: this machine only)",
  ).env("PAGESORT_STORE");

export function withQueueOptions(command: Command): Command {
  return command
    .addOption(redisOption("have `pagesort worker` read the documents; see docs/scaling.md"))
    .addOption(storeOption());
}
