// A few examples' curves stay in the model, so that `explain` can show a page beside its class.
import { type Tensors, tensor } from "../../nn/tensor.js";
import { SUMMARIES, type Summary } from "../../stats/spatial/summaries.js";
import { acrossClasses } from "../head.js";
import type { Examples } from "../stream.js";

export type Sample = Record<Summary, number[]>;

const MAX_SAMPLES = 400;
/** Only every so many radii are kept. */
const STRIDE = 3;

/** A page's curves, as coarse as those that a model keeps. */
export function sampleOf(features: Tensors): Sample {
  const coarse = (name: Summary) => [...features[name]!.data].filter((_, k) => k % STRIDE === 0);
  return Object.fromEntries(SUMMARIES.map((name) => [name, coarse(name)])) as Sample;
}

export async function sampleCurves(examples: Examples, seed: number): Promise<Tensors> {
  const chosen = acrossClasses(examples.labels, seed).slice(0, MAX_SAMPLES);
  const curves: number[][] = [];
  for (const i of chosen) curves.push(...Object.values(sampleOf(await examples.features(i))));
  const shape = [chosen.length, SUMMARIES.length, curves[0]!.length];
  return {
    samples: tensor(Float32Array.from(curves.flat()), shape),
    sampleLabels: tensor(Int32Array.from(chosen, (i) => examples.labels[i]!)),
  };
}

/** The curves that a trained stream holds for one class. */
export function samplesOf({ samples, sampleLabels }: Tensors, label: number): Sample[] {
  const length = samples!.shape[2]!;
  const curve = (row: number) => [...samples!.data.subarray(row * length, (row + 1) * length)];
  return [...sampleLabels!.data].flatMap((own, i) => {
    const named = SUMMARIES.map((name, s) => [name, curve(i * SUMMARIES.length + s)]);
    return own === label ? [Object.fromEntries(named) as Sample] : [];
  });
}
