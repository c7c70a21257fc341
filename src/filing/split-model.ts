// The model that ships for splitting. scripts/train-split.js makes it.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { PagesortError } from "../errors.js";
import { resolveSettings, streamsOf } from "../model/settings.js";
import { decodeTensors } from "../nn/safetensors.js";
import type { Tensors } from "../nn/tensor.js";
import type { Weights } from "./starts.js";

const asset = (name: string) =>
  fileURLToPath(new URL(`../../assets/split/${name}`, import.meta.url));
export const FILES = { weights: asset("weights.json"), head: asset("first-page.safetensors") };

/** The stream whose head tells first pages (class 1) from later ones. */
export const splitStream = () => streamsOf(resolveSettings({ streams: ["holistic"] }))[0]!;

let loaded: { weights: Weights; head: Tensors } | undefined;

export function splitModel() {
  if (loaded) return loaded;
  const { extractor, weights } = JSON.parse(readFileSync(FILES.weights, "utf8"));
  if (extractor !== JSON.stringify(splitStream().extractor)) {
    const problem = "the model for splitting was trained on other features";
    throw new PagesortError("BAD_MODEL", problem, { remedy: "run scripts/train-split.js" });
  }
  loaded = { weights, head: decodeTensors(readFileSync(FILES.head)) };
  return loaded;
}
