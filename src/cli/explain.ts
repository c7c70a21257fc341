import type { Command } from "commander";

export function explainCommand(_: Command): void {}
