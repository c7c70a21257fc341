import { mapValues } from "../nn/network.js";
import type { Stream } from "../streams/stream.js";
import { assembleJob, type Fitted, type Viewed } from "./assemble.js";
import type { Example } from "./corpus.js";
import { fitJob } from "./fit.js";
import { checkValidation, holdOut, RESERVED } from "./holdout.js";
import { inheritedBy, inheriting, noting } from "./inherit.js";
import { type Executor, runAll, type Watching } from "./job.js";
import type { Model } from "./model.js";
import { type Settings, streamsOf } from "./settings.js";

export { assemble, type Fitted, rehearse, type Viewed } from "./assemble.js";

/** Learns a model from examples whose features have been read. */
export async function trainModel(
  examples: Example[],
  settings: Settings,
  executor: Executor,
  watching: Watching = {},
): Promise<Model> {
  const { learned, ...fitted } = await fitStreams(examples, settings, executor, watching);
  // Assembling needs only the streams' names, and their networks may be large.
  const named = mapValues(learned, () => ({ state: {}, exemplars: {} }));
  const input = { fitted: { ...fitted, learned: named }, settings };
  const model = await executor.run(assembleJob, input, { ...watching, subject: "the stack" });
  return { ...model, learned: mapValues(model.learned, (_, name) => learned[name]!) };
}

/** Fits every stream that applies to any example, and views the examples that are held out. */
export async function fitStreams(
  examples: Example[],
  settings: Settings,
  executor: Executor,
  watching: Watching = {},
): Promise<Fitted> {
  const taught = examples.filter(({ validation }) => !validation);
  const classes = [...new Set(taught.map(({ label }) => label))].sort();
  checkValidation(classes, examples);
  const earlier = inheritedBy(settings);
  const applicable = streamsOf(settings)
    .filter(({ name }) => taught.some(({ pages }) => pages.some(({ features }) => features[name])))
    .map((stream) => inheriting(stream, earlier[stream.name]?.state));
  const { folds, heldOut, streams } = holdOut(examples, applicable, settings);
  const reserves = folds.includes(RESERVED);
  const viewed = examples.map(
    (example, e): Viewed => ({
      example,
      label: classes.indexOf(example.label),
      views: example.pages.map(() => ({})),
      forMeta: reserves && folds[e] !== RESERVED,
    }),
  );
  const pages = viewed.flatMap(({ example: { pages, group }, label, views }, e) =>
    pages.map(({ features }, p) => ({
      features,
      into: views[p]!,
      label,
      group,
      weight: 1 / pages.length,
      fold: folds[e]!,
    })),
  );

  const tunedOn = examples.flatMap(({ sha256 }, e) =>
    settings.fineTune && folds[e] !== RESERVED ? [sha256] : [],
  );
  const learned: Fitted["learned"] = {};
  const runs: Fitted["runs"] = {};
  const fit = async ({ name, startsFrom, trains }: Stream, threads: number) => {
    const start = (startsFrom ? learned[startsFrom] : trains ? earlier[name] : undefined)?.state;
    const chosen = pages.filter(({ features }) => features[name]);
    const input = {
      stream: name,
      settings,
      classes,
      pages: chosen.map(({ into, ...page }) => ({ ...page, features: page.features[name]! })),
      // A meta-classifier is bound to the very fits whose outputs it learned from.
      refit: taught.length === examples.length && !settings.meta,
      threads,
      start,
    };
    const done = await executor.run(fitJob, input, { ...watching, subject: `the stream ${name}` });
    done.views.forEach((view, p) => {
      if (view) chosen[p]!.into[name] = view;
    });
    const state = trains ? noting(done.learned.state, tunedOn, start) : done.learned.state;
    learned[name] = { ...done.learned, state };
    if (done.runs.length > 0) runs[name] = done.runs;
  };
  for (const later of [false, true]) {
    const wave = streams.filter(({ startsFrom }) => Boolean(startsFrom) === later);
    // Networks take far longer than the other streams, so they share the cores among themselves.
    const threads =
      Math.floor(executor.width / (wave.filter(({ trains }) => trains).length || 1)) || 1;
    if (wave.length > 0)
      await runAll("fitting", wave, (stream) => fit(stream, threads), executor, watching);
  }
  const leftOut = applicable.filter((stream) => !streams.includes(stream)).map(({ name }) => name);
  return { classes, learned, viewed, runs, heldOut, leftOut };
}
