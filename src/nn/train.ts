// The one training loop, for heads, small networks and whole backbones alike.
import { createHash } from "node:crypto";
import { PagesortError } from "../errors.js";
import { mix, type Random, seeded, shuffled } from "../stats/random.js";
import { type Checkpoint, restoreCheckpoint, saveCheckpoint } from "./checkpoint.js";
import {
  type Example,
  type Learner,
  type LearnerOptions,
  openLearner,
  targetOf,
} from "./learner.js";
import { mapValues, openNetwork } from "./network.js";
import { descend, type Optimiser, SCHEDULES } from "./optimiser.js";
import { type Tensors, tensor } from "./tensor.js";

export type { Example } from "./learner.js";

/** Only one batch is held at a time. */
export interface Examples {
  count: number;
  /** `random` is there for augmentation, and only when the example is to be trained on. */
  get(index: number, random?: Random): Example | Promise<Example>;
}

export interface Training extends LearnerOptions {
  examples: Examples;
  /** With these, the weights of the epoch that is most accurate on them are the result. */
  validation?: Examples | undefined;
  /** With "last", those of the last epoch are the result all the same. */
  keep?: "best" | "last" | undefined;
  epochs: number;
  /** Examples that go through the network at once; by default 32. */
  batch?: number | undefined;
  /** Batches whose gradients make one step; by default 1. */
  accumulate?: number | undefined;
  optimiser: Optimiser;
  /** By default constant. A function gives the rate's multiple as training goes from 0 to 1. */
  schedule?: keyof typeof SCHEDULES | ((done: number) => number) | undefined;
  /** Multiplies the rate by `factor` after each `patience` epochs with no lower validation loss. */
  plateau?: { patience: number; factor: number } | undefined;
  /** Stops after this many epochs with no lower validation loss. */
  patience?: number | undefined;
  /**
   * A file to save to and resume from. It is ignored if settings or starting weights differ, but
   * its name must stand for the data. It stays when training ends, so a rerun is done at once.
   */
  checkpoint?: string | undefined;
  onProgress?:
    | ((progress: { step: number; steps: number; loss: number; curve: Epoch[] }) => void)
    | undefined;
  signal?: AbortSignal | undefined;
}

/** Weighted means over examples. */
export interface Score {
  loss: number;
  accuracy: number;
}

export interface Epoch extends Score {
  validation?: Score;
}

export interface Trained {
  /** All that was learned or drawn. Frozen weights that were given are left out. */
  weights: Tensors;
  curve: Epoch[];
  /** The index in `curve` of the epoch that `weights` are from. */
  kept: number;
  parameters: Learner["parameters"];
}

const SAVE_EVERY_MS = 300_000;

/**
 * Minimises cross-entropy. The same seed gives the same weights, resumed or not.
 * @example await trainNetwork({ network, examples, epochs: 20, optimiser: { kind: "adam", rate: 1e-3 } })
 */
export async function trainNetwork(training: Training): Promise<Trained> {
  const { examples, epochs, batch = 32, accumulate = 1 } = training;
  for (const [name, value] of Object.entries({
    examples: examples.count,
    epochs,
    batch,
    accumulate,
  }))
    if (!(Number.isInteger(value) && value > 0))
      throw new PagesortError(
        "BAD_OPTION",
        `training needs a whole number above 0 for ${name}, not ${value}`,
      );
  // Batches are evened out, so that little of the last one is filling.
  const size = Math.ceil(examples.count / Math.ceil(examples.count / batch));
  const learner = await openLearner(training, (await examples.get(0, seeded(0))).inputs, size);
  try {
    return await runEpochs({ ...training, batch: size, accumulate }, learner);
  } finally {
    await learner.close();
  }
}

type Plan = Training & { batch: number; accumulate: number };

async function runEpochs(plan: Plan, learner: Learner): Promise<Trained> {
  const { examples, epochs, optimiser, checkpoint, seed = 0, patience = epochs } = plan;
  const { weights, parameters } = learner;
  const stride = plan.batch * plan.accumulate;
  const perEpoch = Math.ceil(examples.count / stride);
  const steps = epochs * perEpoch;
  const [moments, best]: [Tensors, Tensors] = [{}, {}];
  const progress = { step: 0, curve: [] as Epoch[], tally: newTally() };
  const identity = checkpoint ? identify(plan, weights) : "";
  const state: Checkpoint<object> = {
    identity,
    progress,
    groups: { weights, moments, best },
  };
  if (checkpoint) await restoreCheckpoint(checkpoint, state);
  let saved = Date.now();
  const save = async () => {
    if (checkpoint) await saveCheckpoint(checkpoint, state);
    saved = Date.now();
  };

  const { curve } = progress;
  const kept = () => (plan.keep === "last" ? curve.length - 1 : bestEpoch(curve));
  const isDone = () => curve.length >= epochs || (staleness(curve).at(-1) ?? 0) >= patience;
  while (!isDone()) {
    const order = shuffled(Array(examples.count).keys(), seeded(mix(seed) - curve.length - 1));
    while (progress.step < (curve.length + 1) * perEpoch) {
      if (plan.signal?.aborted || Date.now() - saved > SAVE_EVERY_MS) await save();
      if (plan.signal?.aborted) throw new PagesortError("ABORTED", "training was stopped");
      const random = seeded(mix(seed) + progress.step);
      const start = (progress.step % perEpoch) * stride;
      const gradients = await accumulated(plan, learner, order, start, random, progress.tally);
      const rate = optimiser.rate * rateFactor(plan, (progress.step + 0.5) / steps, curve);
      const sound = descend({ ...optimiser, rate }, ++progress.step, weights, gradients, moments);
      const { loss } = scoreOf(progress.tally);
      if (!sound || !Number.isFinite(loss)) throw diverged(curve);
      plan.onProgress?.({ step: progress.step, steps, loss, curve });
    }
    const validation = plan.validation?.count
      ? await validate(plan, plan.validation, weights)
      : undefined;
    if (validation && !Number.isFinite(validation.loss)) throw diverged(curve);
    curve.push({ ...scoreOf(progress.tally), ...(validation && { validation }) });
    progress.tally = newTally();
    if (validation && kept() === curve.length - 1)
      Object.assign(
        best,
        mapValues(weights, ({ shape, data }) => tensor(data.slice(), shape)),
      );
    if (isDone()) state.groups = { weights: { ...weights, ...best } };
    await save();
  }
  return { weights: { ...weights, ...best }, curve, kept: kept(), parameters };
}

/** The mean gradient of the step that begins at `start` in the epoch's order. */
async function accumulated(
  plan: Plan,
  learner: Learner,
  order: number[],
  start: number,
  random: Random,
  tally: Tally,
): Promise<Tensors> {
  const end = Math.min(start + plan.batch * plan.accumulate, order.length);
  const sums: Tensors = {};
  for (let first = start; first < end; first += plan.batch) {
    const batch: Example[] = [];
    for (let place = first; place < first + plan.batch; place++) {
      // The last batch is filled with real examples that weigh nothing, for batch norm's sake.
      const example = await plan.examples.get(order[place % order.length]!, random);
      batch.push(place < end ? example : { ...example, weight: 0 });
    }
    const { logits, gradients } = await learner.learn(batch, 1 / (end - start), random);
    for (const [row, example] of batch.entries()) count(tally, example, logits[row]!);
    for (const [name, gradient] of Object.entries(gradients)) {
      const [sum, part] = [sums[name]?.data, gradient.data];
      if (sum) for (let i = 0; i < sum.length; i++) sum[i]! += part[i]!;
      else sums[name] = gradient;
    }
  }
  return sums;
}

/** Scores the network with these weights over those that it was given. */
export async function validate(
  plan: Training,
  examples: Examples,
  weights: Tensors = {},
): Promise<Score> {
  const all = [weights, ...(plan.weights ?? [])];
  const { predict, close } = await openNetwork(
    plan.network,
    all,
    (await examples.get(0)).inputs,
    plan,
  );
  const tally = newTally();
  try {
    for (let index = 0; index < examples.count; index++) {
      if (plan.signal?.aborted) throw new PagesortError("ABORTED", "training was stopped");
      const example = await examples.get(index);
      count(tally, example, (await predict(example.inputs)).logits!.data);
    }
  } finally {
    await close();
  }
  return scoreOf(tally);
}

type Tally = ReturnType<typeof newTally>;

function newTally() {
  return { weight: 0, loss: 0, right: 0 };
}

function count(tally: Tally, example: Example, logits: Float32Array): void {
  const { weight = 1 } = example;
  const target = targetOf(example, logits.length);
  const top = Math.max(...logits);
  const total = top + Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - top), 0));
  tally.weight += weight;
  tally.loss += weight * target.reduce((sum, share, i) => sum + share * (total - logits[i]!), 0);
  tally.right += weight * Number(target[logits.indexOf(top)] === Math.max(...target));
}

function scoreOf({ weight, loss, right }: Tally): Score {
  return { loss: loss / (weight || 1), accuracy: right / (weight || 1) };
}

/** For each epoch, how many have passed since the validation loss was lowest. */
function staleness(curve: Epoch[]): number[] {
  let lowest = 0;
  return curve.map(({ validation }, epoch) => {
    if (!validation || validation.loss < curve[lowest]!.validation!.loss) lowest = epoch;
    return epoch - lowest;
  });
}

/** The most accurate on validation, with ties going to the lower loss; else the last. */
function bestEpoch(curve: Epoch[]): number {
  return curve.reduce((best, { validation: score }, epoch) => {
    const rival = curve[best]!.validation;
    return !score || !rival || (score.accuracy - rival.accuracy || rival.loss - score.loss) > 0
      ? epoch
      : best;
  }, 0);
}

function rateFactor(
  { schedule = "constant", plateau }: Plan,
  done: number,
  curve: Epoch[],
): number {
  const planned = (typeof schedule === "string" ? SCHEDULES[schedule] : schedule)(done);
  if (!plateau) return planned;
  const cuts = staleness(curve).filter((epochs) => epochs > 0 && epochs % plateau.patience === 0);
  return planned * plateau.factor ** cuts.length;
}

function identify(plan: Plan, weights: Tensors): string {
  const { epochs, batch, accumulate, optimiser, plateau, patience, seed, schedule } = plan;
  const sizes = [plan.examples.count, plan.validation?.count, epochs, batch, accumulate];
  const hash = createHash("sha256");
  hash.update(
    JSON.stringify([sizes, optimiser, plateau, patience, seed, plan.keep, `${schedule}`]),
  );
  for (const [name, { data }] of Object.entries(weights)) hash.update(name).update(data);
  return hash.digest("hex");
}

function diverged(curve: Epoch[]): PagesortError {
  return new PagesortError(
    "DIVERGED",
    `the loss or a weight stopped being finite in epoch ${curve.length + 1}`,
  );
}
