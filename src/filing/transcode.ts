// Writes documents as HTJ2K, a file a page. It overwrites nothing and removes nothing.
import { randomUUID } from "node:crypto";
import { mkdir, realpath, rm } from "node:fs/promises";
import { basename, dirname, join, parse, relative } from "node:path";
import { asError, type ErrorReport, isFileFault, PagesortError } from "../errors.js";
import { hashBytes } from "../model/hash.js";
import { type Executor, inParallel, type Job, type Watching } from "../model/job.js";
import { walk } from "../model/walk.js";
import { exists, hashOf, renameBeside, writeDraft } from "./disk.js";
import { withScan } from "./jobs.js";
import { fitted, numbered, partName } from "./names.js";

export interface TranscodeOptions extends Watching {
  /** Makes it lossy: a quantisation step as a fraction of the range. 0.01 is fine and 0.1 coarse. */
  step?: number;
  password?: string;
  /** Allows the pages of an encrypted PDF to be written, which HTJ2K cannot keep encrypted. */
  decrypt?: boolean;
}

/** One document's new files in page order, or why it has none. */
export type Transcoded = { file: string } & ({ outputs: string[] } | { error: ErrorReport });

type Order = Omit<TranscodeOptions, keyof Watching> & { path: string; target: string };

/**
 * Transcodes files, and folders with their layout, into `out`. Running it again adds nothing.
 * The executor's workers must see the same files as this process.
 */
export async function* transcode(
  paths: string[],
  out: string,
  executor: Executor,
  { step, password, decrypt, onProgress, signal }: TranscodeOptions = {},
): AsyncGenerator<Transcoded> {
  const orders = await plan(paths, out);
  if (orders.length === 0)
    throw new PagesortError("NOT_FOUND", `there are no files in ${paths.join(", ")}`);
  const work = ({ path, target }: Order): Promise<Transcoded> =>
    executor
      .run(transcodeJob, { path, target, step, password, decrypt }, { subject: path, signal })
      .then(
        (outputs) => ({ file: path, outputs }),
        (error: PagesortError) =>
          isFileFault(error) ? { file: path, error: error.toJSON() } : Promise.reject(error),
      );
  let done = 0;
  for await (const result of inParallel(orders, work, { width: executor.width + 1 })) {
    yield result;
    onProgress?.({ task: "transcoding", done: ++done, total: orders.length });
  }
}

async function plan(paths: string[], out: string): Promise<Order[]> {
  await mkdir(out, { recursive: true }).catch((error) => {
    throw asError(error, "WRITE_FAILED", `the folder ${out} cannot be made`);
  });
  const realOut = await realpath(out);
  const found = new Map<string, string>();
  for (const root of paths) {
    // An output folder below an input folder is not input.
    const isOut = (await realpath(root).catch(() => root)) === realOut;
    for await (const path of walk(root, new Set(isOut ? [] : [realOut])))
      found.set(path, join(out, relative(root, path) || basename(path)));
  }
  const bare = (copy: string) => join(dirname(copy), parse(copy).name);
  const counts = new Map<string, number>();
  for (const stem of [...found.values()].map(bare)) counts.set(stem, (counts.get(stem) ?? 0) + 1);
  // `a.pdf` and `a.tif` keep their extensions, so that each page shows where it came from.
  return [...found].map(([path, copy]) => {
    const stem = counts.get(bare(copy))! > 1 ? copy : bare(copy);
    return { path, target: join(dirname(stem), fitted(basename(stem), ".j2c")) };
  });
}

export const transcodeJob: Job<Order, string[]> = {
  name: "transcode",
  async run({ path, target, step, password, decrypt }, context) {
    const { encodeHtj2k } = await import("../pages/formats/jpeg2000/encode.js");
    return withScan({ source: { name: path, path }, password }, context, async (scan) => {
      if (scan.encrypted && !decrypt) {
        const remedy = "pass --decrypt to write its pages unprotected";
        throw new PagesortError("ENCRYPTED", `${path} is encrypted, and HTJ2K is not`, { remedy });
      }
      const outputs: string[] = [];
      for (let page = 1; page <= scan.pageCount; page++) {
        context.startPage();
        // Decoded in any case, which shows damage. Coded again without loss, a lossy file grows manifold.
        const samples = await scan.samples(page);
        const bytes = step || !scan.htj2k ? await encodeHtj2k(samples, { step }) : scan.htj2k();
        const name = basename(target);
        const own = scan.pageCount > 1 ? partName(name, [page], scan.pageCount) : name;
        outputs.push(await keep(bytes, dirname(target), own, path));
      }
      return outputs;
    });
  },
};

/** Writes the bytes under the first free name, unless a name on the way already holds just them. */
async function keep(bytes: Uint8Array, folder: string, name: string, original: string) {
  const sha256 = hashBytes(bytes);
  const nth = (count: number) => join(folder, numbered(name, count));
  const draft = join(folder, `.${randomUUID()}.part`);
  try {
    for (let count = 1; await exists(nth(count)); count++)
      if ((await hashOf(nth(count)).catch(() => null)) === sha256) return nth(count);
    await writeDraft(draft, { path: original, bytes, sha256 });
    return await renameBeside(draft, nth(1));
  } catch (error) {
    throw asError(error, "WRITE_FAILED", `${nth(1)} cannot be written`);
  } finally {
    await rm(draft, { force: true }).catch(() => {});
  }
}
