import type { Command } from "commander";

export function transcodeCommand(_: Command): void {}
