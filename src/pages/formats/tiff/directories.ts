// The container of TIFF 6.0 and BigTIFF: a chain of directories of fields, one directory a picture.
import { checkLimit, type LIMITS } from "../../limits.js";
import { copyInto, cutShort, type File } from "../file.js";

interface Field {
  type: number;
  count: number;
  /** In the file's byte order. */
  bytes(): Buffer;
}
interface Block {
  offset: number;
  length: number;
}
export type Directory = Map<number, Field>;

/** Bytes a value, by field type. */
const WIDTHS = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8];
/** More strips or tiles than any page within the limits has. */
const MOST_VALUES = 2 ** 22;
const [LONG, RATIONAL, LONG8] = [4, 5, 16];
/** Fields of offsets, each with its field of lengths: strips, tiles and an old-style JPEG. */
const BLOCKS = new Map([
  [273, 279],
  [324, 325],
  [513, 514],
]);
/** Old-style JPEG's quantisation, DC and AC tables, whose lengths no field gives. */
const JPEG_TABLES = [519, 520, 521];
/** Fields that point at what is not copied: free space, and directories such as Exif's. */
const LEFT_OUT = new Set([288, 289, 330, 400, 34665, 34853, 40965]);

export type Tiff = ReturnType<typeof readTiff>;

export function readTiff(file: File) {
  const header = file.read(0, 8);
  const little = header[0] === 0x49;
  const big = header[little ? 2 : 3] === 43;
  /** The widths of an offset, of a directory's count of fields, and of one field. */
  const [word, counter, entry] = big ? [8, 8, 20] : [4, 2, 12];

  const get = (bytes: Buffer, at: number, width: number): number => {
    if (width === 8) return Number(little ? bytes.readBigUInt64LE(at) : bytes.readBigUInt64BE(at));
    return little ? bytes.readUIntLE(at, width) : bytes.readUIntBE(at, width);
  };
  const pack = (values: number[], width: number): Buffer => {
    const bytes = Buffer.alloc(values.length * width);
    const low = Math.min(width, 6);
    values.forEach((value, i) => {
      if (little) bytes.writeUIntLE(value, i * width, low);
      else bytes.writeUIntBE(value, (i + 1) * width - low, low);
    });
    return bytes;
  };

  function directoryAt(offset: number): { directory: Directory; next: number } {
    const length = get(file.read(offset, counter), 0, counter) * entry;
    const table = file.read(offset + counter, length + word);
    const directory: Directory = new Map();
    for (let at = 0; at < length; at += entry) {
      const type = get(table, at + 2, 2);
      const count = get(table, at + 4, word);
      const size = count * (WIDTHS[type] ?? 0);
      const value = at + 4 + word;
      const bytes = () =>
        size > word
          ? file.read(get(table, value, word), size)
          : table.subarray(value, value + size);
      if (size > 0) directory.set(get(table, at, 2), { type, count, bytes });
    }
    return { directory, next: get(table, length, word) };
  }

  function numbers(directory: Directory, tag: number): number[] {
    const field = directory.get(tag);
    if (!field) return [];
    if (field.count > MOST_VALUES) throw new Error("a field is too long");
    const bytes = field.bytes();
    const width = WIDTHS[field.type]!;
    return Array.from({ length: field.count }, (_, i) =>
      field.type === RATIONAL
        ? get(bytes, 8 * i, 4) / get(bytes, 8 * i + 4, 4)
        : get(bytes, i * width, width),
    );
  }

  /** Where the data lies that a field points at. Null for a plain field. */
  function blocks(directory: Directory, tag: number): Block[] | null {
    if (JPEG_TABLES.includes(tag)) {
      const codes = (offset: number) => file.read(offset, 16).reduce((sum, n) => sum + n, 16);
      return numbers(directory, tag).map((offset) => ({
        offset,
        length: tag === 519 ? 64 : codes(offset),
      }));
    }
    if (!BLOCKS.has(tag)) return null;
    const lengths = numbers(directory, BLOCKS.get(tag)!);
    return numbers(directory, tag).map((offset, i) => ({
      offset,
      length: lengths[i] ?? Math.max(0, file.size - offset),
    }));
  }

  /** The offset of each directory in the chain. One whose data passes the file's end throws. */
  function chain(): number[] {
    const offsets = new Set<number>();
    for (let at = get(file.read(word, word), 0, word); at !== 0; ) {
      if (offsets.has(at)) throw new Error("its pages form a loop");
      checkLimit(file.name, offsets.add(at).size, "pages");
      const { directory, next } = directoryAt(at);
      for (const tag of [273, 324]) {
        for (const { offset, length } of blocks(directory, tag)!) {
          if (offset + length > file.size) throw cutShort(file.name);
        }
      }
      at = next;
    }
    return [...offsets];
  }

  /** A new file of these directories, with their compressed data copied as it is. */
  function write(directories: Directory[], limit: keyof typeof LIMITS): Buffer {
    let link = Buffer.alloc(word);
    // Blocks stay in the file until the end, so that they are in memory only once.
    const parts: (Buffer | Block)[] = [file.read(0, word), link];
    let size = 2 * word;
    const append = (...pieces: typeof parts) => {
      const start = size;
      for (const piece of pieces) size += piece.length;
      checkLimit(file.name, size, limit);
      parts.push(...pieces);
      return start;
    };
    const aligned = (...pieces: Buffer[]) => {
      if (size % 2) append(Buffer.alloc(1));
      return append(...pieces);
    };
    for (const directory of directories) {
      const tags = [...directory.keys()].filter((tag) => !LEFT_OUT.has(tag)).sort((a, b) => a - b);
      const entries = tags.map((tag) => {
        const field = directory.get(tag)!;
        const moved = blocks(directory, tag)?.map((block) => append(block));
        const type = moved ? (big ? LONG8 : LONG) : field.type;
        const bytes = moved ? pack(moved, word) : field.bytes();
        const value = bytes.length > word ? pack([aligned(bytes)], word) : bytes;
        return Buffer.concat([pack([tag, type], 2), pack([field.count], word), value], entry);
      });
      const next = Buffer.alloc(word);
      pack([aligned(pack([tags.length], counter), Buffer.concat(entries), next)], word).copy(link);
      link = next;
    }
    const whole = Buffer.allocUnsafe(size);
    let at = 0;
    for (const part of parts) {
      if (part instanceof Uint8Array) whole.set(part, at);
      else copyInto(whole.subarray(at, at + part.length), file, part.offset);
      at += part.length;
    }
    return whole;
  }

  return { chain, directory: (offset: number) => directoryAt(offset).directory, numbers, write };
}
