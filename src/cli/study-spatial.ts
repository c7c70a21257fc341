import type { Command } from "commander";

export function studySpatialCommand(_: Command): void {}
