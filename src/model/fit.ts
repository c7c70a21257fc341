import { PagesortError } from "../errors.js";
import type { Tensors } from "../nn/tensor.js";
import { NO_FOLD } from "../stats/folds.js";
import type { Examples, Stream } from "../streams/stream.js";
import type { Held } from "./corpus.js";
import { distancesTo, fitExemplars } from "./exemplars.js";
import { recall } from "./feature-cache.js";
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
}

export async function view(stream: Stream, features: Tensors, learned: Learned): Promise<View> {
  const { logits, embedding } = await stream.score(features, learned.state);
  return { logits, distances: await distancesTo(embedding, learned.exemplars) };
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
}

/** Fits one stream to all pages, and views each page through a fit that has not seen its fold. */
export const fitJob: Job<Fitting, { learned: Learned; views: (View | null)[] }> = {
  name: "fit",
  async run({ stream: name, settings, classes, pages }) {
    const stream = streamsOf(settings).find((candidate) => candidate.name === name)!;
    const load = loader();
    const learn = async (chosen: TrainingPage[]): Promise<Learned> => {
      const examples: Examples = {
        classes: classes.length,
        labels: chosen.map(({ label }) => label),
        weights: chosen.map(({ weight }) => weight),
        groups: chosen.map(({ group }) => group),
        features: async (index) => load(chosen[index]!.features),
      };
      const state = await stream.fit(examples, { seed: settings.seed, classes });
      const embed = async (i: number) =>
        (await stream.score(await examples.features(i), state)).embedding;
      return { state, exemplars: await fitExemplars(examples, embed, settings.seed) };
    };

    const views: (View | null)[] = pages.map(() => null);
    for (const fold of new Set(pages.map((page) => page.fold))) {
      const rest = pages.filter((page) => page.fold !== fold);
      if (fold === NO_FOLD || rest.length === 0) continue;
      const learned = await learn(rest);
      for (const [i, page] of pages.entries()) {
        if (page.fold === fold) views[i] = await view(stream, load(page.features), learned);
      }
    }
    return { learned: await learn(pages), views };
  },
};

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
