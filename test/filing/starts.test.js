import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { traitsOf } from "../../dist/filing/likeness.js";
import { splitModel } from "../../dist/filing/split-model.js";
import {
  doubtsIn,
  rangesOf,
  startsByContent,
  startsBySeparator,
} from "../../dist/filing/starts.js";
import { wordingOf } from "../../dist/filing/wording.js";
import { GLANCE } from "../../dist/pages/page.js";
import { seeded } from "../../dist/stats/random.js";

const firsts = (starts) => rangesOf(starts).map(({ pages }) => pages[0]);

/** A page of these lines from the top down, with enough other words not to be sparse. */
function look(lines, seed, { glance = null, ...more } = {}) {
  const random = seeded(seed);
  const filler = Array.from({ length: 30 }, () => Math.floor(1e4 + 9e4 * random())).join(" ");
  const words = [...lines, filler].flatMap((text, line) =>
    text.split(" ").map((word, i) => ({ text: word, line, left: i / 40, top: 0.05 + line / 40 })),
  );
  const read = { ...wordingOf(words), ...traitsOf(glance, words) };
  return { ...read, firstness: 0, label: null, stamps: [], ...more };
}
const chances = (pages, sides) => startsByContent(pages, splitModel().weights, sides);
const cut = (pages, sides) => firsts(chances(pages, sides));

/** Bare paper with a punch hole in its left margin, so many pixels down. */
function punched(top) {
  const data = new Uint8Array(GLANCE.width * GLANCE.height).fill(255);
  for (let y = top; y < top + 8; y++) data.fill(0, y * GLANCE.width + 6, y * GLANCE.width + 14);
  return { ...GLANCE, data };
}

test("every page is in exactly one part, and no part is empty", () => {
  const anyStarts = fc.array(fc.double({ min: 0, max: 1, noNaN: true }), { minLength: 1 });
  const property = fc.property(anyStarts, (starts) => {
    const parts = rangesOf(starts).map(({ pages }) => pages);
    expect(parts.flat()).toEqual(starts.map((_, i) => i + 1));
    expect(parts).not.toContainEqual([]);
  });
  fc.assert(property, { seed: 1 });
});

test("a doubt marks the documents on both sides of it, and no others", () => {
  const starts = [1, 0.99, 0.85, 0.99, 0.15, 0.99, 0.01];
  expect(rangesOf(starts).map(({ doubtful }) => doubtful)).toEqual([
    false,
    true,
    true,
    true,
    false,
  ]);
  expect(doubtsIn(starts)).toEqual([3, 5]);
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

  test("a stamped number ties pages across one whose stamp is unread", () => {
    const stamped = (stamps, i) => look([], 10 + i, { firstness: 0.5, stamps });
    expect(cut([["83624082"], [], ["83624084"], ["50120199"]].map(stamped))).toEqual([1, 4]);
  });

  test("marks in the margins hold pages together, unless every page has them", () => {
    const batch = (holeOf) =>
      Array.from({ length: 18 }, (_, i) => look([], 10 + i, { glance: punched(holeOf(i)) }));
    expect(cut(batch((i) => 20 + 40 * Math.floor(i / 3)))).toEqual([1, 4, 7, 10, 13, 16]);
    const clean = Array.from({ length: 18 }, (_, i) => look([], 10 + i));
    expect(chances(batch(() => 100))).toEqual(chances(clean));
  });

  test("text that only two pages share holds them together, though no word is read alike", () => {
    const unsure = (lines, seed) => look(lines, seed, { firstness: 0.3 });
    const pages = Array.from({ length: 12 }, (_, i) => unsure([], 10 + i));
    pages[5] = unsure(["Montclair newspaper advertising schedules, northeastern territories"], 15);
    pages[6] = unsure(["Montclalr newspapen advertisinq schedulez, northeasterm territoriez"], 16);
    expect(cut(pages)).toEqual([1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12]);
  });

  test("a repeated page stays with its document but in doubt, unless it is one of a stack", () => {
    const letter = (seed) => look(["Dear Sir", "Yours sincerely"], seed, { firstness: 1 });
    const starts = chances([letter(1), letter(2), letter(2), letter(3)]);
    expect([firsts(starts), doubtsIn(starts)]).toEqual([[1, 2, 4], [3]]);
    expect(cut([letter(2), letter(2), letter(2)])).toEqual([1, 2, 3]);
  });

  test("any batch gets chances, also of pages without words or pixels", () => {
    const empty = { ...look([], 1), ...wordingOf([]), ...traitsOf(null, []) };
    const page = fc
      .tuple(fc.array(fc.string({ unit: "binary" })), fc.nat(5), fc.nat(280))
      .map(([lines, seed, top]) => look(lines, seed, { glance: punched(top) }));
    const batches = fc.array(fc.oneof(page, fc.constantFrom(empty, null)), { maxLength: 30 });
    const property = fc.property(batches, (pages) => {
      expect(chances(pages).filter((chance) => chance >= 0 && chance <= 1)).toHaveLength(
        pages.length,
      );
    });
    fc.assert(property, { seed: 1, numRuns: 20 });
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
