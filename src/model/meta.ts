// Stacked generalisation with a neural network, as in section 4.3 of Duhan's thesis.
import { z } from "zod";
import { runMlp } from "../nn/mlp.js";
import { type Tensors, tensor } from "../nn/tensor.js";
import { dealFolds, NO_FOLD } from "../stats/folds.js";
import { quantile } from "../stats/metrics.js";
import { seeded } from "../stats/random.js";
import { concatenate } from "../stats/vectors.js";
import { Head } from "../streams/regimen.js";
import type { Examples, Run } from "../streams/stream.js";
import { trainHead } from "../streams/trained-head.js";
import type { Evidence } from "./evidence.js";

export const MetaSettings = Head.extend({
  input: z.enum(["probabilities", "features"]).default("probabilities"),
  /** Whose outputs it is fitted on. By default, those that are held out anyway. */
  on: z.enum(["folds", "validation", "training"]).nullable().default(null),
});
type MetaSettings = z.output<typeof MetaSettings>;

/** A meta-classifier, which takes the place of a stack's weighted sum where every stream applies. */
export interface Meta {
  input: MetaSettings["input"];
  weights: Tensors;
}

/** A document whose pages every stream has seen, in the order of the stack. */
export interface Witnessed {
  pages: Evidence[][];
  label: number;
  group: number;
}

function inputOf(evidence: Evidence[], input: Meta["input"]): Float32Array {
  return concatenate(
    evidence.map((seen) =>
      input === "features" ? seen.embedding! : seen.logProbabilities.map(Math.exp),
    ),
  );
}

export function metaLogits(evidence: Evidence[], { input, weights }: Meta): Float32Array {
  return runMlp(inputOf(evidence, input), weights);
}

/**
 * Fits on `apart`, and stops early on `heldOut`. With nothing apart it fits on `heldOut` itself, for
 * as many epochs as cross-validation finds best. `fair` gives each held-out document a meta-classifier
 * that was not fitted on it, to measure by. Null if there is nothing to fit on.
 */
export async function fitMeta(
  apart: Witnessed[],
  heldOut: Witnessed[],
  chosen: MetaSettings,
  { classes, folds, seed }: { classes: number; folds: number; seed: number },
): Promise<{ meta: Meta; fair: (Meta | undefined)[]; run: Run } | null> {
  const examplesOf = (documents: Witnessed[]): Examples | undefined => {
    const pages = documents.flatMap((document) =>
      document.pages.map((page) => ({ page, document })),
    );
    if (pages.length === 0) return undefined;
    return {
      classes,
      labels: pages.map(({ document }) => document.label),
      weights: pages.map(({ document }) => 1 / document.pages.length),
      groups: pages.map(({ document }) => document.group),
      features: async (i) => ({ vector: tensor(inputOf(pages[i]!.page, chosen.input)) }),
    };
  };
  const fit = async (documents: Witnessed[], stopOn: Witnessed[], head: Head = chosen) => {
    const [examples, validation] = [examplesOf(documents), examplesOf(stopOn)];
    const runs: Run[] = [];
    if (!examples) return null;
    const weights = await trainHead(examples, head, {
      seed,
      validation,
      record: (run) => runs.push(run),
    });
    return {
      meta: { input: chosen.input, weights },
      run: { ...runs[0]!, name: "meta-classifier" },
    };
  };

  if (apart.length > 0) {
    const fitted = await fit(apart, heldOut);
    return fitted && { ...fitted, fair: heldOut.map(() => fitted.meta) };
  }
  const labels = heldOut.map(({ label }) => label);
  const dealt = dealFolds(
    labels,
    heldOut.map(({ group }) => group),
    folds,
    seeded(seed),
  );
  const byFold = new Map<number, Awaited<ReturnType<typeof fit>>>();
  for (const fold of new Set(dealt)) {
    const part = (inside: boolean) => heldOut.filter((_, d) => (dealt[d] === fold) === inside);
    if (fold !== NO_FOLD) byFold.set(fold, await fit(part(false), part(true)));
  }
  const lengths = [...byFold.values()].flatMap((fitted) => (fitted ? [fitted.run.kept + 1] : []));
  const settled = lengths.length > 0 && { epochs: Math.ceil(quantile(lengths, 0.5)), steps: 0 };
  const whole = await fit(heldOut, [], { ...chosen, ...settled });
  return whole && { ...whole, fair: dealt.map((fold) => byFold.get(fold)?.meta) };
}
