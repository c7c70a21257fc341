// `--from MODEL`: a model that starts from the networks of an earlier one.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { PagesortError, readError } from "../errors.js";
import { type Tensors, tensor } from "../nn/tensor.js";
import type { Stream } from "../streams/stream.js";
import type { Model } from "./model.js";
import { decodeModel } from "./model-file.js";
import { type Overrides, resolveSettings, type Settings, streamsOf } from "./settings.js";

function readEarlier(path: string): Model {
  try {
    return decodeModel(readFileSync(path), path);
  } catch (error) {
    throw readError(error, path);
  }
}

/** The earlier model's settings, changed in any way that leaves its networks their inputs. */
export function settingsFrom(path: string, overrides: Overrides, recipe?: string): Settings {
  const { settings: before, streams } = readEarlier(path);
  const inherited = before.fineTune || before.inherited;
  const base = { ...before, fineTune: false, inherited, from: resolve(path) };
  if (overrides.fineTune && !inherited && !before.image.head)
    base.streams = [...before.streams!, "tuned"];
  // A recipe gives the heads, and leaves the networks as they are.
  const { backbone, size, square, sha256 } = before.image;
  const named = Object.entries(overrides).filter(([, value]) => value !== undefined);
  const settings = resolveSettings(
    {
      "image.backbone": backbone,
      "image.size": size,
      "image.square": square,
      "image.sha256": (overrides["image.backbone"] ?? backbone) === backbone ? sha256 : null,
      "text.tokens": before.text.tokens,
      ...Object.fromEntries(named),
    },
    recipe,
    base,
  );
  const misfit = streamsOf(settings).find(({ name, trains, extractor }) => {
    const given = JSON.parse(JSON.stringify(extractor));
    return inherited && trains && !isDeepStrictEqual(given, streams[name]?.extractor);
  });
  if (!misfit) return settings;
  const problem = `${path} has no network for the stream ${misfit.name} with these settings`;
  throw new PagesortError("BAD_OPTION", problem, {
    remedy: "keep its backbones, sizes and regions, or leave out --from",
  });
}

/** What the earlier model learned, by stream, if these settings inherit its networks. */
export function inheritedBy({ inherited, from }: Settings): Model["learned"] {
  if (!inherited) return {};
  if (from) return readEarlier(from).learned;
  const remedy = "name that model with --from";
  throw new PagesortError("BAD_OPTION", "these settings inherit a model's networks", { remedy });
}

/** Six bytes of a file's hash tell it from others well enough. */
const MARK_BYTES = 6;
const markOf = (sha256: string) => sha256.slice(0, 2 * MARK_BYTES);

function marksIn({ trainedOn }: Tensors = {}): string[] {
  const all = Buffer.from((trainedOn?.data as Uint8Array) ?? []).toString("hex");
  return all.match(new RegExp(`.{${2 * MARK_BYTES}}`, "g")) ?? [];
}

/** A network's state, with a note of the files that it and the one that it started from have seen. */
export function noting(state: Tensors, hashes: string[], start?: Tensors): Tensors {
  const marks = [...new Set([...marksIn(start), ...hashes.map(markOf)])].sort();
  return { ...state, trainedOn: tensor(new Uint8Array(Buffer.from(marks.join(""), "hex"))) };
}

/** The stream, knowing which files the network that it starts from was trained on. */
export function inheriting(stream: Stream, start: Tensors | undefined): Stream {
  const marks = new Set(marksIn(start));
  const pretrainedOn = (sha256: string) =>
    marks.has(markOf(sha256)) || !!stream.pretrainedOn?.(sha256);
  return { ...stream, pretrainedOn };
}
