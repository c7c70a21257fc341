import { cutShort, type File } from "./file.js";
import type { Reader } from "./reader.js";
import { sharpSheet } from "./sharp.js";

/** A PNG, JPEG or WebP file. */
export function openImage(file: File): Reader {
  const bytes = file.read(0, file.size);
  const isWhole = bytes[0] === 0x89 ? isWholePng : bytes[0] === 0xff ? isWholeJpeg : isWholeWebp;
  if (!isWhole(bytes)) throw cutShort(file.name);
  return { pageCount: 1, sheet: () => sharpSheet(file.name, bytes) };
}

const isWholePng = (bytes: Buffer) => bytes.lastIndexOf("IEND\xae\x42\x60\x82", -1, "latin1") > 0;
const isWholeWebp = (bytes: Buffer) => bytes.readUInt32LE(4) + 8 <= bytes.length;

/** Looks for the end marker past the header's segments, where a thumbnail has one of its own. */
function isWholeJpeg(bytes: Buffer): boolean {
  let at = 2;
  while (at + 4 <= bytes.length && bytes[at] === 0xff && bytes[at + 1] !== 0xda) {
    at += bytes[at + 1] === 0xff ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return bytes.lastIndexOf("\xff\xd9", -1, "latin1") > at;
}
