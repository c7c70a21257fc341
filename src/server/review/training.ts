import { asError, PagesortError } from "../../errors.js";
import { sortAgain } from "../../filing/refile.js";
import type { Dataset } from "../../model/dataset.js";
import { learn, settingsFor } from "../../model/learn.js";
import type { Settings } from "../../model/settings.js";
import { folded } from "../../model/spelling.js";
import type { Stored } from "../../model/stored.js";
import { sum } from "../../stats/metrics.js";
import type { Desk } from "./desk.js";
import { readExamples } from "./examples.js";
import type { Change, ModelFacts, Training } from "./schemas.js";
import { factsOf } from "./shelf.js";

const sizeOf = ({ examples }: ModelFacts) => sum(Object.values(examples));

/** Whether a person should see this change before it is made. */
function isLoss({ before, after, vanishing, shrinking }: Change): boolean {
  return vanishing.length > 0 || shrinking || (after.accuracy ?? -1) < (before?.accuracy ?? -1);
}

/** Retrains or restores the model in the background, one change at a time. */
export function trainer({ engine, journal, shelf, examples, settings, defaults }: Desk) {
  let training: Training = { state: "idle" };
  let stop = new AbortController();
  let running = Promise.resolve();
  let candidate: Stored | undefined;

  function begin(work: (signal: AbortSignal) => Promise<void>): Training {
    stop = new AbortController();
    training = { state: "running", task: "starting", done: 0, total: null };
    const { signal } = stop;
    running = work(signal).catch((error) => {
      const report = asError(error, "INTERNAL", "training failed").toJSON();
      training = signal.aborted ? { state: "idle" } : { state: "failed", error: report };
    });
    return training;
  }

  /**
   * A fine-tuned model keeps its networks and gets new heads, which takes minutes rather than hours.
   * A class that has gone takes its chains with it.
   */
  function nextSettings({ documents }: Dataset): Settings {
    const own = settings();
    const tuned = own.fineTune || own.inherited;
    const next = tuned ? settingsFor({ from: shelf.pathOf(engine.stored!.hash) }) : own;
    const classes = new Set(documents.map(({ label }) => folded(label)));
    const kept = Object.entries(next.keywords.chains).filter(([name]) => classes.has(folded(name)));
    return { ...next, keywords: { ...next.keywords, chains: Object.fromEntries(kept) } };
  }

  function checkFree() {
    if (["running", "asking", "sorting"].includes(training.state)) {
      throw new PagesortError("CONFLICT", "the model is being changed already", {
        remedy: "wait for that, or stop it",
      });
    }
  }

  function changeTo(after: ModelFacts, skipped: string[] = []): Change {
    const [before = null] = shelf.models();
    const classes = Object.keys(before?.examples ?? {});
    return {
      before,
      after,
      skipped,
      vanishing: classes.filter((name) => !Object.hasOwn(after.examples, name)),
      // As when the folder is not the one that the model was trained on.
      shrinking: before !== null && sizeOf(after) < sizeOf(before) / 2,
    };
  }

  async function adopt(stored: Stored, change: Change, signal: AbortSignal) {
    await shelf.put(stored, change.after);
    // Work in hand keeps the model that it began with.
    engine.stored = stored;
    const total = [...journal.documents.values()].filter(
      ({ status }) => status === "review" || status === "failed",
    ).length;
    const sorting = { ...change, state: "sorting" as const, done: 0, filed: 0, total };
    training = sorting;
    // Through the cache, so that the next round does not read these pages again.
    const cached = { executor: engine.executor, stored, cache: true };
    try {
      for await (const { status } of sortAgain(journal, cached, { ...defaults, signal })) {
        sorting.done++;
        if (status === "filed") sorting.filed++;
      }
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    training = { ...change, state: "done", filed: sorting.filed };
  }

  return {
    status: () => training,

    retrain() {
      checkFree();
      return begin(async (signal) => {
        const started = new Date().toISOString();
        const dataset = await readExamples(examples, engine.stored?.model.classes ?? []);
        const { stored, skipped } = await learn(dataset, nextSettings(dataset), engine.executor, {
          password: defaults.password,
          signal,
          onProgress(progress) {
            if (training.state === "running") training = { state: "running", ...progress };
          },
        });
        signal.throwIfAborted();
        const change = changeTo(
          factsOf(stored, started),
          skipped.slice(0, 100).map(({ reason }) => reason),
        );
        if (!isLoss(change)) return adopt(stored, change, signal);
        candidate = stored;
        training = { ...change, state: "asking" };
      });
    },

    /** Puts the model that is being asked about, or an earlier one, to use. */
    use(hash: string) {
      if (training.state === "asking" && training.after.hash === hash) {
        const [stored, change] = [candidate!, training];
        candidate = undefined;
        return begin((signal) => adopt(stored, change, signal));
      }
      checkFree();
      const facts = shelf.models().find((model) => model.hash === hash);
      if (!facts)
        throw new PagesortError("NOT_FOUND", "no such model is kept", {
          remedy: "reload the page",
        });
      return begin(async (signal) => adopt(await shelf.load(hash), changeTo(facts), signal));
    },

    /** Stops the work, discards a model that is being asked about, or clears the last report. */
    async stop() {
      const { state } = training;
      stop.abort();
      await running;
      candidate = undefined;
      if (state !== "sorting") training = { state: "idle" };
      return training;
    },
  };
}
