import { asError, PagesortError } from "../../../errors.js";
import { openFile } from "../file.js";
import type { Samples } from "../reader.js";
import { LEVELS, MARKER, readCodestream, withComponents, writeCodestream } from "./codestream.js";
import { encodeHighThroughput } from "./openjph.js";
import { readPacket, readPackets } from "./packets.js";

/**
 * An HTJ2K codestream (`.j2c`) in RPCL order, with the same channels and depth. It is lossless
 * unless given a quantisation `step`, as a fraction of the range: 0.01 is fine and 0.1 coarse.
 * @example await writeFile("a.j2c", await encodeHtj2k(await scan.samples(1)));
 */
export async function encodeHtj2k(
  samples: Samples,
  { step, levels = LEVELS }: { step?: number; levels?: number } = {},
): Promise<Uint8Array> {
  const { data, width, height, channels } = samples;
  // With no level, OpenJPH has a bit too few for black, and writes it as grey.
  if (!(levels >= 1)) throw new PagesortError("BAD_OPTION", "HTJ2K needs at least one level");
  try {
    if (channels === 1 || data instanceof Uint8Array) {
      return await encodeHighThroughput(samples, levels, step);
    }
    const planes = [];
    for (let channel = 0; channel < channels; channel++) {
      const plane = new Uint16Array(width * height).map((_, i) => data[i * channels + channel]!);
      planes.push(
        await encodeHighThroughput({ ...samples, data: plane, channels: 1 }, levels, step),
      );
    }
    return joinPlanes(planes);
  } catch (error) {
    throw asError(error, "TOO_LARGE", `a page of ${width}×${height} pixels cannot be encoded`);
  }
}

/** Codestreams of one component each as one, whose packets take turns as RPCL has them. */
function joinPlanes(planes: Buffer[]): Buffer {
  const files = planes.map((bytes) => openFile({ name: "a plane", bytes }));
  const stream = readCodestream(files[0]!);
  const packets = files.map((file) => {
    const own = readCodestream(file);
    return readPackets(file, own, own.tiles[0]!).map((packet) => readPacket(file, packet));
  });
  const segments = stream.segments.map((bytes) =>
    bytes.readUInt16BE() === MARKER.SIZ ? withComponents(bytes, 0, planes.length) : bytes,
  );
  return writeCodestream(segments, [packets[0]!.flatMap((_, i) => packets.map((own) => own[i]!))]);
}
