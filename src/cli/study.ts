import type { Command } from "commander";
import { studyResolutionsCommand } from "./study-resolutions.js";
import { studySpatialCommand } from "./study-spatial.js";

export function studyCommand(program: Command): void {
  const study = program.command("study").description("run the papers' experiments on any data set");
  for (const add of [studySpatialCommand, studyResolutionsCommand]) add(study);
}
