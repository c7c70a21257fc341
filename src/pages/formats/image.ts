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

/** Looks for the end marker past the header's segments, where a thumbnail has one of its own. */
export function isWholeJpeg(bytes: Buffer): boolean {
  let at = 2;
  while (at + 4 <= bytes.length && bytes[at] === 0xff && bytes[at + 1] !== 0xda) {
    at += bytes[at + 1] === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return bytes.lastIndexOf("\xff\xd9", -1, "latin1") > at;
}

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
