// The boxes and marker segments of JPEG 2000 (ITU-T T.800, annexes I and A).
import { PagesortError } from "../../../errors.js";
import type { Size } from "../../page.js";
import { cutShort, type File } from "../file.js";

export const MARKER = {
  SOC: 0xff4f,
  CAP: 0xff50,
  SIZ: 0xff51,
  COD: 0xff52,
  QCD: 0xff5c,
  QCC: 0xff5d,
  SOT: 0xff90,
  SOD: 0xff93,
  EOC: 0xffd9,
};
const { SOC, CAP, SIZ, COD, QCD, QCC, SOT, SOD, EOC } = MARKER;
/** TLM, PLM, PLT, CPF, CRG and COM: indexes and remarks, which no decoder needs. */
const REMARKS = [0xff55, 0xff57, 0xff58, 0xff59, 0xff63, 0xff64];
const [PALETTE, SRGB, GREYSCALE, SYCC] = [-1, 16, 17, 18];
/** How many levels are written, unless others are asked for. */
export const LEVELS = 5;

export interface Range {
  start: number;
  end: number;
}

/** On the reference grid; `x1` and `y1` lie just outside. */
export interface Area {
  x0: number;
  y0: number;
  x1: number;
  y1: number;
}

export interface Codestream extends Size, Area, Range {
  /** The main header's segments, each with its marker and length. */
  segments: Buffer[];
  components: { depth: number; signed: boolean; dx: number; dy: number }[];
  tiles: (Area & { parts: Range[] })[];
  coding: ReturnType<typeof readCoding>;
  /** Whether the first component is luma, and the next two only add colour. */
  luma: boolean;
  /** One coding style throughout, and grey or RGB samples: all but rare files are plain. */
  plain: boolean;
}

/** Reads the headers, and checks that every tile-part and the end marker are in the file. */
export function readCodestream(file: File): Codestream {
  const { start, end, colours } = readBoxes(file);
  if (file.read(start, 2).readUInt16BE() !== SOC) throw new Error("it has no codestream");
  const main = readSegments(file, start + 2, SOT);
  const segment = (marker: number) => {
    const found = main.segments.find((bytes) => bytes.readUInt16BE() === marker);
    if (!found) throw new Error("its header is incomplete");
    return found;
  };
  const grid = readGrid(segment(SIZ), file.size);
  const coding = readCoding(segment(COD));
  if (![PALETTE, SRGB, GREYSCALE, SYCC].includes(colours)) {
    throw new PagesortError(
      "UNSUPPORTED",
      `${file.name} is JPEG 2000 that is neither grey nor RGB`,
    );
  }
  let plain =
    colours !== PALETTE &&
    grid.components.length <= 4 &&
    grid.components.every(({ depth }) => depth <= 16) &&
    main.segments.every((bytes) => [CAP, SIZ, COD, QCD, QCC].includes(bytes.readUInt16BE()));

  let at = main.end;
  while (file.read(at, 2).readUInt16BE() === SOT) {
    const head = file.read(at, 12);
    const tile = grid.tiles[head.readUInt16BE(4)];
    // A length of zero means "up to the end marker".
    const next = head.readUInt32BE(6) ? at + head.readUInt32BE(6) : end - 2;
    if (next + 2 > end) throw cutShort(file.name);
    const header = readSegments(file, at + 12, SOD);
    if (!tile || header.end + 2 > next) throw new Error("a tile's header is wrong");
    tile.parts.push({ start: header.end + 2, end: next });
    plain &&= header.segments.length === 0;
    at = next;
  }
  if (file.read(at, 2).readUInt16BE() !== EOC) throw cutShort(file.name);
  if (grid.tiles.some(({ parts }) => parts.length === 0)) throw new Error("a tile is missing");
  const luma = grid.components.length >= 3 && (coding.colourTransform || colours === SYCC);
  return { ...grid, start, end, segments: main.segments, coding, luma, plain };
}

/** Where the codestream lies, and its colour space. */
function readBoxes(file: File): Range & { colours: number } {
  let colours = SRGB;
  if (file.read(0, 2).readUInt16BE() === SOC) return { start: 0, end: file.size, colours };
  for (let at = 0; ; ) {
    const head = file.read(at, 16);
    const [type, short] = [head.toString("latin1", 4, 8), head.readUInt32BE()];
    const start = at + (short === 1 ? 16 : 8);
    const end =
      short === 0 ? file.size : at + (short === 1 ? Number(head.readBigUInt64BE(8)) : short);
    if (end > file.size) throw cutShort(file.name);
    if (end < start) throw new Error("a box has no length");
    if (type === "jp2c") return { start, end, colours };
    if (type === "pclr") colours = PALETTE;
    if (type === "colr" && head[8] === 1 && colours === SRGB) colours = head.readUInt32BE(11);
    at = type === "jp2h" ? start : end;
  }
}

/** The segments from `at` up to the marker `last`, less remarks. */
function readSegments(file: File, at: number, last: number) {
  const segments: Buffer[] = [];
  for (;;) {
    const head = file.read(at, 4);
    if (head.readUInt16BE() === last) return { segments, end: at };
    if (head[0] !== 0xff) throw new Error("a marker is missing");
    const length = 2 + head.readUInt16BE(2);
    if (!REMARKS.includes(head.readUInt16BE())) segments.push(file.read(at, length));
    at += length;
  }
}

function readGrid(siz: Buffer, fileSize: number) {
  const pair = (at: number) => [siz.readUInt32BE(at), siz.readUInt32BE(at + 4)] as const;
  const [[x1, y1], [x0, y0], [tileWidth, tileHeight], [tileX, tileY]] = [
    pair(6),
    pair(14),
    pair(22),
    pair(30),
  ];
  const components = Array.from({ length: siz.readUInt16BE(38) }, (_, i) => ({
    depth: (siz.readUInt8(40 + 3 * i) & 0x7f) + 1,
    signed: siz.readUInt8(40 + 3 * i) > 0x7f,
    dx: siz.readUInt8(41 + 3 * i),
    dy: siz.readUInt8(42 + 3 * i),
  }));
  const across = Math.ceil((x1 - tileX) / tileWidth);
  const count = across * Math.ceil((y1 - tileY) / tileHeight);
  const sampled = components.length > 0 && components.every(({ dx, dy }) => dx > 0 && dy > 0);
  const placed = tileX <= x0 && x0 < x1 && tileY <= y0 && y0 < y1;
  if (!(sampled && placed && count <= Math.min(65535, fileSize))) {
    throw new Error("its size is impossible");
  }
  const tiles = Array.from({ length: count }, (_, i) => {
    const [x, y] = [tileX + (i % across) * tileWidth, tileY + Math.floor(i / across) * tileHeight];
    const [right, bottom] = [Math.min(x1, x + tileWidth), Math.min(y1, y + tileHeight)];
    return {
      x0: Math.max(x0, x),
      y0: Math.max(y0, y),
      x1: right,
      y1: bottom,
      parts: [] as Range[],
    };
  });
  return { x0, y0, x1, y1, width: x1 - x0, height: y1 - y0, components, tiles };
}

function readCoding(cod: Buffer) {
  const [flags, levels, style] = [cod.readUInt8(4), cod.readUInt8(9), cod.readUInt8(12)];
  const order = ["LRCP", "RLCP", "RPCL", "PCRL", "CPRL"][cod.readUInt8(5)];
  const layers = cod.readUInt16BE(6);
  if (!order || layers === 0 || levels > 32) throw new Error("its coding style is impossible");
  return {
    order,
    layers,
    levels,
    colourTransform: cod.readUInt8(8) === 1,
    reversible: cod.readUInt8(13) === 1,
    endsHeaders: (flags & 4) !== 0,
    highThroughput: (style & 0x40) !== 0,
    bypass: (style & 1) !== 0,
    endsEachPass: (style & 4) !== 0,
    block: { width: 4 * 2 ** cod.readUInt8(10), height: 4 * 2 ** cod.readUInt8(11) },
    /** By resolution, from the coarsest. */
    precincts: Array.from({ length: levels + 1 }, (_, resolution) => {
      const powers = flags & 1 ? cod.readUInt8(14 + resolution) : 0xff;
      return { width: 2 ** (powers & 15), height: 2 ** (powers >> 4) };
    }),
  };
}

/** A whole codestream of these main header segments, and of each tile's packets. */
export function writeCodestream(segments: Buffer[], tiles: Buffer[][]): Buffer {
  const marker = (code: number) => Buffer.from([code >> 8, code & 0xff]);
  const parts = tiles.flatMap((packets, index) => {
    const head = Buffer.concat([marker(SOT), marker(10), Buffer.alloc(6), marker(1), marker(SOD)]);
    head.writeUInt16BE(index, 4);
    head.writeUInt32BE(
      packets.reduce((sum, { length }) => sum + length, head.length),
      6,
    );
    return [head, ...packets];
  });
  return Buffer.concat([marker(SOC), ...segments, ...parts, marker(EOC)]);
}

/** A SIZ segment with `count` unsigned components, each sampled as its `component` is. */
export function withComponents(siz: Buffer, component: number, count: number): Buffer {
  const own = Buffer.from(siz.subarray(40 + 3 * component, 43 + 3 * component));
  own[0]! &= 0x7f;
  const result = Buffer.concat([siz.subarray(0, 40), ...Array<Buffer>(count).fill(own)]);
  result.writeUInt16BE(result.length - 2, 2);
  result.writeUInt16BE(count, 38);
  return result;
}
