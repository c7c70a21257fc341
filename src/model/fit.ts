import { createHash } from "node:crypto";
import { join } from "node:path";
import { PagesortError } from "../errors.js";
import { cacheFolder } from "../nn/cache.js";
import type { Tensors } from "../nn/tensor.js";
import { NO_FOLD } from "../stats/folds.js";
import type { Examples, Run, Stream } from "../streams/stream.js";
import type { Held } from "./corpus.js";
import { distancesTo, fitExemplars } from "./exemplars.js";
import { featureKey, recall } from "./feature-cache.js";
import { RESERVED } from "./holdout.js";
import type { Job } from "./job.js";
import { type Settings, streamsOf } from "./settings.js";

/** All that is learned for one stream: its own state, and where each class's examples lie. */
export interface Learned {
  state: Tensors;
  exemplars: Tensors;
}

/** What one stream says of one page, before calibration. */
export interface View {
  logits: Float32Array;
  /** As `distancesTo` gives them. */
  distances: Float32Array;
  /** Training keeps it only for a meta-classifier on features. */
  embedding?: Float32Array | undefined;
}

export async function view(stream: Stream, features: Tensors, learned: Learned): Promise<View> {
  const { logits, embedding } = await stream.score(features, learned.state);
  return { logits, distances: await distancesTo(embedding, learned.exemplars), embedding };
}

export interface TrainingPage {
  features: Held;
  label: number;
  weight: number;
  group: number;
  fold: number;
}

interface Fitting {
  stream: string;
  settings: Settings;
  classes: string[];
  pages: TrainingPage[];
  /** Whether the reserved pages, once viewed, are learned from too. */
  refit: boolean;
  threads: number;
  start?: Tensors;
}

/** Fits one stream, and views each held-out page through a fit that has not seen it. */
export const fitJob: Job<Fitting, { learned: Learned; views: (View | null)[]; runs: Run[] }> = {
  name: "fit",
  async run({ stream: name, settings, classes, pages, refit, threads, start }, { report }) {
    const stream = streamsOf(settings).find((candidate) => candidate.name === name)!;
    const { seed, meta } = settings;
    const load = loader();
    const examplesOf = (chosen: TrainingPage[]): Examples => ({
      classes: classes.length,
      labels: chosen.map(({ label }) => label),
      weights: chosen.map(({ weight }) => weight),
      groups: chosen.map(({ group }) => group),
      features: async (index) => load(chosen[index]!.features),
    });
    let runs: Run[] = [];
    const learn = async (chosen: TrainingPage[], reserved: TrainingPage[]): Promise<Learned> => {
      const examples = examplesOf(chosen);
      runs = [];
      const state = await stream.fit(examples, {
        seed,
        classes,
        start,
        validation: reserved.length > 0 ? examplesOf(reserved) : undefined,
        record: (run) => runs.push(run),
        ...(stream.trains && {
          threads,
          checkpoint: checkpointOf(name, settings, pages, start),
          report: (done, total, part) =>
            report({ task: `training ${name}${part ? `'s ${part}` : ""}`, done, total }),
        }),
      });
      const embed = async (i: number) => {
        const features = await examples.features(i);
        return stream.embed?.(features, state) ?? (await stream.score(features, state)).embedding;
      };
      return { state, exemplars: await fitExemplars(examples, embed, seed) };
    };
    const views: (View | null)[] = pages.map(() => null);
    const viewFold = async (fold: number, learned: Learned) => {
      for (const [i, page] of pages.entries()) {
        if (page.fold !== fold) continue;
        views[i] = await view(stream, load(page.features), learned);
        if (meta?.input !== "features") views[i].embedding = undefined;
      }
    };

    const reserved = pages.filter(({ fold }) => fold === RESERVED);
    const taught = pages.filter(({ fold }) => fold !== RESERVED);
    for (const fold of new Set(taught.map((page) => page.fold))) {
      const rest = taught.filter((page) => page.fold !== fold);
      if (fold !== NO_FOLD && rest.length > 0) await viewFold(fold, await learn(rest, reserved));
    }
    let learned = taught.length > 0 ? await learn(taught, reserved) : undefined;
    if (learned) await viewFold(RESERVED, learned);
    if (learned && meta?.on === "training") await viewFold(NO_FOLD, learned);
    if (!learned || (refit && !stream.trains && reserved.length > 0))
      learned = await learn(pages, []);
    return { learned, views, runs };
  },
};

/** It lies in the feature cache, which bounds its size and age. */
function checkpointOf(
  stream: string,
  settings: Settings,
  pages: TrainingPage[],
  start: Tensors = {},
) {
  if (pages.some(({ features }) => typeof features !== "string")) return undefined;
  const { streams, meta, calibrate, cascade, precision, threshold, from, ...bearing } = settings;
  const hash = createHash("sha256");
  for (const { data } of Object.values(start)) hash.update(data);
  const key = featureKey(stream, bearing, pages, hash.digest("hex"));
  return join(cacheFolder("features"), "checkpoints", key);
}

const MEMO_BYTES = 100e6;

/** Reads features from the cache, and keeps as many in memory as a fixed budget allows. */
export function loader(): (held: Held) => Tensors {
  const memo = new Map<string, Tensors>();
  let bytes = 0;
  return (held) => {
    if (typeof held !== "string") return held;
    const features = memo.get(held) ?? recall(held);
    if (!features) {
      const remedy = "run it again";
      throw new PagesortError("UNREADABLE", "the feature cache was emptied during training", {
        remedy,
      });
    }
    if (bytes < MEMO_BYTES && !memo.has(held)) {
      memo.set(held, features);
      for (const { data } of Object.values(features)) bytes += data.byteLength;
    }
    return features;
  };
}
