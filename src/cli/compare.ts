import type { Command } from "commander";

export function compareCommand(_: Command): void {}
