// Many ways to stack the same streams cost one fit of those streams, and one look at each test page.
import { assemble, type Fitted, rehearse, type Viewed } from "../model/assemble.js";
import type { Held } from "../model/corpus.js";
import type { Labelled } from "../model/dataset.js";
import { type Learned, loader, type View, view } from "../model/fit.js";
import { type Job, runAll } from "../model/job.js";
import type { Model } from "../model/model.js";
import { type Settings, streamsOf } from "../model/settings.js";
import { fitStreams } from "../model/train.js";
import { mapValues } from "../nn/network.js";
import type { Answer } from "./evaluate.js";
import { countParameters } from "./parameters.js";
import { type Bench, byHash, type Specimen } from "./trial.js";

/** Streams that have been fitted, and what they say of documents that they were not fitted to. */
export interface Viewing {
  fitted: Fitted;
  test: (Viewed & { example: Labelled })[];
}

export async function viewTest(
  { train, test }: { train: Specimen[]; test: Specimen[] },
  settings: Settings,
  { executor, signal, onProgress }: Bench,
): Promise<Viewing & { seconds: number }> {
  const start = performance.now();
  const fitted = await fitStreams(byHash(train), settings, executor, { signal, onProgress });
  const viewed = test.map((example) => ({
    example,
    label: fitted.classes.indexOf(example.label),
    views: example.pages.map((): Record<string, View> => ({})),
  }));
  const look = async ([stream, learned]: [string, Learned]) => {
    const pages = viewed.flatMap(({ example, views }) =>
      example.pages.flatMap(({ features: { [stream]: held } }, p) =>
        held ? { held, into: views[p]! } : [],
      ),
    );
    const input = { stream, settings, learned, features: pages.map(({ held }) => held) };
    const views = await executor.run(viewsJob, input, { subject: `the stream ${stream}`, signal });
    for (const [p, { into }] of pages.entries()) into[stream] = views[p]!;
  };
  await runAll("viewing", Object.entries(fitted.learned), look, executor, {});
  return { fitted, test: viewed, seconds: (performance.now() - start) / 1000 };
}

export const viewsJob: Job<
  { stream: string; settings: Settings; learned: Learned; features: Held[] },
  View[]
> = {
  name: "views",
  async run({ stream: name, settings, learned, features }) {
    const stream = streamsOf(settings).find((candidate) => candidate.name === name)!;
    const load = loader();
    const views: View[] = [];
    for (const held of features) {
      const seen = await view(stream, load(held), learned);
      views.push(settings.meta?.input === "features" ? seen : { ...seen, embedding: undefined });
    }
    return views;
  },
};

/** What fitting depends on. Settings that agree in this can share a `Viewing`. */
export function fitKey({
  calibrate,
  cascade,
  precision,
  threshold,
  meta,
  ...rest
}: Settings): string {
  return JSON.stringify([rest, meta?.on, meta?.input]);
}

/** Stacks the streams that `settings` choose, and answers for the test documents as `classify` would. */
export async function stackAndAnswer(
  { fitted, test }: Viewing,
  settings: Settings,
  { executor, signal }: Bench,
) {
  // Stacking needs only the streams' names, and their networks may be large.
  const learned = mapValues(fitted.learned, () => ({ state: {}, exemplars: {} }));
  const input = { fitted: { ...fitted, learned }, test, settings };
  const { outcomes, streams, summary, seconds } = await executor.run(stackJob, input, {
    subject: "the stack",
    signal,
  });
  const answers = outcomes.map((outcome, i): Answer & typeof outcome => ({
    ...outcome,
    source: test[i]!.example.source,
  }));
  const parameters = countParameters({ learned: fitted.learned, streams, summary }).total;
  return { answers, streams, parameters, seconds };
}

export const stackJob: Job<
  Viewing & { settings: Settings },
  Pick<Model, "streams" | "summary"> & {
    outcomes: Awaited<ReturnType<typeof rehearse>>[];
    seconds: number;
  }
> = {
  name: "stack",
  async run({ fitted, test, settings }) {
    const start = performance.now();
    const model = await assemble(fitted, settings);
    const outcomes = [];
    for (const document of test) outcomes.push(await rehearse(model, document));
    return {
      outcomes,
      streams: model.streams,
      summary: model.summary,
      seconds: (performance.now() - start) / 1000,
    };
  },
};
