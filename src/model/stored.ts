import { mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { asError, readError } from "../errors.js";
import { hashBytes } from "./hash.js";
import type { Model } from "./model.js";
import { decodeModel, encodeModel } from "./model-file.js";

/** A model with the bytes of its file, which is how it travels to workers. */
export interface Stored {
  model: Model;
  bytes: Uint8Array;
  hash: string;
  /** Whether it stands in for a model that nobody named. Its classes are then not the user's. */
  builtIn?: boolean;
}

export const BUILT_IN = fileURLToPath(new URL("../../assets/rvl-cdip.pagesort", import.meta.url));

export async function loadModel(named?: string): Promise<Stored> {
  const path = named ?? BUILT_IN;
  const bytes = await readFile(path).catch((error) => Promise.reject(readError(error, path)));
  return {
    model: decodeModel(bytes, path),
    bytes,
    hash: hashBytes(bytes),
    builtIn: named === undefined,
  };
}

export function storeModel(model: Model): Stored {
  const bytes = encodeModel(model);
  return { model, bytes, hash: hashBytes(bytes) };
}

/** Writes a file, and its folder, so that it is either whole and on disk or as it was before. */
export async function saveFile(path: string, content: Uint8Array | string): Promise<void> {
  const { default: writeAtomically } = await import("write-file-atomic");
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeAtomically(path, Buffer.from(content));
  } catch (error) {
    throw asError(error, "WRITE_FAILED", `${path} cannot be written`);
  }
}
