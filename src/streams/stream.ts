import type { z } from "zod";
import type { DownloadOptions } from "../nn/download.js";
import type { Tensors } from "../nn/tensor.js";
import type { Trained } from "../nn/train.js";
import type { Page } from "../pages/page.js";

/** Training pages. Features stay on disk until they are asked for, in any order, any number of times. */
export interface Examples {
  /** How many classes there are. Some may have no page here. */
  classes: number;
  /** Each page's class. */
  labels: number[];
  /** Each page's share of its document: a document's pages sum to 1. */
  weights: number[];
  /** Each page's group. Pages of one document, and near-duplicates, share a group and so a fold. */
  groups: number[];
  features(index: number): Promise<Tensors>;
}

export interface FitContext {
  seed: number;
  /** The names of the classes, by index. */
  classes: string[];
  /** Pages to stop early on, if any are reserved. They are not among the examples. */
  validation?: Examples;
  /**
   * For a stream that `trains`: a path that stands for these examples and settings, to resume from.
   * A fit of several runs adds an ending for each. There is none if any page may not be cached.
   */
  checkpoint?: string;
  /** For a stream that `trains`: how many cores it may use. */
  threads?: number;
  /** The state to start from: that of the stream named in `startsFrom`, or of an earlier model. */
  start?: Tensors;
  /** Tells how far a long fit has come. */
  report?(done: number, total: number, part?: string): void;
  /** Keeps a run's loss curve in the model's summary. */
  record?(run: Run): void;
}

/** One run of the training loop. `kept` is -1 where the network kept its start. */
export interface Run extends Omit<Trained, "weights"> {
  /** What was trained, such as "head" or "whole network". */
  name: string;
}

/** What a stream says of a page. */
export interface Opinion {
  /** One a class, on any scale: the model calibrates them. */
  logits: Float32Array;
  /** Where the page lies: alike pages are near in Euclidean distance. At most a few thousand long. */
  embedding: Float32Array;
}

/** One way to look at a page, bound to its settings. It holds nothing learned: `fit` returns that. */
export interface Stream {
  name: string;
  /** CPU milliseconds a page on the reference machine, without OCR. Never read from a clock. */
  cost: number;
  /** Whether it asks for `page.words()`, and so may need OCR. */
  readsWords: boolean;
  /**
   * All that decides what `extract` gives: a version, the settings that matter, the weights' origin.
   * It keys the feature cache, and a model whose record of it differs is refused.
   */
  extractor: Record<string, unknown>;
  /** Whether `fit` trains a network, which is too slow for folds: one split is reserved instead. */
  trains?: boolean;
  /** The stream whose learned state is this one's `start`, if the model has that stream too. */
  startsFrom?: string;
  /** Whether its shipped weights were trained on this file, which then cannot count as held out. */
  pretrainedOn?(sha256: string): boolean;
  /** Fetches and builds what `extract` needs, without loading it. Quick once that is done. */
  prepare?(options: Pick<DownloadOptions, "onProgress" | "sha256">): Promise<unknown>;
  /** The costly part, which needs no labels. Null where the stream does not apply to the page. */
  extract(page: Page): Promise<Tensors | null>;
  /** The same examples and seed give the same state. It must hold no page and no running text. */
  fit(examples: Examples, context: FitContext): Promise<Tensors>;
  score(features: Tensors, state: Tensors): Promise<Opinion>;
  /** `score`'s embedding alone, where that costs less. Each fit asks it of many of its own pages. */
  embed?(features: Tensors, state: Tensors): Float32Array;
}

/** Settings that all streams share. */
export interface Shared {
  /** Tesseract's language codes. */
  languages: string[];
  /** Whether backbones are trained further. */
  fineTune: boolean;
  /** Whether the networks come from an earlier model, which had fine-tuned them. */
  inherited: boolean;
}

/** One group of settings, as in `--set image.size=224`, and the streams that it configures. */
export interface Family<Schema extends z.ZodType = z.ZodType> {
  /** A strict object in which every key has a default. */
  settings: Schema;
  streams(settings: z.output<Schema>, shared: Shared): Stream[];
}
