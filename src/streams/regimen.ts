// Settings of the networks that are trained. docs/fine-tuning.md describes each.
import { z } from "zod";

const share = z.number().min(0).max(0.9);

const Regimen = z.strictObject({
  optimiser: z.enum(["adam", "sgd"]).default("adam"),
  rate: z.number().positive().default(1e-3),
  schedule: z.enum(["constant", "linear", "cosine", "one-cycle"]).default("constant"),
  epochs: z.int().min(1).default(30),
  batch: z.int().min(2).max(4096).default(32),
  accumulate: z.int().min(1).default(1),
  patience: z.int().min(1).default(10),
  keep: z.enum(["best", "last"]).default("best"),
});
export type Regimen = z.output<typeof Regimen>;

/** Fully connected layers on a vector, and how they are trained. */
export const Head = Regimen.extend({
  batchNorm: z.boolean().default(false),
  inputDropout: share.default(0),
  hidden: z.array(z.int().min(1).max(8192)).max(8).default([]),
  dropout: share.default(0),
  /** With few examples, `epochs` is raised to allow this many steps. */
  steps: z.int().min(0).default(200),
});
export type Head = z.output<typeof Head>;

/** How a backbone is trained further, once its head has been. */
export const tuning = (rate: number, epochs: number) =>
  Regimen.extend({
    rate: Regimen.shape.rate.default(rate),
    epochs: Regimen.shape.epochs.default(epochs),
    schedule: Regimen.shape.schedule.default("linear"),
    // Batches of 32 would need over 10 GB.
    batch: Regimen.shape.batch.default(8),
    accumulate: Regimen.shape.accumulate.default(4),
    /** Whether its batch normalisation layers learn too. */
    batchNorm: z.boolean().default(true),
  });
export type Tuning = z.output<ReturnType<typeof tuning>>;

/** As `trainNetwork` takes it. */
export function planOf({
  optimiser,
  rate,
  schedule,
  epochs,
  batch,
  accumulate,
  patience,
  keep,
}: Regimen) {
  return {
    optimiser: { kind: optimiser, rate },
    schedule,
    epochs,
    batch,
    accumulate,
    patience,
    keep,
  };
}
