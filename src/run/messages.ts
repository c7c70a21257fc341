import type { ErrorReport } from "../errors.js";
import type { Progress } from "../model/job.js";

export type ToWorker =
  | { kind: "warm" }
  | { kind: "run"; job: string; input: unknown }
  | { kind: "attachment"; bytes: Uint8Array };

export type FromWorker =
  | { kind: "progress"; progress: Progress }
  | { kind: "page" }
  | { kind: "attachment" }
  | { kind: "done"; output: unknown }
  | { kind: "failed"; error: ErrorReport };
