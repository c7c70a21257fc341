// A backbone is downloaded, verified, quantised and written as ONNX once, and then only loaded.
import { closeSync, openSync, statSync, writeFileSync } from "node:fs";
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { asError, PagesortError } from "../errors.js";
import {
  BACKBONES,
  BACKBONES_VERSION,
  type BackboneName,
  backboneOf,
  TEXT_BACKBONES,
  type TextBackboneName,
} from "./backbones.js";
import { cacheFolder, writeWhole } from "./cache.js";
import { ANY, type Graph, input } from "./graph.js";
import { type HubOptions, hubFile } from "./hub.js";
import { fixedNet, type Precision } from "./layers.js";
import { openTensors, type TensorReader } from "./safetensors.js";

export interface BackboneOptions extends HubOptions {
  /** By default int8. */
  precision?: Precision | undefined;
  /** Stops after this many blocks, where the record has `blocks`. */
  depth?: number | undefined;
  /** For a record without a hash: the one that a model was trained with. */
  sha256?: string | undefined;
}

export interface Prepared {
  /** Of the weights that it was built from. */
  sha256: string;
  /** The ONNX file. For text, the tokenizer is beside it, with `.tokenizer` added to its name. */
  path: string;
}

/** A backbone's verified weights in full precision, to be trained further. */
export async function backboneWeights(
  name: BackboneName,
  options: BackboneOptions = {},
): Promise<TensorReader & { sha256: string }> {
  const record = backboneOf(BACKBONES, name);
  const file = { ...record, name: "model.safetensors", sha256: options.sha256 ?? record.sha256 };
  const { pieces, sha256 } = await hubFile(file, options);
  return { ...openTensors(pieces), sha256 };
}

/** The path of a text backbone's verified `tokenizer.json`. */
export async function tokenizerFile(name: TextBackboneName, options: HubOptions = {}) {
  const record = backboneOf(TEXT_BACKBONES, name);
  const file = { ...record, name: "tokenizer.json", sha256: record.preprocessing.tokenizer };
  return (await hubFile(file, options)).pieces[0]!.path;
}

/** Makes a backbone ready to load, unless it is. Of processes that ask at once, one does the work. */
export async function prepareBackbone(
  name: BackboneName,
  options: BackboneOptions = {},
): Promise<Prepared> {
  const record = backboneOf(BACKBONES, name);
  const blocks = "blocks" in record ? record.blocks : undefined;
  const { depth = blocks, sha256: wanted = record.sha256 } = options;
  if (depth !== undefined && !(Number.isInteger(depth) && depth >= 1 && depth <= (blocks ?? 0)))
    throw new PagesortError("BAD_OPTION", `${name} cannot be stopped after ${depth} blocks`);
  const precision = record.quantises ? (options.precision ?? "int8") : "fp32";
  const folder = cacheFolder("backbones");
  const path = join(
    folder,
    `${[name, depth, precision, `v${BACKBONES_VERSION}`].filter(Boolean).join("-")}.onnx`,
  );

  const built = async () => {
    const sha256 = await builtFrom(path);
    return sha256 && sha256 === (wanted ?? sha256) ? { sha256, path } : undefined;
  };
  const build = async () => {
    const weights = await backboneWeights(name, options);
    const net = fixedNet([weights], precision);
    const files = [path, `${path}.weights`];
    if ("stride" in record)
      await writeGraph(path, record.network(net, input("grey", [1, 1, ANY, ANY]), depth));
    else {
      const tokenizer = await tokenizerFile(name as TextBackboneName, options);
      files.push(`${path}.tokenizer`);
      await writeWhole(files.at(-1)!, (draft) => copyFile(tokenizer, draft));
      await writeGraph(path, record.network(net, input("ids", [1, ANY], "int32")));
    }
    const sizes = files.map((file) => [file.slice(path.length), statSync(file).size]);
    const receipt = JSON.stringify({ sha256: weights.sha256, sizes });
    await writeWhole(`${path}.json`, (draft) => writeFile(draft, receipt));
    return { sha256: weights.sha256, path };
  };
  return (
    (await built()) ??
    alone(join(folder, name), async () => (await built()) ?? build(), options.signal)
  );
}

/** The hash on the receipt that ends a build, if all its files are still there and whole. */
async function builtFrom(path: string): Promise<string | undefined> {
  try {
    const { sha256, sizes } = JSON.parse(await readFile(`${path}.json`, "utf8"));
    const isWhole = ([ending, size]: [string, number]) => statSync(path + ending).size === size;
    return sizes.every(isWhole) ? sha256 : undefined;
  } catch {
    return undefined;
  }
}

/** Weights go in a file of their own, which ONNX Runtime maps into memory and does not parse. */
async function writeGraph(path: string, graph: Graph): Promise<void> {
  const { toOnnx } = await import("./onnx.js");
  const location = `${basename(path)}.weights`;
  const model = await writeWhole(`${path}.weights`, async (draft) => {
    const handle = openSync(draft, "w");
    let end = 0;
    try {
      return toOnnx(graph, (bytes) => {
        const offset = end;
        for (const part of [bytes, new Uint8Array(-bytes.length & 63)]) {
          writeFileSync(handle, part);
          end += part.length;
        }
        return { location, offset };
      });
    } finally {
      closeSync(handle);
    }
  });
  await writeWhole(path, (draft) => writeFile(draft, model));
}

/** The lock only saves work: every file is written whole, so losing it does no harm. */
async function alone<T>(key: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const { lock } = await import("proper-lockfile");
  const settings = { realpath: false, stale: 30_000, update: 2000, onCompromised: () => {} };
  while (!signal?.aborted) {
    const release = await lock(key, settings).catch((error) => {
      if (error.code !== "ELOCKED") throw asError(error, "WRITE_FAILED", `${key} cannot be locked`);
    });
    if (release) return work().finally(() => release().catch(() => {}));
    await sleep(100);
  }
  throw new PagesortError("ABORTED", `the wait for ${basename(key)} was stopped`);
}
