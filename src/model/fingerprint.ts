import type { Page } from "../pages/page.js";
import { seeded } from "../stats/random.js";
import { hashNgrams, sketchNgrams } from "../streams/ngrams.js";

const SIDE = 40;
const BYTES = 32;
/** Bits of 256 that may differ: an angle of 7°. Forms of one template, filled differently, lie further apart. */
const NEAR = 10;
/** So many documents at most are filed under one pair of bytes. */
const CROWD = 64;

let planes: Float32Array | undefined;

/** 256 bits that differ in proportion to the angle between two pages (Charikar, 2002). */
export async function fingerprint(page: Page): Promise<Uint8Array> {
  const vector = page.pictured ? await texture(page) : await wording(page);
  const random = seeded(1);
  planes ??= Float32Array.from({ length: 8 * BYTES * SIDE * SIDE }, () => random() - 0.5);
  const bits = new Uint8Array(BYTES);
  for (let bit = 0, at = 0; bit < 8 * BYTES; bit++) {
    let side = 0;
    for (let i = 0; i < vector.length; i++) side += vector[i]! * planes[at++]!;
    if (side > 0) bits[bit >> 3]! |= 1 << (bit & 7);
  }
  return bits;
}

/** Steps along the rows of a thumbnail: they follow the words, where its greys follow the template. */
async function texture(page: Page) {
  const { data } = await page.pixels({ width: SIDE + 1, height: SIDE });
  return Float32Array.from({ length: SIDE * SIDE }, (_, i) => {
    const at = i + Math.floor(i / SIDE);
    return Math.tanh((data[at + 1]! - data[at]!) / 16);
  });
}

async function wording(page: Page) {
  const text = (await page.words()).map((word) => word.text).join(" ");
  return sketchNgrams(hashNgrams(text), SIDE * SIDE);
}

const ONES = Uint8Array.from(
  { length: 256 },
  (_, byte) => byte.toString(2).replaceAll("0", "").length,
);

/**
 * Gives each document a group, which it shares with its near-duplicates: those whose pages are all
 * near its own. Near fingerprints agree in at least 6 of their 16 pairs of bytes, so only documents
 * that agree in one are compared. A pair that a crowd shares comes from their template, and comparing
 * them all would take quadratic time, so a near-duplicate is found by its rarer pairs.
 */
export function nearDuplicates(documents: Uint8Array[][]): number[] {
  const near = (a: Uint8Array, b: Uint8Array) =>
    a.reduce((bits, byte, i) => bits + ONES[byte ^ b[i]!]!, 0) <= NEAR;
  const leaders = new Map<number, number[]>();
  return documents.map((pages, index) => {
    const first = pages[0]!;
    const bands = Array.from(
      { length: BYTES / 2 },
      (_, band) => (band << 16) | (first[2 * band]! << 8) | first[2 * band + 1]!,
    );
    for (const other of new Set(bands.flatMap((band) => leaders.get(band) ?? []))) {
      const theirs = documents[other]!;
      if (theirs.length === pages.length && pages.every((page, i) => near(page, theirs[i]!)))
        return other;
    }
    for (const band of bands) {
      const filed = leaders.get(band) ?? [];
      if (filed.length < CROWD) leaders.set(band, [...filed, index]);
    }
    return index;
  });
}
