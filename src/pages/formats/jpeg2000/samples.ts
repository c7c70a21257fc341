import type { File } from "../file.js";
import type { Samples } from "../reader.js";
import type { Codestream } from "./codestream.js";
import { decodePart1 } from "./openjpeg.js";
import { decodeHighThroughput } from "./openjph.js";

/**
 * Every sample exactly, scaled up to fill 8 or 16 bits. Null where the codecs' bindings do not
 * return the channels as grey, RGB or RGBA.
 */
export async function readSamples(file: File, stream: Codestream): Promise<Samples | null> {
  const { components, coding, width, height, start, end } = stream;
  const channels = components.length;
  const { depth } = components[0]!;
  const alike = components.every((it) => it.depth === depth && it.dx * it.dy === 1 && !it.signed);
  const returned = channels === 1 || channels === 3 || (channels === 4 && coding.highThroughput);
  if (!alike || !returned || (stream.luma && !coding.colourTransform)) return null;
  const decode = coding.highThroughput ? decodeHighThroughput : decodePart1;
  const bytes = await decode(file.read(start, end - start), 0);
  const stored = depth > 8 ? new Uint16Array(bytes.buffer) : bytes;
  const [most, full] = [2 ** depth - 1, 256 ** stored.BYTES_PER_ELEMENT - 1];
  const scaled = (value: number) => Math.round((Math.min(value, most) * full) / most);
  return { width, height, channels, data: most === full ? stored : stored.map(scaled) };
}
