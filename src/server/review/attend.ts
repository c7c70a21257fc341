// The service's work in the background: sorting the inbox, and grouping alike doubts.
import { setTimeout } from "node:timers/promises";
import { asError, isFileFault, type PagesortError } from "../../errors.js";
import { sortInbox } from "../../filing/sort.js";
import { type Desk, present, type ReviewOptions, readingOf } from "./desk.js";
import { likenessJob } from "./likeness.js";
import { inOrder } from "./order.js";

const RETRY_AFTER = 10_000;
const LOOK_EVERY = 500;
const LOOKS_A_ROUND = 100;

/** Sorts the inbox and groups the doubts until `signal` stops it. After a fault it starts again. */
export async function attend(
  desk: Desk,
  { sorting, onSorted }: ReviewOptions,
  signal: AbortSignal,
  onFault: (error: PagesortError) => void,
) {
  const { engine, inbox, journal, groups } = desk;
  const pause = (ms: number) => setTimeout(ms, null, { signal }).catch(() => {});

  async function sort() {
    if (!inbox) return pause(RETRY_AFTER);
    for await (const outcome of sortInbox(journal, inbox, engine, {
      ...desk.defaults,
      ...sorting,
      watch: true,
      signal,
    })) {
      if (outcome.status === "error") desk.trouble = outcome.error!;
      else if (outcome.status !== "done") desk.trouble = null;
      onSorted(outcome);
    }
  }

  async function group() {
    const unseen = (await present(desk, "review")).filter(({ id }) => !groups.has(id));
    const round = inOrder(unseen).flat().slice(0, LOOKS_A_ROUND);
    for (const document of round) {
      // Doubts are the next examples, so what is cached here is not read again in training.
      const input = { ...readingOf(desk, document), cache: true };
      const look = await engine.executor
        .run(likenessJob, input, { subject: document.path, signal })
        .catch((error) => (isFileFault(error) ? null : Promise.reject(error)));
      groups.add(document.id, look);
    }
    if (round.length === 0) await pause(LOOK_EVERY);
  }

  const persist = async (work: () => Promise<unknown>) => {
    while (!signal.aborted) {
      await work().catch(async (thrown) => {
        if (signal.aborted) return;
        const error = asError(thrown, "INTERNAL", "sorting stopped");
        desk.trouble = error.toJSON();
        onFault(error);
        await pause(RETRY_AFTER);
        desk.trouble = null;
      });
    }
  };
  await Promise.all([sort, group].map(persist));
}
