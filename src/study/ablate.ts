import { PagesortError } from "../errors.js";
import { runAll } from "../model/job.js";
import type { Settings } from "../model/settings.js";
import { mapValues } from "../nn/network.js";
import { contrast, type Outcome, sum, wilson } from "../stats/metrics.js";
import { scoresOf } from "./scores.js";
import { stackAndAnswer, viewTest } from "./stackings.js";
import { describeStreams, type Look, looksOf } from "./stream-looks.js";
import {
  type Bench,
  crossValidation,
  FOLDS,
  inTurn,
  type Material,
  readMaterial,
  readSpecimens,
} from "./trial.js";

export interface AblateOptions {
  /** Sets of streams to stack, besides all of them. By default the thesis's, and all but each one. */
  combinations?: string[][];
}

/** Section 4.3 of Duhan's thesis. */
const THESIS = [
  "holistic",
  "holistic header",
  "holistic header footer",
  "holistic header left",
  "holistic header left right",
  "holistic header footer left right",
].flatMap((images) => [images.split(" "), [...images.split(" "), "text"]]);

/** Each is a change to the given settings. A meta-classifier is tried only if they have one. */
const stackingsFor = ({ meta }: Settings): Record<string, Partial<Settings>> =>
  meta
    ? {
        "uncalibrated MLP": { calibrate: false },
        "calibrated MLP": { calibrate: true },
        calibrated: { calibrate: true, meta: null },
      }
    : { uncalibrated: { calibrate: false }, calibrated: { calibrate: true } };

/**
 * What each stream adds. Streams are fitted once for each split, and every combination is stacked on
 * the training side alone. All streams of a combination run: there is no early exit.
 */
export async function ablate(
  material: Material,
  settings: Settings,
  bench: Bench,
  options: AblateOptions = {},
) {
  const unknown = (known: string[]) =>
    options.combinations?.flat().find((name) => !known.includes(name));
  const refuseUnknown = (known: string[]) => {
    if (unknown(known) === undefined) return;
    throw new PagesortError("BAD_OPTION", `no stream "${unknown(known)}" runs on this data`, {
      remedy: `combine any of ${known.join(", ")}`,
    });
  };
  refuseUnknown(settings.streams!);
  const { specimens, validation, skipped } = await readMaterial(material, settings, bench);
  const tested = material.test && (await readSpecimens(material.test, settings, bench));
  const splits = tested
    ? [{ train: specimens, test: tested.specimens }]
    : crossValidation(specimens, FOLDS, settings.seed);
  const view = ({ train, test }: (typeof splits)[number], bench: Bench) =>
    viewTest({ train: [...train, ...validation], test }, settings, bench);
  const viewings = await inTurn("fitting splits", splits, view, bench);
  const streams = settings.streams!.filter((name) =>
    viewings.every(({ fitted }) => fitted.learned[name]),
  );
  refuseUnknown(streams);

  const wanted = options.combinations ?? [
    ...THESIS.filter((names) => names.every((name) => streams.includes(name))),
    ...streams.map((out) => streams.filter((name) => name !== out)),
  ];
  const keys = [...wanted, streams].map((names) =>
    streams.filter((name) => names.includes(name)).join("+"),
  );
  const changes = stackingsFor(settings);
  const plan = [...new Set(keys)]
    .filter(Boolean)
    .flatMap((key) => Object.keys(changes).map((stacking) => ({ key, stacking })));
  const stack = async ({ key, stacking }: (typeof plan)[number]) => {
    const chosen = { ...settings, ...changes[stacking], streams: key.split("+"), cascade: false };
    const parts = [];
    for (const viewing of viewings) parts.push(await stackAndAnswer(viewing, chosen, bench));
    return { key, stacking, parts, answers: parts.flatMap(({ answers }) => answers) };
  };
  const stacks = await runAll("stacking", plan, stack, bench.executor, bench);
  const find = (names: string[], stacking: string) =>
    stacks.find((each) => each.key === names.join("+") && each.stacking === stacking);
  const byStacking = <Value>(value: (stacking: string) => Value) =>
    mapValues(changes, (_, stacking) => value(stacking));

  const sets = [...new Set(plan.map(({ key }) => key))].map((key) => key.split("+"));
  const combinations = sets.map((names) => ({
    streams: names,
    parameters: find(names, "calibrated")!.parts[0]!.parameters,
    stackings: byStacking((stacking) => withInterval(find(names, stacking)!.answers)),
  }));
  const effects = sets.flatMap((names) =>
    names.flatMap((added) => {
      const to = names.filter((name) => name !== added);
      const asked = options.combinations || added === "text" || names.length === streams.length;
      if (!asked || !find(to, "calibrated")) return [];
      const stackings = byStacking((stacking) =>
        contrast(find(names, stacking)!.answers, find(to, stacking)!.answers),
      );
      return { added, to, stackings };
    }),
  );
  const whole = find(streams, "calibrated")!;
  const looks = (name: string): Look[] =>
    viewings.flatMap((viewing, split) =>
      looksOf(name, viewing, whole.parts[split]!.streams[name]!.calibration),
    );
  const result = {
    documents: whole.answers.length,
    folds: tested ? null : splits.length,
    seconds: {
      fitting: sum(viewings.map(({ seconds }) => seconds)),
      stacking: sum(stacks.flatMap(({ parts }) => parts.map(({ seconds }) => seconds))),
    },
    combinations,
    effects,
    ...describeStreams(Object.fromEntries(streams.map((name) => [name, looks(name)]))),
    skipped: [...skipped, ...(tested?.skipped ?? [])],
  };
  return { result, answers: whole.answers };
}

export type Ablation = Awaited<ReturnType<typeof ablate>>;

function withInterval(outcomes: Outcome[]) {
  const scores = scoresOf(outcomes);
  return { ...scores, interval: wilson(scores.accuracy, outcomes.length) };
}
