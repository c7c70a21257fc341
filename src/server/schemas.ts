// What the API takes and gives. These schemas check both, and make its OpenAPI description.
import { z } from "zod";
import type { ErrorCode } from "../errors.js";
import { EFFORTS } from "../model/cascade.js";
import type * as model from "../model/classify.js";
import type { Upload } from "./uploads.js";

/** Forms and queries hold only text. */
export const typed = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => {
    if (typeof value !== "string") return value;
    if (/^(true|false)$/i.test(value)) return value.toLowerCase() === "true";
    return value.trim() === "" ? value : Number(value);
  }, schema);

export const oneOrMore = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => [value].flat(), z.array(schema).min(1));

export const File = z
  .custom<Upload>((value) => Object(value).bytes instanceof Uint8Array, {
    error: 'must be one file in a multipart form, as in: curl -F "file=@scan.pdf"',
  })
  .meta({ type: "string", format: "binary", description: "A document in any format." });

export const Judging = z.strictObject({
  effort: z.enum(EFFORTS).optional().describe("fast never runs OCR; full runs every stream."),
  threshold: typed(z.number().min(0).max(1)).optional().describe("Accept from this confidence."),
  maxPages: typed(z.int().min(1)).optional().describe("Pages read while a document is in doubt."),
  perPage: typed(z.boolean()).optional().describe("Label every page as well."),
});

/** A password is a field only, since proxies log queries. */
export const Form = Judging.extend({
  file: File,
  password: z.string().optional().describe("For an encrypted PDF."),
});

/** A number for each class. `z.record` would drop a class named __proto__. */
export const byClass = (description: string) =>
  z
    .custom<Record<string, number>>(
      (value) =>
        value instanceof Object &&
        !Array.isArray(value) &&
        Object.values(value).every(Number.isFinite),
    )
    .meta({ type: "object", additionalProperties: { type: "number" }, description });

const label = z.string().nullable();
const confidence = z.number();

export const Classified = z.object({
  file: z.string(),
  label: label.describe("The best guess if `confidence` reaches the threshold, else null."),
  reason: z.enum(["low-confidence", "unfamiliar", "blank"]).nullable(),
  confidence: confidence.describe("The chance that the best guess is right."),
  scores: byClass("Every class, summing to 1."),
  pages: z.array(z.object({ page: z.int(), label, confidence })),
  streams: z.array(z.string()).describe("The streams that ran."),
  sha256: z.string(),
  pageCount: z.int(),
  model: z.string().describe("The SHA-256 of the model's file."),
}) satisfies z.ZodType<model.Classified>;

export const Split = z.object({
  file: z.string(),
  documents: z.array(
    z.object({
      pages: z.array(z.int()),
      cutConfidence: z.number().describe("The chance that a document starts at its first page."),
      doubtful: z.boolean(),
      label,
      confidence: confidence.nullable(),
      output: z.string().nullable().describe("Always null: the service writes no parts."),
    }),
  ),
  sha256: z.string(),
  pageCount: z.int(),
  starts: z.array(z.number()).describe("For each page, the chance that it starts a document."),
  doubts: z
    .array(z.int())
    .describe("The pages, counted from 1, where a cut or the lack of one is in doubt."),
});

export const Preview = z.object({
  page: z.int(),
  pageCount: z.int(),
  picture: z.object({ url: z.string(), width: z.int(), height: z.int() }).nullable(),
  text: z.string().describe("For plain text, which has no picture."),
});
export type Preview = z.output<typeof Preview>;

const boxes = z
  .array(z.object({ left: z.number(), top: z.number(), right: z.number(), bottom: z.number() }))
  .describe("In fractions of the upright page.");

export const Explanation = Classified.extend({
  page: z.int().describe("The page that is explained."),
  opinions: z
    .array(
      z.object({
        stream: z.string(),
        label: z.string(),
        scores: Classified.shape.scores,
        used: z.boolean(),
      }),
    )
    .describe("What each stream says, and whether the answer needed it."),
  words: z
    .array(z.object({ text: z.string(), weight: z.number(), boxes }))
    .describe("The words that count most."),
  chains: z
    .array(z.object({ words: z.array(z.string()), label: z.string(), boxes }))
    .describe("Key phrases on the page."),
  preview: Preview.optional(),
});
export type Explanation = z.output<typeof Explanation>;

export const ErrorReport = z.object({
  code: z.string() as unknown as z.ZodType<ErrorCode>,
  message: z.string(),
  retryable: z.boolean().describe("Whether the same request may succeed later."),
});

export const Failed = z.object({ file: z.string().optional(), error: ErrorReport });

/** A route's answers: this one, or a failure. */
export const answers = <Schema extends z.ZodType>(schema: Schema) => ({
  200: schema,
  default: Failed.describe("A failure. 429 and 503 come with Retry-After."),
});
