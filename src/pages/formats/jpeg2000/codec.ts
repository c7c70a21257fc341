// What Cornerstone's builds of OpenJPH and OpenJPEG share. Both report faults only by printing.
import { causeOf } from "../../../errors.js";
import { MOST_HEAP_KEPT } from "../../limits.js";

export interface Decoder {
  getEncodedBuffer(length: number): Uint8Array;
  getDecodedBuffer(): Uint8Array;
  getLastErrorMessage?(): string;
  delete(): void;
}

/** Gives a function that runs work on the module, and throws if the module complained. */
export function codec<Module extends { HEAPU8: Uint8Array }>(
  load: () => (printers: object) => Promise<Module>,
) {
  let loading: Promise<Module> | undefined;
  let complaints: string[] = [];
  const print = (line: string) => {
    if (/error|terminated|corrupt/i.test(line)) complaints.push(line);
  };
  return async <T>(work: (module: Module) => T): Promise<T> => {
    loading ??= load()({ print, printErr: print });
    const module = await loading;
    complaints = [];
    try {
      const result = work(module);
      if (complaints.length > 0) throw new Error();
      if (module.HEAPU8.length > MOST_HEAP_KEPT) loading = undefined;
      return result;
    } catch (error) {
      // After a fault its memory cannot be trusted with the next file.
      loading = undefined;
      throw new Error(complaints[0] ?? causeOf(error));
    }
  };
}

/** Feeds a new decoder, and gives a copy of what `decode` leaves in it. */
export function decodeWith<D extends Decoder>(
  decoder: D,
  bytes: Uint8Array,
  decode: (decoder: D) => void,
) {
  try {
    decoder.getEncodedBuffer(bytes.length).set(bytes);
    decode(decoder);
    const message = decoder.getLastErrorMessage?.();
    if (message) throw new Error(message);
    return new Uint8Array(decoder.getDecodedBuffer());
  } finally {
    decoder.delete();
  }
}
