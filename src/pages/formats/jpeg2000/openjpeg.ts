import { createRequire } from "node:module";
import { codec, type Decoder, decodeWith } from "./codec.js";

interface OpenJpeg {
  HEAPU8: Uint8Array;
  J2KDecoder: new () => Decoder & { decodeSubResolution(level: number, layers: number): void };
}

const ALL_LAYERS = 0;
const run = codec<OpenJpeg>(() =>
  createRequire(import.meta.url)("@cornerstonejs/codec-openjpeg/decodewasmjs"),
);

/** The samples of a Part 1 codestream of one component: one byte each, or two above 8 bits. */
export function decodePart1(bytes: Uint8Array, level: number): Promise<Uint8Array> {
  return run(({ J2KDecoder }) =>
    decodeWith(new J2KDecoder(), bytes, (it) => it.decodeSubResolution(level, ALL_LAYERS)),
  );
}
