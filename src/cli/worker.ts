import type { Command } from "commander";

export function workerCommand(_: Command): void {}
