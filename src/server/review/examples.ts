// The examples folder: a folder a class, as `train` reads it. Confirmed documents are copied into it.
import { randomUUID } from "node:crypto";
import { readdir, rm, rmdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { asError, PagesortError, readError } from "../../errors.js";
import { exists, publish, writeDraft } from "../../filing/disk.js";
import { folderOf, marked } from "../../filing/names.js";
import type { Filed } from "../../filing/records.js";
import { type Dataset, readDataset } from "../../model/dataset.js";
import { folded, speller } from "../../model/spelling.js";
import { isClutter } from "../../model/walk.js";

async function classFolders(examples: string): Promise<string[]> {
  const entries = await readdir(examples, { withFileTypes: true }).catch((error) =>
    Promise.reject(readError(error, examples)),
  );
  return entries
    .filter((entry) => !entry.isFile() && !isClutter(entry.name))
    .map(({ name }) => name)
    .sort();
}

/** A folder stands for the known class that would be filed in it, or else for a class of its own name. */
function classOfFolder(known: string[]): (folder: string) => string {
  const classes = new Map(known.map((name) => [folded(folderOf(name)), name]));
  const respell = speller(known);
  return (folder) => classes.get(folded(folder)) ?? respell(folder);
}

/** The known classes, and those that only have a folder so far. */
export async function classesOf(examples: string, known: string[]): Promise<string[]> {
  return [...new Set([...known, ...(await classFolders(examples)).map(classOfFolder(known))])];
}

export async function readExamples(examples: string, known: string[]): Promise<Dataset> {
  const dataset = await readDataset(examples).catch((error: PagesortError) => {
    if (error.code !== "BAD_DATA") throw error;
    const remedy = "confirm two or more documents of each class; five is a good start";
    throw new PagesortError("BAD_DATA", "there are no examples yet", { remedy });
  });
  const classOf = classOfFolder(known);
  for (const document of dataset.documents) document.label = classOf(document.label);
  return dataset;
}

/** The class that a person means by this name. A new one must be able to name its own folder. */
export function classNamed(typed: string, classes: string[]): string {
  const label = speller(classes)(typed);
  if (classes.includes(label) || (folderOf(label) === label && !isClutter(label))) return label;
  throw new PagesortError("BAD_REQUEST", `"${label}" cannot be a folder's name`, {
    remedy:
      'choose one without / \\ : * ? " < > | that is not reserved, and has no dot at either end',
  });
}

/**
 * Makes a document an example of one class, or with null of none. The copy has the content's hash in its
 * name, by which it is found again even if its folder has been renamed. No other file is touched.
 * @param from where the document is now
 */
export async function setExample(
  examples: string,
  { name, sha256 }: Filed,
  label: string | null,
  from: string,
) {
  const file = marked(posix.basename(name), `.${sha256.slice(0, 12)}`);
  const folders = await classFolders(examples);
  const wanted = label === null ? null : folderOf(label);
  const own = wanted && (folders.find((folder) => folded(folder) === folded(wanted)) ?? wanted);
  try {
    if (own && !(await exists(join(examples, own, file)))) {
      const draft = join(examples, own, `.${randomUUID()}`);
      await writeDraft(draft, { path: from, sha256 })
        .then(() => publish(draft, join(examples, own, file)))
        .finally(() => rm(draft, { force: true }));
    }
    for (const folder of folders) {
      if (folder === own || !(await exists(join(examples, folder, file)))) continue;
      await rm(join(examples, folder, file));
      // A class that was made for this document alone goes with it.
      await rmdir(join(examples, folder)).catch(() => {});
    }
  } catch (error) {
    throw asError(error, "WRITE_FAILED", `${examples} cannot be written`);
  }
}
