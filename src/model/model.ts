import type { Metrics } from "../stats/metrics.js";
import type { Run } from "../streams/stream.js";
import type { Cascade } from "./cascade.js";
import type { Calibration } from "./evidence.js";
import type { Learned } from "./fit.js";
import type { Settings } from "./settings.js";

/** What training measured. It is saved with the model, and names no file. */
export interface Summary {
  /** How many documents each class was learned from. */
  examples: Record<string, number>;
  /** Cross-validated at the default effort. Null if there were too few examples to measure. */
  crossValidation: Metrics | null;
  /** Each stream's cross-validated accuracy on its own, page by page. */
  streamAccuracy: Record<string, number>;
  /** Whether there were too few mistakes to measure a threshold, so that a cautious one was set. */
  cautious: boolean;
  /**
   * What those figures were measured on: folds, one reserved split, the given validation set, or
   * nothing, as the networks had been trained on nearly all the examples before.
   */
  heldOut: "folds" | "split" | "validation" | "none";
  /** Streams that could not be weighed, as their networks had been trained on these examples. */
  leftOut: string[];
  /** The loss curves of each stream that trained a network. */
  runs: Record<string, Run[]>;
}

export interface ModelStream {
  /** The stream's `extractor` at training. */
  extractor: Record<string, unknown>;
  calibration: Calibration;
}

export interface Model {
  classes: string[];
  settings: Settings;
  streams: Record<string, ModelStream>;
  learned: Record<string, Learned>;
  /** `full` is `balanced` without its exits. `fast` is null if every stream reads words. */
  cascades: { fast: Cascade | null; balanced: Cascade; full: Cascade };
  summary: Summary;
}
