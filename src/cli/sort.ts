import type { Command } from "commander";

export function sortCommand(_: Command): void {}
