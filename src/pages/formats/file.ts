import { createHash } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { PagesortError, readError } from "../../errors.js";
import { checkLimit } from "../limits.js";

/** A document, wherever it is. `name` is what messages call it. */
export type Source = { name: string } & (
  | { path: string }
  | { bytes: Uint8Array }
  | { text: string }
);

/** Bytes that are read piece by piece, and synchronously, as WebAssembly decoders need. */
export interface File {
  name: string;
  size: number;
  /** A range that passes the end means that the file is cut short. Do not write to the result. */
  read(offset: number, length: number): Buffer;
  close(): void;
}

const CHUNK = 1 << 20;

export function openFile(source: Source): File {
  const { name } = source;
  if ("path" in source) return openPath(name, source.path);
  const bytes = "text" in source ? Buffer.from(source.text) : source.bytes;
  checkLimit(name, bytes.length, "bytes in a file");
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return {
    name,
    size: bytes.length,
    read(offset, length) {
      if (offset + length > bytes.length) throw cutShort(name);
      return buffer.subarray(offset, offset + length);
    },
    close() {},
  };
}

function openPath(name: string, path: string): File {
  let descriptor = -1;
  const close = () => {
    if (descriptor >= 0) closeSync(descriptor);
    descriptor = -1;
  };
  try {
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) {
      throw new PagesortError("UNREADABLE", `${name} is not a file`, { remedy: "check the path" });
    }
    const { size } = stats;
    checkLimit(name, size, "bytes in a file");
    const fill = (buffer: Buffer, offset: number) => {
      try {
        for (let done = 0; done < buffer.length; ) {
          const count = readSync(descriptor, buffer, done, buffer.length - done, offset + done);
          if (count === 0) throw cutShort(name);
          done += count;
        }
        return buffer;
      } catch (error) {
        throw readError(error, name);
      }
    };
    const read = (offset: number, length: number) => {
      if (offset + length > size) throw cutShort(name);
      return fill(Buffer.allocUnsafe(length), offset);
    };
    return { name, size, read, close };
  } catch (error) {
    close();
    throw readError(error, name);
  }
}

export function cutShort(name: string): PagesortError {
  return new PagesortError("TRUNCATED", `${name} is cut short`);
}

/** The last `length` bytes, or all of a shorter file. */
export function tail(file: File, length: number): Buffer {
  const start = Math.max(0, file.size - length);
  return file.read(start, file.size - start);
}

/** Fills `target` from `offset` on, with no second copy of it all. */
export function copyInto(target: Uint8Array, file: File, offset: number): void {
  for (let done = 0; done < target.length; done += CHUNK) {
    target.set(file.read(offset + done, Math.min(CHUNK, target.length - done)), done);
  }
}

export function sha256(file: File): string {
  const hash = createHash("sha256");
  for (let offset = 0; offset < file.size; offset += CHUNK) {
    hash.update(file.read(offset, Math.min(CHUNK, file.size - offset)));
  }
  return hash.digest("hex");
}
