// Which examples are kept from a fit, so that what it says of them can be trusted.
import { PagesortError } from "../errors.js";
import { dealFolds, NO_FOLD } from "../stats/folds.js";
import { seeded } from "../stats/random.js";
import type { Stream } from "../streams/stream.js";
import type { Example } from "./corpus.js";
import type { Summary } from "./model.js";
import type { Settings } from "./settings.js";

/** The fold of examples that every fit may stop early on, and none learns from. */
export const RESERVED = -2;

export interface Holdout {
  /** For each example: its fold, `NO_FOLD` or `RESERVED`. */
  folds: number[];
  heldOut: Summary["heldOut"];
  /** The streams that these folds are fair to. */
  streams: Stream[];
}

/**
 * Deals folds, or reserves one split where a stream `trains`, or takes the validation examples.
 * An example that a stream's weights have seen before is never held out. Where that leaves too few,
 * such streams are dropped, as nothing could show how far to trust them; and where that would leave
 * no stream, the model is made but not measured.
 */
export function holdOut(examples: Example[], streams: Stream[], settings: Settings): Holdout {
  const given = examples.some(({ validation }) => validation);
  const candidates = examples.filter(({ validation }) => validation || !given);
  const unseenBy = (chosen: Stream[]) =>
    candidates.filter(({ sha256 }) => !chosen.some((stream) => stream.pretrainedOn?.(sha256)));
  const isFair = (chosen: Stream[]) =>
    unseenBy(chosen).length >= candidates.length / settings.folds;

  const fair: Stream[] = [];
  for (const stream of streams) if (isFair([...fair, stream])) fair.push(stream);
  const chosen = fair.length > 0 ? fair : streams;
  const unseen = new Set(unseenBy(fair));
  const split = chosen.some(({ trains }) => trains) || (settings.meta?.on ?? "folds") !== "folds";
  const heldOut = fair.length === 0 ? "none" : given ? "validation" : split ? "split" : "folds";
  if (!given) return { folds: deal(examples, unseen, split, settings), heldOut, streams: chosen };

  const taught = examples.filter(({ validation }) => !validation);
  const dealt = settings.meta?.on === "folds" ? deal(taught, new Set(taught), false, settings) : [];
  let next = 0;
  const folds = examples.map((example) =>
    unseen.has(example) ? RESERVED : example.validation ? NO_FOLD : (dealt[next++] ?? NO_FOLD),
  );
  return { folds, heldOut, streams: chosen };
}

/** Near-duplicates share a fold, unless that would leave nothing to hold out. */
function deal(examples: Example[], unseen: Set<Example>, split: boolean, settings: Settings) {
  const classes = [...new Set(examples.map(({ label }) => label))].sort();
  if (classes.length === examples.length) {
    throw new PagesortError("BAD_DATA", "no class has more than one usable example", {
      remedy: "give two or more of each class; five is a good start",
    });
  }
  const labels = examples.map(({ label }) => classes.indexOf(label));
  const dealBy = (groups: number[]) => {
    const seen = new Set(groups.filter((_, e) => !unseen.has(examples[e]!)));
    const dealt = dealFolds(labels, groups, settings.folds, seeded(settings.seed));
    const folds = dealt.map((fold, e) => (seen.has(groups[e]!) ? NO_FOLD : fold));
    if (!split) return folds;
    // Where few examples may be held out, more of those few are, but never most.
    const count = Math.min(Math.round(examples.length / unseen.size), settings.folds >> 1);
    const first = [...new Set(folds)].filter((fold) => fold !== NO_FOLD).sort((a, b) => a - b);
    return folds.map((fold) => (first.slice(0, count).includes(fold) ? RESERVED : NO_FOLD));
  };
  const folds = dealBy(examples.map(({ group }) => group));
  return folds.some((fold) => fold !== NO_FOLD) ? folds : dealBy([...examples.keys()]);
}

/** Refuses a validation set with a class that is not among those to be learned. */
export function checkValidation(classes: string[], validation: { label: string }[]): void {
  const stranger = validation.find(({ label }) => !classes.includes(label));
  if (!stranger) return;
  const problem = `the validation set has the class "${stranger.label}", and no usable example has`;
  throw new PagesortError("BAD_DATA", problem, { remedy: "add examples of it, or take it out" });
}
