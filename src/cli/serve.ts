import type { Command } from "commander";

export function serveCommand(_: Command): void {}
