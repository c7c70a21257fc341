import { join } from "node:path";
import { asError, type ErrorReport, isFileFault } from "../errors.js";
import type { Journal } from "./journal.js";
import type { Filed } from "./records.js";

/** What became of one file, or of one part of a batch. */
export interface Outcome {
  file: string;
  /**
   * Beside a document's own states: `done` was filed before, `duplicate` is a second copy, `waiting` is
   * still being written, `restored` was undone, and `error` could not be copied or moved.
   */
  status: Filed["status"] | "done" | "duplicate" | "waiting" | "restored" | "error";
  /** Where it now is. */
  output?: string;
  document?: Filed;
  error?: ErrorReport;
  /** Why an original that was to be moved is still in the inbox. */
  note?: string;
}

export function outcomeOf(journal: Journal, file: string, filed: Filed): Outcome {
  const document = journal.documents.get(filed.id) ?? filed;
  const { status, path, error } = document;
  return { file, status, output: join(journal.out, path), document, error };
}

/** An outcome for a fault that leaves other files to be sorted. Any other is thrown. */
export function mishap(file: string, thrown: unknown): Outcome {
  const error = asError(thrown, "UNREADABLE", `${file} cannot be read`);
  if (!isFileFault(error) && !["WRITE_FAILED", "CONFLICT", "BUSY"].includes(error.code))
    throw error;
  return { file, status: "error", error: error.toJSON() };
}
