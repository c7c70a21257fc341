import type { Labelled } from "../model/dataset.js";
import { nearDuplicates } from "../model/fingerprint.js";
import { type Settings, streamsOf } from "../model/settings.js";
import { fitStreams } from "../model/train.js";
import { hashSource, type Source } from "../pages/scan.js";
import { groupBy } from "../stats/groups.js";
import { stackAndAnswer } from "./stackings.js";
import { type Bench, type Material, readSpecimens, type Specimen } from "./trial.js";

/** A document, and which of the data sets lists it. */
export interface Entry {
  file: string;
  label: string;
  set: keyof Material;
}

type Listed = Entry & Labelled;

export interface Duplicates {
  /** Whether all have the same bytes. Otherwise their pages look alike. */
  exact: boolean;
  /** Whether they are filed under different classes. */
  conflict: boolean;
  files: Entry[];
}

/** One page that stands in more than one of the data sets. `page` is null where the whole file does. */
export interface Shared {
  pages: (Entry & { page: number | null })[];
}

export interface Suspect extends Entry {
  /** The chance of its label, by a model that has not seen it. */
  labelScore: number;
  /** The class that the model prefers, and its chance. */
  suggested: string;
  suggestedScore: number;
}

/** Finds duplicates, pages that the data sets share, and labels that look wrong. It changes no file. */
export async function audit(material: Material, settings: Settings, bench: Bench) {
  const sets = (["data", "validation", "test"] as const).filter((set) => material[set]);
  const documents = sets.flatMap((set) =>
    material[set]!.documents.map(
      (document): Listed => ({ ...document, file: document.source.name, set }),
    ),
  );
  const unlisted = sets.flatMap((set) => material[set]!.skipped);
  const { specimens, skipped } = await readSpecimens(
    { documents, skipped: unlisted },
    settings,
    bench,
  );

  const unread = new Set(skipped.flatMap(({ file, code }) => (code ? file : [])));
  const readable = documents.filter(({ file }) => !unread.has(file));
  const hashes: string[] = [];
  for (const { source } of readable) hashes.push(await hashSource(source));
  const copies = groupBy(readable, (_, d) => hashes[d]!);
  const repeated = [...copies.values()].filter((same) => same.length > 1);
  const told = new Set(repeated.flat().map(({ file }) => file));
  const result = {
    documents: documents.length,
    duplicates: findDuplicates(copies, specimens),
    shared: sets.length > 1 ? findShared(copies, specimens) : null,
    ...(await findSuspects(copies, specimens, settings, bench)),
    skipped: skipped.filter(({ file }) => !told.has(file)),
  };
  return {
    result,
    sources: new Map<string, Source>(documents.map(({ file, source }) => [file, source])),
  };
}

export type Audit = Awaited<ReturnType<typeof audit>>;

const entry = ({ file, label, set }: Listed): Entry => ({ file, label, set });
const differ = (entries: Entry[], key: keyof Entry) =>
  entries.some((each) => each[key] !== entries[0]![key]);

/** Those with conflicting labels come first, then the largest groups. */
function findDuplicates(copies: Map<string, Listed[]>, specimens: Specimen[]): Duplicates[] {
  const groups = new Map(specimens.map(({ sha256, group }) => [sha256, group]));
  return [...groupBy([...copies], ([hash]) => groups.get(hash) ?? hash).values()]
    .map((alike) => {
      const files = alike.flatMap(([, same]) => same.map(entry));
      return { exact: alike.length === 1, conflict: differ(files, "label"), files };
    })
    .filter(({ files }) => files.length > 1)
    .sort((a, b) => Number(b.conflict) - Number(a.conflict) || b.files.length - a.files.length);
}

/** Only the pages that a model reads can leak, so only those are compared. */
function findShared(copies: Map<string, Listed[]>, specimens: Specimen[]): Shared[] {
  const pages = specimens.flatMap(({ sha256, pages }) =>
    pages.map((page) => ({ sha256, ...page })),
  );
  const groups = nearDuplicates(pages.map(({ fingerprint }) => [fingerprint]));
  const at = (same: Listed[], page: number | null) =>
    same.map((each) => ({ ...entry(each), page }));
  const read = new Set(specimens.map(({ sha256 }) => sha256));
  return [
    ...Array.from(groupBy(pages, (_, p) => groups[p]).values(), (alike) =>
      alike.flatMap(({ sha256, number }) => at(copies.get(sha256)!, number)),
    ),
    ...[...copies].flatMap(([hash, same]) => (read.has(hash) ? [] : [at(same, null)])),
  ]
    .filter((places) => differ(places, "set"))
    .map((places) => ({ pages: places }));
}

/**
 * Documents that a model which has not seen them takes for another class, from the least likely label:
 * the self-confidence of Northcutt, Jiang and Chuang (2021).
 */
async function findSuspects(
  copies: Map<string, Listed[]>,
  specimens: Specimen[],
  settings: Settings,
  bench: Bench,
) {
  const classes = new Set(specimens.map(({ label }) => label)).size;
  const suspects: Suspect[] = [];
  if (classes === 1 || classes === specimens.length) return { judged: 0, leftOut: [], suspects };
  // Documents go unchecked unless they are held out. Those that a stream's weights have seen never
  // are, and beside a network that is trained only a fifth are.
  const fair = streamsOf(settings).flatMap(({ name, trains, pretrainedOn }) =>
    trains || specimens.some(({ sha256 }) => pretrainedOn?.(sha256)) ? [] : name,
  );
  const streams = fair.length > 0 ? fair : settings.streams!;
  const chosen = { ...settings, streams, calibrate: true, cascade: false, meta: null };
  const fitted = await fitStreams(specimens, chosen, bench.executor, bench);
  const test = fitted.viewed.map((viewed, i) => ({ ...viewed, example: specimens[i]! }));
  const stacked = await stackAndAnswer({ fitted, test }, chosen, bench);
  // Where no stream is new to any document, those that were held out have been seen all the same.
  const answers = fitted.heldOut === "none" ? [] : stacked.answers;
  answers.forEach(({ truth, guess, scores }, i) => {
    if (!scores || guess === null || guess === truth) return;
    const scoreOf = (name: string) => scores[fitted.classes.indexOf(name)]!;
    for (const listed of copies.get(specimens[i]!.sha256)!)
      suspects.push({
        ...entry(listed),
        labelScore: scoreOf(truth),
        suggested: guess,
        suggestedScore: scoreOf(guess),
      });
  });
  return {
    judged: answers.filter(({ scores }) => scores).length,
    leftOut: settings.streams!.filter((name) => !streams.includes(name)),
    suspects: suspects.sort((a, b) => a.labelScore - b.labelScore),
  };
}
