import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type ErrorCode, PagesortError, readError } from "../errors.js";
import type { Source } from "../pages/scan.js";
import { speller } from "./spelling.js";
import { inBucket, isClutter, walk } from "./walk.js";

/** A document and its class. */
export interface Labelled {
  source: Source;
  label: string;
}

/** A file or row that was left out. The reason names it too. */
export interface Skipped {
  file: string;
  reason: string;
  /** Set where the file could not be read. */
  code?: ErrorCode;
}

export interface Dataset {
  documents: Labelled[];
  skipped: Skipped[];
}

const MAX_MANIFEST_BYTES = 500 * 2 ** 20;
const FOLDERS = "make a folder in it for each class, with its files";

/** Lists class folders on disk or in a bucket, a CSV manifest, or one of RVL-CDIP's label files. */
export async function readDataset(path: string): Promise<Dataset> {
  const dataset = await (inBucket(path) ? readBucket(path) : readLocal(path));
  const respell = speller([]);
  for (const document of dataset.documents) document.label = respell(document.label);
  return dataset;
}

async function readLocal(path: string): Promise<Dataset> {
  const unreadable = (error: unknown) => Promise.reject(readError(error, path));
  const info = await stat(path).catch(unreadable);
  if (!info.isDirectory() && info.size > MAX_MANIFEST_BYTES) {
    const remedy = "save the texts as files, and list their paths";
    throw new PagesortError("TOO_LARGE", `${path} is over the 500 MB of a manifest`, { remedy });
  }
  if (info.isDirectory()) return filled(await readFolders(path).catch(unreadable), path, FOLDERS);
  const { readManifest } = await import("./manifest.js");
  return filled(readManifest(path, await readFile(path).catch(unreadable)), path);
}

function filled(dataset: Dataset, path: string, remedy?: string): Dataset {
  if (dataset.documents.length > 0) return dataset;
  throw new PagesortError("BAD_DATA", `${path} holds no labelled documents`, { remedy });
}

async function readBucket(url: string): Promise<Dataset> {
  const { walkBucket } = await import("./bucket.js");
  const root = url.replace(/\/?$/, "/");
  const dataset: Dataset = { documents: [], skipped: [] };
  for await (const path of walkBucket(root)) {
    const label = /^([^/]+)\//.exec(path.slice(root.length))?.[1];
    if (label) dataset.documents.push({ source: { name: path, path }, label });
    else dataset.skipped.push({ file: path, reason: `${path} is not in a class folder` });
  }
  return filled(dataset, url, FOLDERS);
}

async function readFolders(root: string): Promise<Dataset> {
  const dataset: Dataset = { documents: [], skipped: [] };
  const realRoot = await realpath(root);
  for (const label of (await readdir(root)).filter((name) => !isClutter(name)).sort()) {
    const folder = join(root, label);
    const before = dataset.documents.length;
    let reason = "is an empty class folder";
    // A link back to the root would put every class into this one.
    for await (const path of walk(folder, new Set([realRoot]))) {
      if (path === folder) reason = "is not in a class folder";
      else dataset.documents.push({ source: { name: path, path }, label });
    }
    if (dataset.documents.length === before) {
      dataset.skipped.push({ file: folder, reason: `${folder} ${reason}` });
    }
  }
  checkUnsplit(root, dataset.documents);
  return dataset;
}

/** A data set's own parts, each with class folders, would be learned as the classes "train" and "test". */
function checkUnsplit(root: string, documents: Labelled[]) {
  const inPart = (name: RegExp) =>
    documents.find(
      ({ source, label }) => name.test(label) && dirname(source.name) !== join(root, label),
    )?.label;
  const [train, other] = [inPart(/^train(ing)?$/i), inPart(/^(test(ing)?|val(id|idation)?|dev)$/i)];
  const isPart = ({ label }: Labelled) => label === train || label === other;
  if (!train || !other || 2 * documents.filter(isPart).length <= documents.length) return;
  throw new PagesortError(
    "BAD_DATA",
    `${root} holds the parts ${train} and ${other}, not classes`,
    {
      remedy: `name one of them, such as ${join(root, train)}`,
    },
  );
}
