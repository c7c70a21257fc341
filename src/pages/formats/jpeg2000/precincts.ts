// Which precincts a tile has, and the order of their packets (ITU-T T.800, B.5 to B.7 and B.12).
import type { Size } from "../../page.js";
import type { Area, Codestream } from "./codestream.js";

export interface Precinct {
  component: number;
  /** 0 is the coarsest. */
  resolution: number;
  /** Its corner on the reference grid. */
  x: number;
  y: number;
  /** How many code-blocks it spans in each of its sub-bands. */
  bands: Size[];
}

/** Whether each sub-band is high-pass across and down: LL alone, or HL, LH and HH. */
const LOW_BAND = [[0, 0]] as const;
const DETAIL_BANDS = [
  [1, 0],
  [0, 1],
  [1, 1],
] as const;

/** A tile's precincts, lazily, since a damaged header may promise billions. */
export function* precinctsOf({ components, coding }: Codestream, tile: Area): Generator<Precinct> {
  for (const [component, { dx, dy }] of components.entries()) {
    for (const [resolution, size] of coding.precincts.entries()) {
      const scale = 2 ** (coding.levels - resolution);
      const detail = resolution > 0;
      const across = axis(tile.x0, tile.x1, dx * scale, size.width, coding.block.width, detail);
      const down = axis(tile.y0, tile.y1, dy * scale, size.height, coding.block.height, detail);
      if (across.first === across.end) continue;
      for (let row = down.first; row < down.end; row++) {
        for (let column = across.first; column < across.end; column++) {
          const bands = (detail ? DETAIL_BANDS : LOW_BAND).map(([highX, highY]) => ({
            width: across.blocks(column, highX),
            height: down.blocks(row, highY),
          }));
          yield { component, resolution, x: across.corner(column), y: down.corner(row), bands };
        }
      }
    }
  }
}

/** One axis of one resolution, whose samples lie `step` apart on the reference grid. */
function axis(
  from: number,
  to: number,
  step: number,
  precinct: number,
  block: number,
  detail: boolean,
) {
  const [low, high] = [Math.ceil(from / step), Math.ceil(to / step)];
  const first = Math.floor(low / precinct);
  const span = detail ? precinct / 2 : precinct;
  const unit = Math.min(block, span);
  return {
    first,
    end: high > low ? Math.ceil(high / precinct) : first,
    corner: (index: number) => Math.max(from, index * precinct * step),
    blocks(index: number, highPass: number) {
      const inBand = (at: number) => (detail ? Math.ceil((at - highPass) / 2) : at);
      const start = Math.max(inBand(low), index * span);
      const end = Math.min(inBand(high), (index + 1) * span);
      return end > start ? Math.ceil(end / unit) - Math.floor(start / unit) : 0;
    },
  };
}

/** Each packet as its precinct and layer, nested as the order's letters say: "RPCL", say. */
export function* inOrder(precincts: Precinct[], { order, layers }: Codestream["coding"]) {
  const [outer, inner] = order.split("L") as [string, string];
  const compare = (letters: string, a: Precinct, b: Precinct) => {
    for (const letter of letters) {
      const difference =
        letter === "R"
          ? a.resolution - b.resolution
          : letter === "C"
            ? a.component - b.component
            : a.y - b.y || a.x - b.x;
      if (difference) return difference;
    }
    return 0;
  };
  const sorted = precincts.toSorted((a, b) => compare(outer, a, b) || compare(inner, a, b));
  for (let first = 0, end = 0; first < sorted.length; first = end) {
    while (end < sorted.length && compare(outer, sorted[first]!, sorted[end]!) === 0) end++;
    for (let layer = 0; layer < layers; layer++) {
      for (let i = first; i < end; i++) yield { precinct: sorted[i]!, layer };
    }
  }
}
