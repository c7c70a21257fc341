// The format is eight bytes of header length, a JSON header, then the tensors' bytes:
// https://github.com/huggingface/safetensors#format
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { asError, PagesortError, readError } from "../errors.js";
import { sizeOf } from "./graph.js";
import { bytesOf, type Tensor, type Tensors } from "./tensor.js";

/** Widest first, which is the order in which tensors are stored, so that each is aligned. */
const ARRAYS = { F32: Float32Array, I32: Int32Array, U8: Uint8Array, I8: Int8Array };
const DTYPES = Object.keys(ARRAYS) as (keyof typeof ARRAYS)[];
const MAX_HEADER_BYTES = 100_000_000;

/** Tensors that are read only when asked for. */
export interface TensorReader {
  names: string[];
  read(name: string): Tensor;
}

/** The same tensors give the same bytes, in whatever order they were named. */
export function encodeTensors(tensors: Tensors): Uint8Array {
  const entries = Object.entries(tensors)
    .map(([name, { shape, data }]) => {
      if (sizeOf(shape) !== data.length)
        throw new PagesortError("INTERNAL", `${name} has ${data.length} numbers, not [${shape}]`);
      return { name, shape, data, kind: DTYPES.findIndex((type) => data instanceof ARRAYS[type]) };
    })
    .sort((a, b) => a.kind - b.kind || (a.name < b.name ? -1 : 1));
  let end = 0;
  const fields = entries.map(({ name, shape, data, kind }) => {
    end += data.byteLength;
    return [name, { dtype: DTYPES[kind], shape, data_offsets: [end - data.byteLength, end] }];
  });
  const json = Buffer.from(JSON.stringify(Object.fromEntries(fields)));
  const header = Buffer.alloc(8 + Math.ceil(json.length / 8) * 8, " ");
  header.writeBigUInt64LE(BigInt(header.length - 8));
  json.copy(header, 8);
  return Buffer.concat([header, ...entries.map(({ data }) => bytesOf(data))]);
}

/** Copies of all tensors in `bytes`. `source` names them in the error if they are damaged. */
export function decodeTensors(bytes: Uint8Array, source = "a set of weights"): Tensors {
  const { names, read } = reader(source, bytes.length, (target, start) =>
    target.set(bytes.subarray(start, start + target.length)),
  );
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

/** A file that holds another file's bytes from `start` on. */
export interface Piece {
  path: string;
  start: number;
}

/** Reads single tensors from a large file, or from those pieces of it that are at hand. */
export function openTensors(file: string | Piece[]): TensorReader {
  const pieces = typeof file === "string" ? [{ path: file, start: 0 }] : file;
  const last = pieces.at(-1)!;
  const length = last.start + withFile(last.path, (handle) => fstatSync(handle).size);
  return reader(last.path, length, (target, position) => {
    const { path, start } = pieces.findLast((piece) => piece.start <= position)!;
    const count = withFile(path, (handle) =>
      readSync(handle, target, 0, target.length, position - start),
    );
    if (count < target.length) throw new Error("it is cut short");
  });
}

function withFile<T>(path: string, use: (handle: number) => T): T {
  let handle: number | undefined;
  try {
    handle = openSync(path, "r");
    return use(handle);
  } catch (error) {
    throw readError(error, path);
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}

function reader(
  source: string,
  length: number,
  fill: (target: Uint8Array, start: number) => void,
): TensorReader {
  const guarded = <T>(attempt: () => T): T => {
    try {
      return attempt();
    } catch (error) {
      throw asError(error, "BAD_MODEL", `${source} is damaged`);
    }
  };
  const { header, base } = guarded(() => {
    const prefix = Buffer.alloc(8);
    fill(prefix, 0);
    const size = Number(prefix.readBigUInt64LE());
    if (size > Math.min(length - 8, MAX_HEADER_BYTES)) throw new Error("its header is cut short");
    const json = Buffer.alloc(size);
    fill(json, 8);
    const { __metadata__, ...header } = JSON.parse(json.toString());
    return { header, base: 8 + size };
  });
  const isCounts = (list: unknown): list is number[] =>
    Array.isArray(list) && list.every((count) => Number.isSafeInteger(count) && count >= 0);

  // Tensors that overlap would let a small file fill the memory.
  guarded(() => {
    let total = 0;
    for (const { data_offsets: range } of Object.values<{ data_offsets: unknown }>(header)) {
      if (!isCounts(range) || !(range[0]! <= range[1]!)) throw new Error("its header is wrong");
      total += range[1]! - range[0]!;
      if (base + Math.max(range[1]!, total) > length) throw new Error("it is cut short");
    }
  });
  const read = (name: string): Tensor => {
    if (!Object.hasOwn(header, name)) throw new Error(`it lacks ${name}`);
    const { dtype, shape, data_offsets: range } = header[name];
    const type = DTYPES.find((known) => known === dtype);
    if (!type) throw new Error(`${name} is of the type ${dtype}`);
    if (!isCounts(shape) || sizeOf(shape) * ARRAYS[type].BYTES_PER_ELEMENT !== range[1] - range[0])
      throw new Error(`${name} does not fit its shape`);
    const data = new ARRAYS[type](sizeOf(shape));
    fill(bytesOf(data), base + range[0]);
    return { shape, data };
  };
  return { names: Object.keys(header), read: (name) => guarded(() => read(name)) };
}
