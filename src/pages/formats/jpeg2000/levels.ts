// Decodes the LL band of one level from just the packets that it needs.
import { checkLimit } from "../../limits.js";
import type { Band } from "../../page.js";
import { toGrey } from "../../resample.js";
import type { File } from "../file.js";
import { atLevel } from "../pyramid.js";
import { type Codestream, MARKER, withComponents, writeCodestream } from "./codestream.js";
import { decodePart1 } from "./openjpeg.js";
import { decodeHighThroughput } from "./openjph.js";
import { type Packet, readPacket, readPackets } from "./packets.js";

/** The components that make grey: colour is never decoded where luma stands apart. */
function greyComponents({ components, luma }: Codestream): number[] {
  return [...components.keys()].filter((index) => !luma || index === 0 || index === 3);
}

export function hasLevels(stream: Codestream): boolean {
  const { plain, coding, components } = stream;
  const isFull = (index: number) => components[index]!.dx * components[index]!.dy === 1;
  const layeredHt = coding.highThroughput && coding.layers > 1;
  return plain && !layeredHt && greyComponents(stream).every(isFull);
}

/** Checks every packet's length, and gives a function that decodes one component at one level. */
export function componentDecoder(file: File, stream: Codestream) {
  const tiles = stream.tiles.map((tile) => readPackets(file, stream, tile));
  const decode = stream.coding.highThroughput ? decodeHighThroughput : decodePart1;
  return async (component: number, level: number) => {
    const part = extract(file, stream, tiles, component, stream.coding.levels - level);
    return { decoded: await decode(part, level), length: part.length };
  };
}

/** Gives a function that decodes a level as grey, or the last level that there is. */
export function levelDecoder(file: File, stream: Codestream): (level: number) => Promise<Band> {
  const decode = componentDecoder(file, stream);
  return async (wanted) => {
    const level = Math.min(wanted, stream.coding.levels);
    const scale = 2 ** level;
    const width = Math.ceil(stream.x1 / scale) - Math.ceil(stream.x0 / scale);
    const height = Math.ceil(stream.y1 / scale) - Math.ceil(stream.y0 / scale);
    checkLimit(file.name, width * height, "pixels decoded at once");
    const planes: Uint8Array[] = [];
    let bytes = 0;
    for (const component of greyComponents(stream)) {
      const { decoded, length } = await decode(component, level);
      const plane = toBytes(decoded, stream.components[component]!.depth);
      // With an offset from the grid's origin, OpenJPEG's binding may add a column and a row.
      if (plane.length !== width * height) {
        const { width: stride, height: rows } = atLevel(stream, level);
        if (plane.length !== stride * rows) throw new Error("it decodes to another size");
        for (let y = 1; y < height; y++) {
          plane.copyWithin(y * width, y * stride, y * stride + width);
        }
      }
      planes.push(plane.subarray(0, width * height));
      bytes += length;
    }
    // A band's sample stands on the first of the pixels that it sums up, not in their middle.
    const edge = (origin: number) => (origin - 0.5) / scale + 0.5 - Math.ceil(origin / scale);
    const [left, top] = [edge(stream.x0), edge(stream.y0)];
    const frame = { left, top, width: stream.width / scale, height: stream.height / scale };
    const data = toGrey(interleave(planes), planes.length);
    return { data, width, height, frame, level, bytes, reversible: stream.coding.reversible };
  };
}

/**
 * A codestream of one component, in which packets above `resolution` are empty. One component is
 * also all that the codecs' bindings return rightly at every depth.
 */
function extract(
  file: File,
  stream: Codestream,
  tiles: Packet[][],
  component: number,
  resolution: number,
) {
  const empty = Buffer.from(stream.coding.endsHeaders ? [0, 0xff, 0x92] : [0]);
  const bodies = tiles.map((packets) =>
    packets
      .filter((packet) => packet.component === component)
      .map((packet) => (packet.resolution <= resolution ? readPacket(file, packet) : empty)),
  );
  const segments = stream.segments.flatMap((original) => {
    const [marker, bytes] = [original.readUInt16BE(), Buffer.from(original)];
    if (marker === MARKER.SIZ) return withComponents(bytes, component, 1);
    if (marker === MARKER.COD) {
      bytes[4]! &= ~2; // no start-of-packet markers
      bytes[8] = 0; // no colour transform
    }
    if (marker === MARKER.QCC) return bytes[4] === component ? bytes.fill(0, 4, 5) : [];
    return bytes;
  });
  return writeCodestream(segments, bodies);
}

function toBytes(decoded: Uint8Array, depth: number): Uint8Array {
  if (depth === 8) return decoded;
  const samples = depth > 8 ? new Uint16Array(decoded.buffer) : decoded;
  const bytes = new Uint8ClampedArray(samples.length);
  const scale = 255 / (2 ** depth - 1);
  for (let i = 0; i < bytes.length; i++) bytes[i] = samples[i]! * scale;
  return new Uint8Array(bytes.buffer);
}

export function interleave<Plane extends Uint8Array | Uint16Array>(planes: Plane[]): Plane {
  const first = planes[0]!;
  if (planes.length === 1) return first;
  const length = planes.length * first.length;
  const samples = (
    first instanceof Uint8Array ? new Uint8Array(length) : new Uint16Array(length)
  ) as Plane;
  planes.forEach((plane, channel) => {
    for (let i = 0; i < plane.length; i++) samples[i * planes.length + channel] = plane[i]!;
  });
  return samples;
}
