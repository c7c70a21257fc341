import type { Command } from "commander";

export function studyResolutionsCommand(_: Command): void {}
