// What a journal holds. docs/sorting.md describes it, and every later release must read it.
import { isAbsolute, sep } from "node:path";
import { z } from "zod";
import type { ErrorReport } from "../errors.js";
import type { Classified } from "../model/classify.js";

export const VERSION = 1;

const Hash = z.string().regex(/^[0-9a-f]{64}$/);
const Id = z.string().regex(/^[\w-]+$/);
const Below = z
  .string()
  .min(1)
  .refine((path) => !isAbsolute(path) && !path.replaceAll(sep, "/").split("/").includes(".."));
const stored = <Type>() => z.custom<Type>((value) => typeof value === "object" && value !== null);

/** A file below `inbox` or, without one, below the output folder. */
const Place = z.object({ inbox: z.string().optional(), path: Below });
export type Place = z.output<typeof Place>;

const Filed = z.object({
  /** Its SHA-256 or, for a part, its batch's and its pages: `sha256:3-4`. */
  id: z.string(),
  sha256: Hash,
  /** Where it was put, below the output folder. A person may since have moved it. */
  path: Below,
  /** `split` is a batch that was cut, and is kept beside its parts. */
  status: z.enum(["filed", "review", "failed", "split"]),
  label: z.string().nullable(),
  /** Whether a person chose the label. */
  confirmed: z.boolean(),
  pageCount: z.int().optional(),
  /** None for a document that failed, or that was sorted without a model. */
  result: stored<Classified>().optional(),
  error: stored<ErrorReport>().optional(),
  /** The text file that says why it failed. */
  errorFile: z.object({ path: Below, sha256: Hash }).optional(),
  /** For each page of a batch, the chance that it starts a document. */
  starts: z.array(z.number()).optional(),
  part: z.object({ of: Hash, pages: z.array(z.int()), cutConfidence: z.number() }).optional(),
  /** Whether it is unsure where this document starts or ends. */
  doubtfulCut: z.boolean().optional(),
  time: z.string(),
  /** When a person last labelled it. */
  changed: z.string().optional(),
  /** The run that filed it. */
  run: Id,
  inbox: z.string(),
  /** Its path in the inbox. */
  name: Below,
  /** The run that removed it from the inbox, if one did. */
  moved: Id.nullable(),
  /** Set where an undo had to leave it, so that the next undo goes on to an earlier run. */
  left: z.boolean().optional(),
});
export type Filed = z.output<typeof Filed>;

/** Files to make, files to remove, and the records that then hold. */
const Change = z.object({
  put: z.array(Place.extend({ sha256: Hash })),
  /** A file goes only if it has this hash and, where `copy` is given, so has the file there. */
  take: z.array(Place.extend({ sha256: Hash, copy: Place.optional() })),
  drop: z.array(z.string()),
  set: z.array(Filed),
});
export type Change = z.output<typeof Change>;

export const Step = z.discriminatedUnion("step", [
  Change.extend({ step: z.literal("begin"), id: Id }),
  z.object({ step: z.literal("ready"), id: Id }),
  z.object({
    step: z.literal("done"),
    id: Id,
    /** The files to take that had to stay, by index. */
    kept: z.array(z.int()),
    /** For each file put whose name was taken at the last moment: its planned path, and its real one. */
    renamed: z.array(z.tuple([Below, Below])),
  }),
  z.object({ step: z.literal("cancel"), id: Id }),
]);
export type Step = z.output<typeof Step>;
