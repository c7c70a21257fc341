import { PagesortError } from "../errors.js";

/** The most that is read. An A0 drawing at 600 dpi has 558 million pixels. */
export const LIMITS = {
  "bytes in a file": 2_000_000_000,
  "bytes of plain text": 10_000_000,
  pages: 20_000,
  "pixels on a page": 700_000_000,
  "pixels on a side": 500_000,
  "bytes in one picture": 300_000_000,
  // For what cannot be shrunk as it is read, such as BMP or progressive JPEG: A3 at 600 dpi.
  "pixels decoded at once": 70_000_000,
  "samples copied": 600_000_000,
} as const;

/** WebAssembly memory never shrinks, so a decoder that has grown past this is started anew. */
export const MOST_HEAP_KEPT = 128e6;

export function checkLimit(name: string, amount: number, what: keyof typeof LIMITS): void {
  if (amount <= LIMITS[what]) return;
  const limit = LIMITS[what].toLocaleString("en");
  throw new PagesortError("TOO_LARGE", `${name} is over the limit of ${limit} ${what}`);
}
