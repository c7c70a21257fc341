import { mean, sum } from "../stats/metrics.js";
import type { Stream } from "../streams/stream.js";
import { NO_EXIT, type Stage } from "./cascade.js";
import type { Evidence } from "./evidence.js";
import { familiarities, type Sighting } from "./familiarity.js";
import type { Settings } from "./settings.js";
import { fitStack, judge, type Stack } from "./stack.js";

/** A held-out page, with each stream's evidence by name. */
export interface Trial {
  evidence: Record<string, Evidence>;
  label: number;
  weight: number;
  typed: boolean;
}

/** CPU milliseconds a page on the reference machine, as a stream's `cost` is. */
const OCR_COST = { lines: 70, tesseract: 800 };

/** What a millisecond is worth, in changed decisions a page. */
export const PRICE = { balanced: 8e-5, fast: 1e-3 };

interface Step {
  stream: Stream;
  stack: Stack;
  cost: number;
  pages: ReturnType<typeof outcome>[];
}

/**
 * Orders the streams, each time taking the one that lowers the loss most for its cost, and stacks every
 * prefix of that order. No stream is dropped. `sizes` counts each class's documents.
 */
export function orderStreams(
  streams: Stream[],
  trials: Trial[],
  sizes: number[],
  settings: Settings,
): Step[] {
  const ocr = OCR_COST[settings.ocr] * mean(trials.map(({ typed }) => Number(!typed)));
  const steps: Step[] = [];
  let loss = 1 + Math.log(sizes.length);
  while (steps.length < streams.length) {
    const taken = steps.map(({ stream }) => stream);
    const left = streams.filter((stream) => !taken.includes(stream));
    const options = (settings.cascade ? left : left.slice(0, 1)).map((stream) => {
      const names = [...taken, stream].map(({ name }) => name);
      const seen = trials.map((trial) => ({
        ...trial,
        evidence: names.map((name) => trial.evidence[name] ?? null),
      }));
      const applicable = seen.filter(({ evidence }) => evidence.some(Boolean));
      const stack = fitStack(applicable, names.length, sizes, settings.calibrate);
      const pages = seen.map((sighting) => outcome(sighting, stack));
      const startsOcr = stream.readsWords && !taken.some(({ readsWords }) => readsWords);
      const cost = stream.cost + (startsOcr ? ocr : 0);
      const after =
        sum(pages.map((page) => page.loss * page.weight)) / sum(trials.map(({ weight }) => weight));
      // Where nothing gains, the cheaper stream goes first.
      return {
        stream,
        stack,
        cost,
        pages,
        after,
        worth: (Math.max(loss - after, 0) + 1e-4) / (cost + 1),
      };
    });
    const best = options.reduce((a, b) => (b.worth > a.worth ? b : a));
    steps.push(best);
    loss = best.after;
  }
  return steps;
}

/** A stack's verdict on a page, and how well it would pass as a stranger were its class not there. */
function outcome({ evidence, label, weight }: Sighting, stack: Stack) {
  const verdict = judge(evidence, stack);
  const others = verdict
    ? familiarities(evidence, stack.familiarity).filter((_, c) => c !== label)
    : [1];
  const asStranger = Math.max(0, ...others);
  const chance = verdict ? verdict.scores[label]! * verdict.known : 1 / stack.bias.length;
  const mayExit = evidence.every(Boolean);
  return { verdict, asStranger, weight, mayExit, loss: asStranger - Math.log(chance + 0.01) };
}

/** How many strangers are expected for each page of a known class. */
const STRANGERS = 0.2;

/**
 * Sets each stage's exit, from the last back, where going on would cost more at `price` than it would
 * mend. What leaving early loses is measured against the verdict of all the streams: a worse guess, an
 * answer accepted or refused that should not be, or a stranger let in.
 */
export function placeExits(steps: Step[], price: number | null, threshold: number): Stage[] {
  const last = steps.at(-1)!.pages;
  const exits = steps.map(() => NO_EXIT);
  const onward = last.map(() => 0);
  // With one class nothing shows which streams would tell a stranger, so all of them run.
  const first = price === null || steps[0]!.stack.bias.length === 1 ? steps.length : 0;
  for (let s = steps.length - 2; s >= first; s--) {
    const { pages } = steps[s]!;
    const leavers = pages.flatMap(({ verdict, weight, mayExit }, p) => {
      onward[p]! += price! * steps[s + 1]!.cost;
      const full = last[p]!.verdict;
      if (!verdict || !full || !mayExit) return [];
      const right = full.scores[verdict.best]! * full.known;
      const gain = verdict.confidence >= threshold ? right - threshold : 0;
      const regret =
        full.scores[full.best]! -
        full.scores[verdict.best]! +
        (Math.max(0, full.confidence - threshold) - gain) / 2 +
        // Few trials prove little, so they count as if one more had gone wrong.
        (1.05 - verdict.confidence) / last.length;
      return [
        { p, confidence: verdict.confidence, regret, saving: weight * (onward[p]! - regret) },
      ];
    });
    // Each page also stands for a stranger, as sure of itself as the other classes find it familiar.
    const intruders = pages.flatMap(({ asStranger: confidence, weight }, p) => {
      const regret = STRANGERS * Math.max(0, confidence - last[p]!.asStranger);
      return confidence >= threshold ? [{ confidence, saving: -weight * regret }] : [];
    });
    let [saved, best] = [0, 0];
    const all = [...intruders, ...leavers].sort((a, b) => b.confidence - a.confidence);
    for (const { confidence, saving } of all) {
      saved += saving;
      if (saved > best) [best, exits[s]] = [saved, confidence];
    }
    for (const { p, confidence, regret } of leavers)
      if (confidence >= exits[s]!) onward[p] = regret;
  }
  return steps.map(({ stream, stack }, s) => ({ stream: stream.name, ...stack, exit: exits[s]! }));
}
