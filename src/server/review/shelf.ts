import { mkdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { asError, causeOf, PagesortError, readError } from "../../errors.js";
import { hashOf } from "../../filing/disk.js";
import { acquire, STALE_MS } from "../../filing/lock.js";
import { BUILT_IN, loadModel, type Stored, saveFile } from "../../model/stored.js";
import { ModelFacts } from "./schemas.js";

const FORMAT = 1;
const KEPT = 10;

const Index = z.object({
  format: z.literal(FORMAT, { error: "it is from a later version" }),
  /** The hash of the model that the operator last named. */
  given: z.string().nullable(),
  /** The one in use comes first. */
  models: z.array(ModelFacts.extend({ hash: z.hash("sha256") })),
});

export function factsOf({ hash, model: { summary } }: Stored, trained: string | null): ModelFacts {
  const accuracy = summary.crossValidation?.accuracy ?? null;
  return { hash, examples: summary.examples, accuracy, trained };
}

/**
 * The models that an output folder has been sorted with. The last one used stays in use after a restart,
 * unless the operator names a model other than the one named before. That file is never written to.
 * @param fallback gives the model for a folder that has none yet
 */
export async function openShelf(
  out: string,
  given: Stored | undefined,
  fallback: () => Promise<Stored | undefined>,
) {
  const folder = join(out, ".pagesort", "models");
  const indexPath = join(folder, "index.json");
  const pathOf = (hash: string) => join(folder, `${hash}.pagesort`);
  await mkdir(folder, { recursive: true }).catch((error) =>
    Promise.reject(asError(error, "WRITE_FAILED", `${folder} cannot be written`)),
  );
  // Two services would each write the index over the other's, and delete its models.
  const close = await acquire(indexPath, 1.5 * STALE_MS);
  if (!close) {
    const remedy = "use its page, or stop it first";
    throw new PagesortError("BUSY", `another service is running on ${out}`, { remedy });
  }
  let index = await readIndex(indexPath);

  const load = async (hash: string): Promise<Stored> => ({
    ...(await loadModel(pathOf(hash))),
    builtIn: hash !== index.given && hash === (await hashOf(BUILT_IN)),
  });

  /** Makes a model the one in use. The index names only files that are whole. */
  async function put(stored: Stored, facts: ModelFacts, named = index.given) {
    const models = [facts, ...index.models.filter(({ hash }) => hash !== stored.hash)];
    const next = { ...index, given: named, models: models.slice(0, KEPT) };
    await saveFile(pathOf(stored.hash), stored.bytes);
    await saveFile(indexPath, `${JSON.stringify(next, null, 2)}\n`);
    index = next;
    for (const { hash } of models.slice(KEPT)) await rm(pathOf(hash), { force: true });
  }

  const [last] = index.models;
  let stored: Stored | undefined;
  // The built-in model is nobody's choice until another has been tried.
  const chosen = index.given !== null || index.models.some(({ trained }) => trained);
  if (!chosen) index.models = [];
  if (last && chosen && (!given || given.hash === index.given)) {
    stored = await load(last.hash).catch(({ message }: PagesortError) => {
      const remedy = "train one on the examples, and name it with -m";
      throw new PagesortError("BAD_MODEL", message.replace(/;[^;]*$/, ""), { remedy });
    });
  } else {
    stored = given ?? (await fallback());
    if (stored) await put(stored, factsOf(stored, null), given?.hash ?? null);
  }
  return { stored, put, load, pathOf, close, models: (): ModelFacts[] => index.models };
}

export type Shelf = Awaited<ReturnType<typeof openShelf>>;

async function readIndex(path: string): Promise<z.output<typeof Index>> {
  const text = await readFile(path, "utf8").catch((error) =>
    error.code === "ENOENT" ? null : Promise.reject(readError(error, path)),
  );
  if (text === null) return { format: FORMAT, given: null, models: [] };
  try {
    return Index.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? error.issues[0]!.message : causeOf(error);
    throw new PagesortError("BAD_MODEL", `${path} cannot be used (${cause})`, {
      remedy: "upgrade pagesort, or delete it to start again from the model named with -m",
    });
  }
}
