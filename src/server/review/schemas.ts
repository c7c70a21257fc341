// What the review page and the service say to each other. The page imports the types.
import { z } from "zod";
import { byClass, Classified, ErrorReport } from "../schemas.js";

export const Document = z.object({
  id: z.string(),
  path: z.string().describe("Below the output folder."),
  label: z.string().nullable(),
  confirmed: z.boolean().describe("Whether a person chose the label."),
  result: Classified.optional().describe(
    "Missing if there was no model, or the file is unreadable.",
  ),
  pageCount: z.int().optional(),
  error: ErrorReport.optional(),
  doubtfulCut: z.boolean().optional(),
  part: z.object({ pages: z.array(z.int()), cutConfidence: z.number() }).optional(),
});
export type Document = z.output<typeof Document>;

export const Listing = z.object({
  groups: z.array(z.array(Document)).describe("The first groups; each has alike documents."),
  total: z.int().describe("How many documents there are in all."),
});
export type Listing = z.output<typeof Listing>;

export const Labelling = z.strictObject({
  id: z.string(),
  label: z.string().nullable().describe("Null sends it back to _review."),
  confirmed: z.boolean().default(true).describe("False, as in an undo, makes it no example."),
});
export type Labelling = z.output<typeof Labelling>;

export const Labelled = z.object({
  undo: z.array(Labelling).describe("For each document that was labelled, what it was before."),
  errors: z.array(ErrorReport),
});
export type Labelled = z.output<typeof Labelled>;

export const Batch = z.object({
  id: z.string().describe("The whole file that the document is a part of, or the document itself."),
  pageCount: z.int(),
  firstPages: z.array(z.int()),
  starts: z
    .array(z.number())
    .optional()
    .describe("For each page, the chance that it starts a document."),
});
export type Batch = z.output<typeof Batch>;

export const ModelFacts = z.object({
  hash: z.string(),
  examples: byClass("How many documents each class was learned from."),
  accuracy: z.number().nullable().describe("Cross-validated; null with too few examples."),
  trained: z.string().nullable().describe("When its examples were read, if it was trained here."),
});
export type ModelFacts = z.output<typeof ModelFacts>;

const Change = z.object({
  before: ModelFacts.nullable(),
  after: ModelFacts,
  vanishing: z.array(z.string()),
  shrinking: z.boolean().describe("Whether it was learned from under half as many examples."),
  skipped: z.array(z.string()).describe("Why some examples could not be used."),
});
export type Change = z.output<typeof Change>;

export const Training = z.discriminatedUnion("state", [
  z.object({ state: z.literal("idle") }),
  z.object({
    state: z.literal("running"),
    task: z.string(),
    done: z.number(),
    total: z.number().nullable(),
  }),
  Change.extend({ state: z.literal("asking") }),
  Change.extend({ state: z.literal("sorting"), done: z.int(), filed: z.int(), total: z.int() }),
  Change.extend({ state: z.literal("done"), filed: z.int() }),
  z.object({ state: z.literal("failed"), error: ErrorReport }),
]);
export type Training = z.output<typeof Training>;

export const Overview = z.object({
  classes: z.array(z.string()).describe("The model's, and those that have a folder of examples."),
  counts: z.object({
    review: z.int(),
    filed: z.int(),
    failed: z.int(),
    untaught: z.int().describe("Labels confirmed since the model was trained."),
  }),
  models: z
    .array(ModelFacts.extend({ path: z.string() }))
    .describe("The one in use, then earlier ones."),
  training: Training,
  trouble: ErrorReport.nullable().describe("Why the inbox is not being sorted."),
});
export type Overview = z.output<typeof Overview>;
