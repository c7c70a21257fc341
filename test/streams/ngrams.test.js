import fc from "fast-check";
import { expect, test } from "vitest";
import { argmax } from "../../dist/stats/calibration.js";
import {
  fitNgrams,
  hashNgrams,
  scoreNgrams,
  sketchNgrams,
  textOf,
} from "../../dist/streams/ngrams.js";

const buckets = (text) => [...hashNgrams(text).buckets.data];

/** Learns `classes`, each a list of texts, and gives a function that names a text's class. */
async function learned(classes) {
  const rows = classes.flatMap((texts, label) => texts.map((text) => ({ label, text })));
  const examples = {
    classes: classes.length,
    labels: rows.map(({ label }) => label),
    weights: rows.map(() => 1),
    features: async (i) => hashNgrams(rows[i].text),
  };
  const state = await fitNgrams(examples, 0);
  return (text) => scoreNgrams(hashNgrams(text), state);
}

test("any text gives distinct buckets in rising order, and finite scores", async () => {
  const score = await learned([
    ["a b", "a c"],
    ["x y", "x z"],
  ]);
  const text = fc.string({
    unit: fc.oneof(
      fc.constantFrom(" ", "\n", "A", "\u0301"),
      fc.string({ unit: "binary", maxLength: 1 }),
    ),
  });
  const property = fc.property(text, (typed) => {
    const found = buckets(typed);
    return (
      found.every((bucket, i) => bucket > (found[i - 1] ?? -1) && bucket < 2 ** 20) &&
      score(typed).every(Number.isFinite)
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("numbers, spacing, empty lines and Unicode form make no difference", () => {
  expect(buckets("Konto 4711\r\n\r\n  Gru\u0308ße   ﬁx\n")).toEqual(
    buckets("Konto 9032\nGrüße fix"),
  );
});

test("a page's words are joined line by line", () => {
  const words = [
    ["To:", 0],
    ["Ann", 0],
    ["Hello", 3],
  ].map(([text, line]) => ({ text, line }));
  expect(textOf(words)).toBe("To: Ann\nHello");
});

const filler = "we have looked into the matter and will write again soon ".repeat(6);
test.each([
  [
    "wording, through OCR errors",
    ["invoice total due", "invoice amount due"],
    ["dear sir yours", "dear madam yours"],
    "lnvoice totai",
  ],
  [
    "a script without spaces",
    ["請求書合計金額", "請求書支払期限"],
    ["拝啓時下ますます", "拝啓貴社ますます"],
    "御請求書",
  ],
  [
    "where a word stands",
    [`memo ${filler} report`, `memo a ${filler} report`],
    [`report ${filler} memo`, `report a ${filler} memo`],
    `memo so ${filler} report too`,
  ],
  [
    "the shape of words never seen",
    ["AB: CDE\nFG: HIJ", "KL: MNO\nPQ: RST"],
    ["ab cde fg hij", "kl mno pq rst"],
    "ÜV: WXZ",
  ],
])("tells classes by %s", async (_, own, other, text) => {
  expect(argmax((await learned([other, own]))(text))).toBe(1);
});

test("sketches of texts that share their wording lie nearer", () => {
  const sketch = (text) => sketchNgrams(hashNgrams(text), 512);
  const cosine = (a, b) => sketch(a).reduce((sum, value, i) => sum + value * sketch(b)[i], 0);
  expect(cosine("Invoice for paper and toner", "Invoice for toner and pens")).toBeGreaterThan(0.6);
  expect(cosine("Invoice for paper and toner", "MINUTES OF THE CLUB")).toBeLessThan(0.2);
});
