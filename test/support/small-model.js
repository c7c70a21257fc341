import { join } from "node:path";
import { pagesort } from "./command.js";
import { writeExamples } from "./pages.js";

/** Trains `folder/m.pagesort` on `folder/examples`, in a moment, and gives the model's hash. */
export async function trainSmallModel(folder, env) {
  await writeExamples(join(folder, "examples"), {
    kinds: ["invoice", "letter"],
    count: 3,
    dpi: 75,
  });
  const { status, stderr, json } = await pagesort([...TRAIN, "examples", "-o", "m.pagesort"], {
    cwd: folder,
    env,
  });
  if (status !== 0) throw new Error(stderr);
  return json[0].model;
}

export const TRAIN = ["train", "--streams", "layout", "--set", "turn=false", "-j", "1", "--json"];
