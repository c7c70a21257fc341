import type { File } from "../file.js";
import type { Samples } from "../reader.js";
import type { Codestream } from "./codestream.js";
import { componentDecoder, interleave } from "./levels.js";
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
  const widen = (bytes: Uint8Array) => (depth > 8 ? new Uint16Array(bytes.buffer) : bytes);
  const parts = [];
  // With no colour transform OpenJPH gives plane after plane, which its binding takes for rows.
  if (coding.highThroughput && !coding.colourTransform) {
    const decodeOne = componentDecoder(file, stream);
    for (const component of components.keys()) parts.push((await decodeOne(component, 0)).decoded);
  } else parts.push(await decode(file.read(start, end - start), 0));
  const stored = interleave(parts.map(widen));
  const [most, full] = [2 ** depth - 1, 256 ** stored.BYTES_PER_ELEMENT - 1];
  const scaled = (value: number) => Math.round((Math.min(value, most) * full) / most);
  return { width, height, channels, data: most === full ? stored : stored.map(scaled) };
}
