import type { Box, Grey, Size } from "../page.js";

/** Quarter turns clockwise. */
export type Turn = 0 | 1 | 2 | 3;

export function turnSize({ width, height }: Size, turn: Turn): Size {
  return turn % 2 ? { width: height, height: width } : { width, height };
}

/** Where a box goes when the area of this size that holds it is turned. */
export function turnBox<T extends Box>(box: T, turn: Turn, { width, height }: Size): T {
  const { left, top, right, bottom } = box;
  switch (turn) {
    case 0:
      return box;
    case 1:
      return { ...box, left: height - bottom, top: left, right: height - top, bottom: right };
    case 2:
      return {
        ...box,
        left: width - right,
        top: height - bottom,
        right: width - left,
        bottom: height - top,
      };
    case 3:
      return { ...box, left: top, top: width - right, right: bottom, bottom: width - left };
  }
}

export function turnImage(image: Grey, turn: Turn): Grey {
  if (turn === 0) return image;
  if (turn === 2) return { ...image, data: new Uint8Array(image.data).reverse() };
  const { width, height } = turnSize(image, turn);
  const data = new Uint8Array(width * height);
  const step = turn === 1 ? -height : height;
  const source = image.data;
  // In bands of columns, so that what is read stays in the cache.
  for (let left = 0; left < width; left += 64) {
    const length = Math.min(64, width - left);
    for (let y = 0; y < height; y++) {
      let from = left * step + (turn === 1 ? (width - 1) * height + y : height - 1 - y);
      for (let to = y * width + left, end = to + length; to < end; to++, from += step) {
        data[to] = source[from]!;
      }
    }
  }
  return { width, height, data };
}
