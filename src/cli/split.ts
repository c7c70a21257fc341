import type { Command } from "commander";

export function splitCommand(_: Command): void {}
