import { expect, test } from "vitest";
import { nearDuplicates } from "../../dist/model/fingerprint.js";
import { seeded, shuffled } from "../../dist/stats/random.js";

test("near-duplicates are found in a crowd of one template, and nothing else is", () => {
  const random = seeded(1);
  const flipped = (bits, count) => {
    const copy = bits.slice();
    for (const bit of shuffled(Array(256).keys(), random).slice(0, count))
      copy[bit >> 3] ^= 1 << (bit & 7);
    return copy;
  };
  const crowd = Array.from({ length: 2000 }, () => flipped(new Uint8Array(32), 30));
  const copies = crowd.slice(-200).map((bits) => flipped(bits, 10));
  const own = [...crowd.keys()];
  expect(nearDuplicates([...crowd, ...copies].map((bits) => [bits]))).toEqual([
    ...own,
    ...own.slice(-200),
  ]);
});
