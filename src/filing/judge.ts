import { isFileFault, PagesortError } from "../errors.js";
import type { Classified } from "../model/classify.js";
import { type ClassifyOptions, classify, type Engine } from "../model/sorter.js";
import { countJob } from "./jobs.js";
import type { Filed } from "./records.js";

/** An engine that may have no model yet. Without one, every readable document goes to review. */
export type Filer = Omit<Engine, "stored"> & Partial<Engine>;

export type JudgeOptions = ClassifyOptions;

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

/** The verdict on the file at `path`, which must still have this hash when it is read. */
export async function judge(
  { stored, ...engine }: Filer,
  path: string,
  sha256: string,
  options: JudgeOptions,
): Promise<Verdict> {
  try {
    const { password, signal } = options;
    const result = stored && (await classify({ ...engine, stored }, path, options));
    const opening = { source: { name: path, path }, password };
    const read =
      result ?? (await engine.executor.run(countJob, opening, { subject: path, signal }));
    if (read.sha256 !== sha256)
      throw new PagesortError("CONFLICT", `${path} changed while it was read`);
    return verdictOf(read.pageCount, result);
  } catch (error) {
    if (!(error instanceof PagesortError && isFileFault(error))) throw error;
    return { status: "failed", label: null, confirmed: false, error: error.toJSON() };
  }
}
