// Finds each packet by reading packet headers only (ITU-T T.800, B.10; T.814, B.3). The codecs
// cannot say which bytes a resolution needs, and decode packets that do not add up to a grey page.
import type { Size } from "../../page.js";
import type { File } from "../file.js";
import type { Codestream, Range } from "./codestream.js";
import { inOrder, type Precinct, precinctsOf } from "./precincts.js";

export interface Packet extends Range {
  component: number;
  resolution: number;
  /** HT cleanup segments, counted from the start of the packet's body. */
  cleanups: Range[];
  /** The body's length. */
  length: number;
}

type Body = Pick<Packet, "cleanups" | "length">;

const [START_OF_PACKET, END_OF_HEADER] = [0xff91, 0xff92];
const WINDOW = 4096;
const mismatch = () => new Error("its packets do not add up");

/** One tile's packets in order. They must fill its tile-parts exactly. */
export function readPackets(file: File, stream: Codestream, tile: Codestream["tiles"][number]) {
  const { coding } = stream;
  const parts = tile.parts.filter(({ start, end }) => end > start);
  const length = parts.reduce((sum, { start, end }) => sum + end - start, 0);
  const precincts: Precinct[] = [];
  for (const precinct of precinctsOf(stream, tile)) {
    if (precincts.push(precinct) > length) throw mismatch();
  }
  const states = new Map<Precinct, Band[]>();
  const packets: Packet[] = [];
  let part = 0;
  let input = reader(file, parts[0]!);
  for (const { precinct, layer } of inOrder(precincts, coding)) {
    if (input.at() === parts[part]!.end) {
      // A file may leave out its last quality layers.
      if (part === parts.length - 1 && packets.length >= precincts.length) break;
      if (++part === parts.length) throw mismatch();
      input = reader(file, parts[part]!);
    }
    if (input.sees(START_OF_PACKET)) input.skip(6);
    const start = input.at();
    const body: Body = { cleanups: [], length: 0 };
    if (input.bits(1)) {
      if (!states.has(precinct)) states.set(precinct, precinct.bands.map(newBand));
      for (const band of states.get(precinct)!) readBand(input.bits, band, layer, coding, body);
    }
    if (layer === coding.layers - 1) states.delete(precinct);
    input.align();
    if (coding.endsHeaders && !input.sees(END_OF_HEADER)) throw mismatch();
    input.skip(body.length + (coding.endsHeaders ? 2 : 0));
    const { component, resolution } = precinct;
    packets.push({ start, end: input.at(), component, resolution, ...body });
  }
  if (input.at() !== parts.at(-1)!.end) throw mismatch();
  return packets;
}

/**
 * A packet's bytes. Each HT cleanup segment ends with the length of its own suffix (T.814, 7.1.1),
 * and where that is impossible OpenJPH draws the code-block as nothing, without a word.
 */
export function readPacket(file: File, { start, end, cleanups, length }: Packet): Buffer {
  const bytes = file.read(start, end - start);
  const body = bytes.subarray(bytes.length - length);
  for (const { start: from, end: to } of cleanups) {
    const suffix = 16 * body[to - 1]! + (body[to - 2]! & 15);
    if (!(suffix >= 2 && suffix <= Math.min(to - from, 4079))) {
      throw new Error("a code-block cannot be decoded");
    }
  }
  return bytes;
}

type Bits = (count: number) => number;

/** Reads one tile-part. In a header, the byte after 0xFF holds only seven bits. */
function reader(file: File, { start, end }: Range) {
  let [at, windowStart, byte, left] = [start, start, 0, 0];
  let window: Buffer = Buffer.alloc(0);
  const peek = (offset: number) => {
    if (offset >= end) throw mismatch();
    if (offset < windowStart || offset >= windowStart + window.length) {
      windowStart = offset;
      window = file.read(offset, Math.min(WINDOW, end - offset));
    }
    return window[offset - windowStart]!;
  };
  const skip = (count: number) => {
    at += count;
    if (!(at <= end)) throw mismatch();
  };
  return {
    at: () => at,
    skip,
    sees: (marker: number) => at + 2 <= end && peek(at) * 256 + peek(at + 1) === marker,
    bits(count: number) {
      let value = 0;
      for (let i = 0; i < count; i++) {
        if (left === 0) {
          left = byte === 0xff ? 7 : 8;
          byte = peek(at++);
        }
        value = value * 2 + ((byte >> --left) & 1);
      }
      return value;
    },
    align() {
      if (byte === 0xff) skip(1);
      [byte, left] = [0, 0];
    },
  };
}

type Band = ReturnType<typeof newBand>;

/** What a precinct's earlier packets said of the code-blocks in one sub-band. */
function newBand({ width, height }: Size) {
  return {
    width,
    height,
    firstLayer: tagTree(width, height),
    zeroPlanes: tagTree(width, height),
    passes: new Uint16Array(width * height),
    lengthBits: new Uint8Array(width * height).fill(3),
  };
}

/** A tag tree (B.10.2), as a function that reads until it knows if a leaf is below `limit`. */
function tagTree(width: number, height: number) {
  const depth = 32 - Math.clz32(Math.max(width, height, 1) - 1);
  const starts = [0];
  const across = (level: number) => ((width - 1) >> level) + 1;
  for (let level = 0; level <= depth; level++) {
    starts.push(starts[level]! + across(level) * (((height - 1) >> level) + 1));
  }
  // Twice each node's lower bound, plus one once that is its value.
  const nodes = new Int32Array(starts[depth + 1]!);
  return (bits: Bits, x: number, y: number, limit: number) => {
    let state = 0;
    for (let level = depth; level >= 0; level--) {
      const node = starts[level]! + (y >> level) * across(level) + (x >> level);
      state = Math.max(nodes[node]!, state & ~1);
      while (state < 2 * limit && !(state & 1)) state += bits(1) ? 1 : 2;
      nodes[node] = state;
    }
    return state < 2 * limit;
  };
}

/** Adds to `body` what a packet holds for one sub-band. */
function readBand(bits: Bits, band: Band, layer: number, coding: Codestream["coding"], body: Body) {
  for (let y = 0, block = 0; y < band.height; y++) {
    for (let x = 0; x < band.width; x++, block++) {
      let pass = band.passes[block]!;
      if (pass > 0 ? !bits(1) : !band.firstLayer(bits, x, y, layer + 1)) continue;
      if (pass === 0 && !band.zeroPlanes(bits, x, y, 256)) throw mismatch();
      const last = pass + readPassCount(bits);
      while (bits(1)) band.lengthBits[block]!++;
      while (pass < last) {
        const next = Math.min(last, segmentEnd(pass, last, coding));
        const start = body.length;
        body.length += bits(band.lengthBits[block]! + 31 - Math.clz32(next - pass));
        if (coding.highThroughput && pass === 0 && body.length > start) {
          body.cleanups.push({ start, end: body.length });
        }
        pass = next;
      }
      band.passes[block] = last;
    }
  }
}

/** Table B.4. */
function readPassCount(bits: Bits): number {
  let count = 1;
  for (const width of [1, 1, 2, 5, 7]) {
    const value = bits(width);
    count += value;
    if (value < 2 ** width - 1) break;
  }
  return count;
}

/** The pass at which the codeword segment that holds `pass` ends. Each has a length of its own. */
function segmentEnd(pass: number, last: number, coding: Codestream["coding"]): number {
  if (coding.highThroughput) return pass === 0 ? last - ((last - 1) % 3) : last;
  if (coding.endsEachPass) return pass + 1;
  if (!coding.bypass) return last;
  return pass < 10 ? 10 : pass + (pass % 3 === 1 ? 2 : 1);
}
