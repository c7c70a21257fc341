import { PagesortError } from "../errors.js";
import { IMAGE_BACKBONES } from "../nn/backbones.js";
import { readCorpus } from "./corpus.js";
import { type Dataset, readDataset, type Skipped } from "./dataset.js";
import { checkValidation } from "./holdout.js";
import { settingsFrom } from "./inherit.js";
import type { Executor, Watching } from "./job.js";
import { type Overrides, resolveSettings, type Settings, streamsOf } from "./settings.js";
import { speller } from "./spelling.js";
import { type Stored, storeModel } from "./stored.js";
import { trainModel } from "./train.js";

/** The settings that have an option of their own. docs/training.md describes them all. */
export interface Choices {
  /** Which streams to use; by default all. */
  streams?: string[];
  /** The name of a published system to follow. */
  recipe?: string;
  /** Tesseract's language codes, as in `"deu+eng"`. */
  lang?: string;
  /** The image network. */
  backbone?: string;
  /** The same examples and seed give the same model, byte for byte. */
  seed?: number;
  /** The share of accepted answers that should be right; by default 0.95. */
  precision?: number;
  /** A confidence from which to accept answers, in place of one chosen for `precision`. */
  threshold?: number;
  maxPages?: number;
  /** For the recipe `dwt-compcnn`: 1, 2 or 3 for ⅛, ¼ or ½ of the page's size. */
  resolution?: number;
  /** Chains of words that mark a class, as in `{ invoice: ["total due"] }`; see docs/layout.md. */
  chains?: Record<string, unknown[]>;
  /** Trains the backbones further; see docs/fine-tuning.md. */
  fineTune?: boolean;
  /** The path of a model to take the settings and fine-tuned networks of. */
  from?: string;
  /** Labelled documents to stop early and to measure on, in place of a part of the examples. */
  val?: string;
  /** Any setting, as in `{ "image.size": 256 }`. */
  set?: Overrides;
}

export function settingsFor({
  streams,
  recipe,
  lang,
  backbone,
  seed,
  precision,
  threshold,
  maxPages,
  resolution,
  chains,
  fineTune,
  from,
  set,
}: Choices): Settings {
  const languages = lang
    ?.toLowerCase()
    .split(/[+, ]+/)
    .filter(Boolean);
  const named = {
    streams,
    languages,
    "image.backbone": backbone,
    seed,
    precision,
    threshold,
    maxPages,
    "wavelet.resolution": resolution,
    "keywords.chains": chains,
    fineTune,
  };
  const overrides = { ...named, ...set };
  const settings = from
    ? settingsFrom(from, overrides, recipe)
    : resolveSettings(overrides, recipe);
  if (chains && !settings.streams!.includes("keywords")) {
    const remedy = "add it to --streams, or leave out --chains";
    throw new PagesortError("BAD_OPTION", "chains need the stream keywords", { remedy });
  }
  return settings;
}

/** From labelled files to a model, and the list of those that could not be used. */
export async function learn(
  data: string | Dataset,
  chosen: Settings,
  executor: Executor,
  options: Watching & { password?: string; val?: string } = {},
): Promise<{ stored: Stored; skipped: Skipped[] }> {
  const dataset = typeof data === "string" ? await readDataset(data) : data;
  const validation = options.val ? await readValidation(options.val, dataset) : undefined;
  const settings = await pinWeights(chosen, options);
  const { examples, skipped } = await readCorpus(dataset, settings, executor, {
    ...options,
    validation,
  });
  return { stored: storeModel(await trainModel(examples, settings, executor, options)), skipped };
}

/** Its classes are spelled as the examples spell them. */
async function readValidation(path: string, { documents }: Dataset): Promise<Dataset> {
  const validation = await readDataset(path);
  const classes = new Set(documents.map(({ label }) => label));
  const respell = speller([...classes]);
  for (const document of validation.documents) document.label = respell(document.label);
  checkValidation([...classes], validation.documents);
  return validation;
}

/** Where a backbone's record has no hash, the model records that of the weights that it was given. */
async function pinWeights(settings: Settings, { onProgress, signal }: Watching): Promise<Settings> {
  const { backbone, sha256 } = settings.image;
  const used = streamsOf(settings).some(({ extractor }) => "backbone" in extractor);
  if (!used || sha256 || IMAGE_BACKBONES[backbone].sha256) return settings;
  const { backboneWeights } = await import("../nn/prepare.js");
  const weights = await backboneWeights(backbone, {
    signal,
    onProgress: ({ done, total }) =>
      onProgress?.({ task: `downloading ${backbone} (bytes)`, done, total }),
  });
  return { ...settings, image: { ...settings.image, sha256: weights.sha256 } };
}
