import { createRequire } from "node:module";
import type { Samples } from "../reader.js";
import { codec, type Decoder, decodeWith } from "./codec.js";

interface OpenJph {
  HEAPU8: Uint8Array;
  HTJ2KDecoder: new () => Decoder & { decodeSubResolution(level: number): void };
  HTJ2KEncoder: new () => {
    getDecodedBuffer(frame: object): Uint8Array;
    setQuality(lossless: boolean, step: number): void;
    setDecompositions(levels: number): void;
    encode(): void;
    getEncodedBuffer(): Uint8Array;
    delete(): void;
  };
}

const run = codec<OpenJph>(() => createRequire(import.meta.url)("@cornerstonejs/codec-openjph"));

/** The samples of an HTJ2K codestream of one component: one byte each, or two above 8 bits. */
export function decodeHighThroughput(bytes: Uint8Array, level: number): Promise<Uint8Array> {
  return run(({ HTJ2KDecoder }) =>
    decodeWith(new HTJ2KDecoder(), bytes, (it) => it.decodeSubResolution(level)),
  );
}

/** One tile in RPCL order. The library garbles 16-bit samples of more than one channel. */
export function encodeHighThroughput(samples: Samples, levels: number, step?: number) {
  const { data, width, height, channels } = samples;
  return run(({ HTJ2KEncoder }) => {
    const encoder = new HTJ2KEncoder();
    try {
      const frame = {
        width,
        height,
        componentCount: channels,
        bitsPerSample: 8 * data.BYTES_PER_ELEMENT,
        isSigned: false,
        isUsingColorTransform: channels >= 3,
      };
      encoder
        .getDecodedBuffer(frame)
        .set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
      encoder.setQuality(step === undefined, step ?? 0);
      encoder.setDecompositions(levels);
      encoder.encode();
      return Buffer.from(encoder.getEncodedBuffer());
    } finally {
      encoder.delete();
    }
  });
}
