import { isFileFault, PagesortError } from "../errors.js";
import type { Classified } from "../model/classify.js";
import { classify } from "../model/sorter.js";
import { countJob } from "./jobs.js";
import type { Filed } from "./records.js";
import {
  type CutOptions,
  cutParts,
  type Filer,
  findStarts,
  type Part,
  unchanged,
} from "./split.js";
import { rangesOf } from "./starts.js";

export type { Filer };

export interface JudgeOptions extends CutOptions {
  /** Cuts each PDF or TIFF into its documents, and files those. */
  split?: boolean;
}

/** The fields of a record that the model decides. */
export type Verdict = Pick<
  Filed,
  "status" | "label" | "confirmed" | "pageCount" | "result" | "error" | "starts" | "doubtfulCut"
>;

/** A document whose start or end is in doubt goes to review, however sure its label is. */
export function verdictOf(pageCount: number, result?: Classified, doubtfulCut?: boolean): Verdict {
  const label = (doubtfulCut ? null : result?.label) ?? null;
  const status = label === null ? "review" : "filed";
  return { status, label, confirmed: false, pageCount, result, error: undefined, doubtfulCut };
}

export const batchVerdict = (starts: number[]): Verdict => ({
  ...verdictOf(starts.length),
  status: "split",
  starts,
});

/** The verdict on the file at `path`, which must still have this hash when it is read. */
export async function judge(
  engine: Filer,
  path: string,
  sha256: string,
  options: JudgeOptions,
): Promise<{ verdict: Verdict; parts: Part[] }> {
  const { stored, executor } = engine;
  const { password, signal } = options;
  const source = { name: path, path };
  try {
    const found = options.split ? await findStarts(engine, source, options) : undefined;
    if (found) unchanged(source, sha256, found);
    const ranges = found ? rangesOf(found.starts) : [];
    if (found && ranges.length > 1) {
      const parts = await cutParts(engine, source, sha256, ranges, options);
      return { verdict: batchVerdict(found.starts), parts };
    }
    const result = stored && (await classify({ ...engine, stored }, source, options));
    const read =
      result ??
      found ??
      (await executor.run(countJob, { source, password }, { subject: path, signal }));
    unchanged(source, sha256, read);
    const verdict = verdictOf(read.pageCount, result, ranges[0]?.doubtful);
    return { verdict: { ...verdict, ...(found && { starts: found.starts }) }, parts: [] };
  } catch (error) {
    if (!(error instanceof PagesortError && isFileFault(error))) throw error;
    const verdict: Verdict = {
      status: "failed",
      label: null,
      confirmed: false,
      error: error.toJSON(),
    };
    return { verdict, parts: [] };
  }
}
