import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitModel } from "../../dist/filing/split-model.js";
import { rangesOf, startsByContent, startsBySeparator } from "../../dist/filing/starts.js";
import { wordingOf } from "../../dist/filing/wording.js";

const firsts = (starts) => rangesOf(starts).map(({ pages }) => pages[0]);

/** A page of these lines from the top down, with enough other words not to be sparse. */
function look(lines, seed, more = {}) {
  const filler = Array.from({ length: 30 }, (_, i) => 1000 + 100 * seed + i).join(" ");
  const words = [...lines, filler].flatMap((text, line) =>
    text.split(" ").map((word, i) => ({ text: word, line, left: i / 40, top: 0.05 + line / 40 })),
  );
  return { ...wordingOf(words), firstness: 0, label: null, stamps: [], ...more };
}
const cut = (pages, sides) => firsts(startsByContent(pages, splitModel().weights, sides));

test("every page is in exactly one part, and no part is empty", () => {
  const chances = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { minLength: 1 });
  const property = fc.property(chances, (starts) => {
    const parts = rangesOf(starts).map(({ pages }) => pages);
    expect(parts.flat()).toEqual(starts.map((_, i) => i + 1));
    expect(parts).not.toContainEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test("a doubt marks the documents on both sides of it, and no others", () => {
  const doubts = rangesOf([1, 0.99, 0.6, 0.95, 0.4, 0.9]).map(({ doubtful }) => doubtful);
  expect(doubts).toEqual([false, true, true, true, false]);
});

describe("by content", () => {
  test.each([
    ["Page 2 of 3", { page: 2, of: 3 }],
    ["Mr. Cave, May 3, Page Two", { page: 2 }],
    ["Seite 1 von 2", { page: 1, of: 2 }],
    ["- 4 -", { page: 4 }],
    ["2/5", { page: 2, of: 5 }],
    ["12/05", undefined],
    ["as we have said more than once in the report, on page 3 and elsewhere", undefined],
  ])("%j is read as a page number, or not", (line, numbered) => {
    expect(look([line], 1).numbered).toEqual(numbered);
  });

  test("page numbers tell invoices of one sender apart", () => {
    const head = ["Harbour Trading Company Limited", "Invoice"];
    const numbers = ["1 of 2", "2 of 2", "1 of 1", "1 of 3", "2 of 3", "3 of 3"];
    expect(cut(numbers.map((n, i) => look([...head, `Page ${n}`], i + 1)))).toEqual([1, 3, 4]);
  });

  test("a stack of one form is not one document", () => {
    const front = (seed) =>
      look(["Application holiday absence surname office period reason signed deputy"], seed);
    const back = (seed) =>
      look(["Notes", "which apply whenever leave exceeds thirty working dates"], seed, {
        firstness: -1,
      });
    expect(cut([front(1), front(2), back(3), front(4), back(5)])).toEqual([1, 2, 4]);
  });

  test("stamped numbers hold pages together, unless they run through the whole batch", () => {
    const stamped = (numbers) =>
      numbers.map((n, i) => look([], 10 + i, { firstness: 0.5, stamps: [String(n)] }));
    expect(cut(stamped([50120199, 50120200, 58120201, 83624082, 83624083]))).toEqual([1, 4]);
    expect(cut(stamped(Array.from({ length: 20 }, (_, i) => 83624000 + i)))).toHaveLength(20);
  });

  test("another of the user's classes tips an unsure page", () => {
    const pages = (label) => [look([], 1, { label: "a" }), look([], 2, { firstness: -0.7, label })];
    expect([null, "a", "b"].map((label) => cut(pages(label)))).toEqual([[1], [1], [1, 2]]);
  });

  test("blank pages stay with the document before them, or else the first", () => {
    const letter = (seed) => look(["Dear Sir", "Yours sincerely"], seed, { firstness: 1 });
    expect(cut([null, letter(1), null, null, letter(2), null])).toEqual([1, 5]);
    expect(cut([null, null])).toEqual([1]);
    expect(cut([letter(1), letter(2), letter(3)], 2)).toEqual([1, 3]);
  });
});

describe("by separator", () => {
  const starts = (pages, sides) =>
    startsBySeparator(
      [...pages].map((page) => page === "_"),
      sides,
    );

  test.each([
    ["ab_c_de", undefined, [1, 4, 6]],
    ["_a_b_", undefined, [1, 4]],
    ["a__b", undefined, [1, 4]],
    ["a_b___cd__e_", undefined, [1, 7, 11]],
    ["a_b_", 2, [1]],
    ["a_b___cd", 1, [1, 3, 7]],
    ["___", undefined, [1]],
  ])("%s with sides %s", (pages, sides, expected) => {
    expect(firsts(starts(pages, sides))).toEqual(expected);
    expect(rangesOf(starts(pages, sides)).some(({ doubtful }) => doubtful)).toBe(false);
  });

  test("blanks that may as well be backs give doubtful cuts", () => {
    expect(rangesOf(starts("a_b_"))).toMatchObject([{ doubtful: true }, { doubtful: true }]);
  });
});
