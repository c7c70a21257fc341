import { PagesortError } from "../errors.js";

/** The most that is read. An A0 drawing at 600 dpi has 558 million pixels. */
export const LIMITS = {
  "bytes in a file": 2_000_000_000,
  "bytes of plain text": 10_000_000,
  pages: 20_000,
  "pixels on a page": 700_000_000,
  // For what cannot be shrunk as it is read: BMP, HEIC, old-style JPEG, JPEG 2000 with no levels.
  "pixels decoded at once": 64_000_000,
  "samples copied": 600_000_000,
} as const;

export function checkLimit(name: string, amount: number, what: keyof typeof LIMITS): void {
  if (amount <= LIMITS[what]) return;
  const limit = LIMITS[what].toLocaleString("en");
  throw new PagesortError("TOO_LARGE", `${name} is over the limit of ${limit} ${what}`);
}
