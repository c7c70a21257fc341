import { PagesortError } from "../errors.js";
import type { ClassifyOptions } from "../model/sorter.js";
import { emptyPlan, locate } from "./change.js";
import type { Journal } from "./journal.js";
import { batchVerdict, type Filer, judge, verdictOf } from "./judge.js";
import type { Filed } from "./records.js";
import { documentOf, partId, partsOf, reshelve, shelveParts, unshelve } from "./shelve.js";
import { cutParts } from "./split.js";
import { rangesOf } from "./starts.js";

/**
 * Cuts a batch where a person says, and gives its documents. One whose pages stay the same keeps its id
 * and a confirmed label; its cut is no longer doubted.
 * @param id the batch, one of its parts, or a document that has not been cut
 * @param firstPages the batch's pages on which documents start, counted from 1
 */
export async function recut(
  journal: Journal,
  engine: Filer,
  id: string,
  firstPages: number[],
  options: ClassifyOptions = {},
): Promise<Filed[]> {
  await journal.refresh();
  const batch = await documentOf(journal, journal.documents.get(id)?.part?.of ?? id);
  const { sha256, pageCount = 0 } = batch;
  const firsts = new Set([1, ...firstPages]);
  const stray = [...firsts].find((page) => !Number.isInteger(page) || page < 1 || page > pageCount);
  if (stray !== undefined) {
    const remedy = pageCount ? `choose from 1 to ${pageCount}` : "it could not be read";
    throw new PagesortError("BAD_OPTION", `${batch.path} has no page ${stray}`, { remedy });
  }
  const starts = Array.from({ length: pageCount }, (_, index) => Number(firsts.has(index + 1)));
  const ranges = firsts.size > 1 ? rangesOf(starts) : [];
  const wanted = new Set(ranges.map(({ pages }) => partId(batch, pages)));
  const missing = ranges.filter(({ pages }) => !journal.documents.has(partId(batch, pages)));
  const path = locate(journal.out, { path: batch.path });
  const source = { name: path, path };
  const parts = missing.length > 0 ? await cutParts(engine, source, sha256, missing, options) : [];
  const joined =
    batch.status === "split" && ranges.length === 0
      ? await judge(engine, path, sha256, { ...options, split: false })
      : undefined;
  if (joined?.verdict.error) throw PagesortError.fromJSON(joined.verdict.error);

  return journal.locked(async (commit) => {
    if ((await documentOf(journal, batch.id)) !== batch)
      throw new PagesortError("CONFLICT", `${batch.path} was changed meanwhile`);
    const plan = emptyPlan();
    const verdict =
      ranges.length > 0 ? batchVerdict(starts) : (joined?.verdict ?? undoubted(batch));
    await reshelve(journal, plan, batch, { ...batch, ...verdict, starts });
    for (const old of partsOf(journal, batch)) {
      if (wanted.has(old.id) && !old.doubtfulCut) continue;
      // A part that a person has taken away would have its pages filed twice.
      await documentOf(journal, old.id);
      if (wanted.has(old.id)) {
        const part = { ...old.part!, cutConfidence: 1 };
        await reshelve(journal, plan, old, { ...old, ...undoubted(old), part });
      } else {
        await unshelve(journal, plan, old);
        plan.drop.push(old.id);
      }
    }
    await shelveParts(journal, plan, plan.set[0]!, parts, path);
    await commit(plan);
    return (wanted.size > 0 ? [...wanted] : [batch.id]).map((each) => journal.documents.get(each)!);
  });
}

const undoubted = ({ confirmed, pageCount, result }: Filed) =>
  confirmed ? { doubtfulCut: false } : verdictOf(pageCount!, result, false);
