import { PagesortError } from "../errors.js";
import { readCorpus } from "./corpus.js";
import { type Dataset, readDataset, type Skipped } from "./dataset.js";
import { checkValidation } from "./holdout.js";
import type { Executor, Watching } from "./job.js";
import { type Overrides, resolveSettings, type Settings } from "./settings.js";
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
  };
  return resolveSettings({ ...named, ...set }, recipe);
}

/** From labelled files to a model, and the list of those that could not be used. */
export async function learn(
  data: string | Dataset,
  settings: Settings,
  executor: Executor,
  options: Watching & { password?: string; val?: string } = {},
): Promise<{ stored: Stored; skipped: Skipped[] }> {
  const dataset = typeof data === "string" ? await readDataset(data) : data;
  const validation = options.val ? await readValidation(options.val, dataset) : undefined;
  const { examples, skipped } = await readCorpus(dataset, settings, executor, {
    ...options,
    validation,
  });
  if (validation && !examples.some((example) => example.validation)) {
    throw new PagesortError("BAD_DATA", `nothing in ${options.val} can be used for validation`, {
      remedy: `for one, ${skipped.at(-1)?.reason}`,
    });
  }
  if (examples.every((example) => example.validation)) {
    const first = skipped.at(-1)?.reason;
    throw new PagesortError(
      "BAD_DATA",
      `none of the ${dataset.documents.length} examples can be used`,
      { remedy: `for one, ${first}` },
    );
  }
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
