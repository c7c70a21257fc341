// Changes of mind about documents that are filed already.
import { join } from "node:path";
import { PagesortError } from "../errors.js";
import { inParallel } from "../model/job.js";
import type { Engine } from "../model/sorter.js";
import { emptyPlan } from "./change.js";
import type { Journal } from "./journal.js";
import { type JudgeOptions, judge, verdictOf } from "./judge.js";
import { mishap, type Outcome, outcomeOf } from "./outcome.js";
import type { Filed } from "./records.js";
import { documentOf, isInPlace, reshelve, shelveParts } from "./shelve.js";

/**
 * Files a document under the label that a person chose, or with null sends it back to review. To undo
 * that, call it with the document's earlier `label` and `confirmed`.
 */
export async function refile(
  journal: Journal,
  id: string,
  label: string | null,
  { confirmed = true } = {},
): Promise<Filed> {
  if (label?.trim() === "")
    throw new PagesortError("BAD_OPTION", "a label cannot be empty", { remedy: "type a name" });
  return journal.locked(async (commit) => {
    const before = await documentOf(journal, id);
    if (before.status === "split") {
      const remedy = "label its parts, or join them first";
      throw new PagesortError("BAD_OPTION", `${before.path} has been cut into parts`, { remedy });
    }
    const status = label !== null ? "filed" : before.error ? "failed" : "review";
    const changed = new Date().toISOString();
    const after: Filed = {
      ...before,
      status,
      label,
      confirmed: confirmed && label !== null,
      changed,
    };
    const plan = emptyPlan();
    await reshelve(journal, plan, before, after);
    await commit(plan);
    return journal.documents.get(id)!;
  });
}

/** Judges what is in `_review` and `_failed` again, and files what is now sure. */
export async function* sortAgain(
  journal: Journal,
  engine: Engine,
  options: JudgeOptions = {},
): AsyncGenerator<Outcome> {
  await journal.refresh();
  const doubts = [...journal.documents.values()].filter(
    ({ status }) => status === "review" || status === "failed",
  );
  const again = async (before: Filed): Promise<Outcome[]> => {
    if (!(await isInPlace(journal, before))) return [];
    const path = join(journal.out, before.path);
    const uncut = !before.part && !before.starts;
    const judging = { ...options, split: options.split && uncut };
    const { verdict, parts } = await judge(engine, path, before.sha256, judging);
    return journal.locked(async (commit) => {
      // A person, or another sorter, has decided meanwhile.
      if (journal.documents.get(before.id) !== before) return [];
      if (verdict.error) return [{ ...outcomeOf(journal, path, before), error: verdict.error }];
      const { pageCount, result } = verdict;
      const fresh = uncut ? verdict : verdictOf(pageCount!, result, before.doubtfulCut);
      const plan = emptyPlan();
      await reshelve(journal, plan, before, { ...before, ...fresh });
      await shelveParts(journal, plan, plan.set[0]!, parts, path);
      await commit(plan);
      return plan.set.map((filed) => outcomeOf(journal, path, filed));
    });
  };
  const attempt = (document: Filed) =>
    again(document).catch((error) => [mishap(join(journal.out, document.path), error)]);
  let done = 0;
  for await (const outcomes of inParallel(doubts, attempt, {
    width: () => engine.executor.width + 1,
  })) {
    yield* outcomes;
    options.onProgress?.({ task: "sorting", done: ++done, total: doubts.length });
  }
}
