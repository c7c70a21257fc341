// Ten black bars on an A0 sheet at 600 dpi, made without ever holding its 558 million pixels.
import { createRequire } from "node:module";
import { encodeHtj2k } from "../../dist/pages/formats/jpeg2000/encode.js";
import { textPdf, tiff } from "./pages.js";

export const A0 = { width: 19866, height: 28087 };
const [BARS, WHITE, BLACK] = [10, 1728, 64];
/** The share of the sheet that is black. */
export const INKED = (BARS * BLACK) / A0.width;

/** In ITU-T T.6's codes: the first row spells out its runs, and each other repeats the one above. */
function group4() {
  const bar = ["001", "010011011", "00110101", "0000001111", "0000110111"].join("");
  const end = "000000000001".repeat(2);
  const bits = `${bar.repeat(BARS)}1${"1".repeat((2 * BARS + 1) * (A0.height - 1))}${end}`;
  return Buffer.from(bits.match(/.{1,8}/g).map((byte) => Number.parseInt(byte.padEnd(8, "0"), 2)));
}

export const a0Tiff = (fields) =>
  tiff([{ ...A0, strip: group4() }], { 258: 1, 259: 4, 262: 0, ...fields });

export function a0Pdf() {
  const [width, height] = [A0.width, A0.height].map((pixels) => (pixels * 72) / 600);
  const entries =
    `/Subtype/Image/Width ${A0.width}/Height ${A0.height}/ColorSpace/DeviceGray/BitsPerComponent 1` +
    `/Filter/CCITTFaxDecode/DecodeParms<</K -1/Columns ${A0.width}/Rows ${A0.height}>>`;
  const content = `${width} 0 0 ${height} 0 0 cm /Scan Do`;
  return textPdf([{ width, height, content, image: { entries, data: group4() } }]);
}

async function encodePart1({ data, width, height }) {
  const load = createRequire(import.meta.url)("@cornerstonejs/codec-openjpeg/wasmjs");
  const encoder = new (await load({ print() {} })).J2KEncoder();
  const frame = { width, height, bitsPerSample: 8, componentCount: 1, isSigned: false };
  encoder.getDecodedBuffer(frame).set(data);
  encoder.setDecompositions(1);
  encoder.encode();
  return encoder.getEncodedBuffer();
}

/** One tile, the hardest case. A small picture is given four finer levels that hold no detail. */
export async function a0Jpeg2000({ part1 = false } = {}) {
  const [width, height] = [A0.width, A0.height].map((side) => Math.ceil(side / 16));
  const isBar = (x) => x < BARS * (WHITE + BLACK) && x % (WHITE + BLACK) >= WHITE;
  const data = new Uint8Array(width * height).map((_, i) => (isBar(16 * (i % width)) ? 0 : 255));
  const samples = { width, height, channels: 1, data };
  const small = Buffer.from(
    await (part1 ? encodePart1(samples) : encodeHtj2k(samples, { levels: 1 })),
  );
  const [siz, cod, qcd, sot] = [0x51, 0x52, 0x5c, 0x90].map((code) =>
    small.indexOf(Buffer.from([0xff, code])),
  );
  for (const at of [siz + 6, siz + 22]) {
    small.writeUInt32BE(A0.width, at);
    small.writeUInt32BE(A0.height, at + 4);
  }
  small[cod + 9] = 5;
  small.writeUInt16BE(3 + 16, qcd + 2);
  small.writeUInt32BE(small.readUInt32BE(sot + 6) + 4, sot + 6);
  const [steps, emptyPackets] = [Buffer.alloc(12, small[qcd + 8]), Buffer.alloc(4)];
  const [head, body] = [small.subarray(0, qcd + 9), small.subarray(qcd + 9, -2)];
  return Buffer.concat([head, steps, body, emptyPackets, small.subarray(-2)]);
}
