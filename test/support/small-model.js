import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { MAIN } from "./main.js";
import { writeExamples } from "./pages.js";

export const TRAIN = ["train", "--streams", "layout", "--set", "turn=false", "-j", "1", "--json"];

/**
 * Trains `folder/m.pagesort` on `folder/examples`, in a moment, and gives the model's hash. Beside
 * `flags` for the command, the options are those of `writeExamples`.
 */
export async function trainSmallModel(folder, env, { flags = [], ...pages } = {}) {
  const small = { kinds: ["invoice", "letter"], count: 3, dpi: 75 };
  await writeExamples(join(folder, "examples"), { ...small, ...pages });
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [MAIN, ...TRAIN, "examples", "-o", "m.pagesort", ...flags],
    { cwd: folder, env: { ...process.env, ...env } },
  );
  return JSON.parse(stdout).model;
}
