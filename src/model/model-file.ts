import { isDeepStrictEqual } from "node:util";
import { unzipSync, type Zippable, zipSync } from "fflate";
import { z } from "zod";
import { causeOf, PagesortError } from "../errors.js";
import { decodeTensors, encodeTensors } from "../nn/safetensors.js";
import { READING_VERSION } from "../pages/lazy-page.js";
import type { Metrics } from "../stats/metrics.js";
import { byClass } from "../streams/by-class.js";
import { hashBytes } from "./hash.js";
import type { Model } from "./model.js";
import { Settings, streamsOf } from "./settings.js";

/** docs/model-file.md describes this format. Every later version must go on opening it. */
const FORMAT = 1;
const MAX_MODEL_BYTES = 2 ** 31 - 1;
const MANIFEST = "manifest.json";
/** The meta-classifier, if there is one, which ends the cascades `balanced` and `full`. */
const META = "meta.safetensors";
const SUMS = "SHA256SUMS";

const numbers = z.array(z.number());
const Cascade = z.object({
  threshold: z.number(),
  stages: z
    .array(
      z.object({
        stream: z.string(),
        weights: numbers,
        bias: numbers,
        familiarity: z.object({ weights: numbers, cutoffs: numbers, softness: z.number() }),
        exit: z.number(),
      }),
    )
    .min(1),
});
const Score = z.object({ loss: z.number(), accuracy: z.number() });
const Run = z.object({
  name: z.string(),
  curve: z.array(Score.extend({ validation: Score.optional() })),
  kept: z.int(),
  parameters: z.object({ total: z.int(), trained: z.int() }),
});
const Manifest = z.object({
  classes: z.array(z.string()).min(1),
  settings: Settings,
  reading: z.unknown(),
  streams: z.record(
    z.string(),
    z.object({
      extractor: z.record(z.string(), z.unknown()),
      calibration: z.object({
        sharpness: z.number(),
        typical: numbers,
        spread: z.tuple([z.number(), z.number()]),
      }),
    }),
  ),
  cascades: z.object({ fast: Cascade.nullable(), balanced: Cascade, full: Cascade }),
  summary: z.object({
    examples: byClass(z.number()),
    crossValidation: z.custom<Metrics>((value) => typeof value === "object").nullable(),
    streamAccuracy: z.record(z.string(), z.number()),
    cautious: z.boolean(),
    heldOut: z.enum(["folds", "split", "validation", "none"]).default("folds"),
    leftOut: z.array(z.string()).default([]),
    runs: z.record(z.string(), z.array(Run)).default({}),
  }),
});

/** As `sha256sum` writes them. */
const sumsOf = (parts: Record<string, Uint8Array>) =>
  Object.entries(parts)
    .map(([name, bytes]) => `${hashBytes(bytes)}  ${name}\n`)
    .join("");

/** The same model gives the same bytes. */
export function encodeModel({ learned, ...model }: Model): Uint8Array {
  const manifest = { format: FORMAT, reading: READING_VERSION, ...model };
  const { meta } = model.cascades.full.stages.at(-1)!;
  const json = JSON.stringify(manifest, (_, value) =>
    meta && value?.weights === meta.weights ? undefined : value,
  );
  const parts: Record<string, Uint8Array> = { [MANIFEST]: Buffer.from(json) };
  if (meta) parts[META] = encodeTensors(meta.weights);
  for (const [name, { state, exemplars }] of Object.entries(learned)) {
    parts[`${name}/state.safetensors`] = encodeTensors(state);
    parts[`${name}/exemplars.safetensors`] = encodeTensors(exemplars);
  }
  const files: Zippable = { ...parts, [SUMS]: Buffer.from(sumsOf(parts)) };
  return zipSync(files, { level: 0, mtime: new Date(2000, 0, 1) });
}

/** Verifies a model, and that this version would give it the features that it was trained on. */
export function decodeModel(bytes: Uint8Array, name: string): Model {
  try {
    let size = 0;
    const { [SUMS]: sums, ...parts } = unzipSync(bytes, {
      filter({ originalSize }) {
        size += originalSize;
        if (size > MAX_MODEL_BYTES) throw new Error("it unpacks to over 2 GB");
        return true;
      },
    });
    const text = (part?: Uint8Array) => new TextDecoder().decode(part);
    if (!sums || text(sums) !== sumsOf(parts)) throw new Error("its checksums do not match");
    const json = JSON.parse(text(parts[MANIFEST]));
    if (json.format > FORMAT) throw tooNew(name);
    const { data, error } = Manifest.safeParse(json);
    if (error) throw new Error(`${error.issues[0]!.path.join(".")}: ${error.issues[0]!.message}`);
    const { reading, ...manifest } = data;

    const learned: Model["learned"] = {};
    for (const { name: stream, extractor } of streamsOf(manifest.settings)) {
      const recorded = [reading, manifest.streams[stream]?.extractor];
      if (!isDeepStrictEqual(recorded, JSON.parse(JSON.stringify([READING_VERSION, extractor])))) {
        const problem = `${name} was trained on other ${stream} features than this version gives`;
        throw new PagesortError("BAD_MODEL", problem, {
          remedy: "retrain it, or use the version that made it",
        });
      }
      const tensors = (part: string) =>
        decodeTensors(parts[`${stream}/${part}.safetensors`]!, name);
      learned[stream] = { state: tensors("state"), exemplars: tensors("exemplars") };
    }
    const model: Model = { ...manifest, learned };
    if (parts[META]) {
      const meta = { input: model.settings.meta!.input, weights: decodeTensors(parts[META], name) };
      for (const effort of ["balanced", "full"] as const)
        model.cascades[effort].stages.at(-1)!.meta = meta;
    }
    return model;
  } catch (error) {
    if (error instanceof PagesortError && error.code === "BAD_MODEL") throw error;
    const problem = `${name} is damaged, or is not a pagesort model (${causeOf(error)})`;
    throw new PagesortError("BAD_MODEL", problem, { cause: error });
  }
}

const tooNew = (name: string) =>
  new PagesortError("BAD_MODEL", `${name} is from a later version`, { remedy: "upgrade pagesort" });
