// Formats of one picture. Each is checked to be whole before any decoder sees it.
import { checkLimit } from "../limits.js";
import { cutShort, type File } from "./file.js";
import type { Open } from "./reader.js";

function opener(isWhole: (bytes: Buffer) => boolean, rare?: "BMP" | "HEIC"): Open {
  return (file: File) => {
    if (file.size < 20) throw cutShort(file.name);
    checkLimit(file.name, file.size, "bytes in one picture");
    const bytes = file.read(0, file.size);
    if (!isWhole(bytes)) throw cutShort(file.name);
    const sheet = async () =>
      rare
        ? (await import("./magick.js")).magickPicture(file.name, bytes, rare)
        : (await import("./sharp.js")).sharpPicture(file.name, bytes);
    return { pageCount: 1, sheet };
  };
}

export const openPng = opener(
  (bytes) => bytes.lastIndexOf("IEND\xae\x42\x60\x82", -1, "latin1") > 0,
);
export const openJpeg = opener(isWholeJpeg);
export const openWebp = opener((bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length);
export const openBmp = opener((bytes) => bytes.readUInt32LE(2) <= bytes.length, "BMP");
export const openHeif = opener(isWholeHeif, "HEIC");

/**
 * Looks for the end marker past the header's segments, where a thumbnail has one of its own. Throws
 * at a hole of zeros, which libjpeg may draw as white paper: real paper takes under a byte a block.
 */
export function isWholeJpeg(bytes: Buffer): boolean {
  let [at, blocks] = [2, 0];
  while (at + 10 <= bytes.length && bytes[at] === 0xff && bytes[at + 1] !== 0xda) {
    if (FRAMES.includes(bytes[at + 1]!)) {
      blocks = (bytes.readUInt16BE(at + 5) * bytes.readUInt16BE(at + 7) * bytes[at + 9]!) / 64;
    }
    at += bytes[at + 1] === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  const end = bytes.indexOf("\xff\xd9", at, "latin1");
  if (end < 0) return false;
  const data = bytes.subarray(at, end);
  const hole =
    blocks < data.length ? data.indexOf(Buffer.alloc(Math.max(4096, Math.ceil(blocks)))) : -1;
  // Zeros that run up to the end marker are a scanner's padding.
  if (hole >= 0 && data.subarray(hole).some(Boolean))
    throw new Error("part of its data is missing");
  return true;
}

/** The markers that start a frame: baseline, extended and progressive. */
const FRAMES = [0xc0, 0xc1, 0xc2];

/** Follows the boxes as far as the end of the picture's data. */
function isWholeHeif(bytes: Buffer): boolean {
  for (let at = 0; at + 16 <= bytes.length; ) {
    const short = bytes.readUInt32BE(at);
    const length = short === 1 ? Number(bytes.readBigUInt64BE(at + 8)) : short;
    if (bytes.toString("latin1", at + 4, at + 8) === "mdat") return at + length <= bytes.length;
    at += Math.max(8, length);
  }
  return false;
}
