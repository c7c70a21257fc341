import type { Command } from "commander";

export function withQueueOptions(command: Command): Command {
  return command;
}
