import fc from "fast-check";
import { distance } from "fastest-levenshtein";
import { describe, expect, test } from "vitest";
import { lazyPage } from "../../src/pages/lazy-page.js";
import { openScan } from "../../src/pages/scan.js";
import { argmax } from "../../src/stats/calibration.js";
import { isOn, matches, parseChain, writeChain } from "../../src/streams/keywords/chain.js";
import { chainsOf, findChains, keywords } from "../../src/streams/keywords/index.js";
import { lexicon, tolerance } from "../../src/streams/keywords/lexicon.js";
import { unpackTokens } from "../../src/streams/keywords/tokens.js";
import { KINDS, page } from "../support/pages.js";

const streamWith = (settings = {}) => keywords.streams(keywords.settings.parse(settings))[0];

async function extract(text) {
  const scan = await openScan({ name: "page.txt", bytes: Buffer.from(text) });
  return streamWith()
    .extract(lazyPage(await scan.sheet(1), 1, {}))
    .finally(scan.close);
}

/** Trains on `{ class: texts }`. */
async function trained(texts, settings, groupOf = (i) => i) {
  const stream = streamWith(settings);
  const classes = Object.keys(texts);
  const labels = classes.flatMap((name, label) => texts[name].map(() => label));
  const all = Object.values(texts).flat();
  const examples = {
    classes: classes.length,
    labels,
    weights: labels.map(() => 1),
    groups: labels.map((_, i) => groupOf(i)),
    features: (i) => extract(all[i]),
  };
  const state = await stream.fit(examples, { seed: 0, classes });
  const classify = async (text) =>
    classes[argmax((await stream.score(await extract(text), state)).logits)];
  return { state, chains: chainsOf(state), classify };
}

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

test("learns the kinds from three examples, and passes OCR errors", async () => {
  const texts = Object.fromEntries(
    KINDS.map((kind) => [kind, times(3, (i) => page(kind, i).text)]),
  );
  const { classify } = await trained(texts);
  for (const kind of KINDS) {
    // Every word that could be matched exactly is damaged or taken out.
    const damaged = page(kind, 50).text.replace(/\w+/g, (word) =>
      word.length < 5 ? "" : `0${word.slice(1)}`,
    );
    expect(await classify(damaged)).toBe(kind);
  }
});

test("takes one word where one is enough, and a chain where only the arrangement differs", async () => {
  const { chains, classify, state } = await trained({
    credit: times(5, (i) => `credit note ${i}\ndebit card`),
    debit: times(5, (i) => `debit note ${i}\ncredit card`),
    memo: times(5, (i) => `memorandum ${i}`),
  });
  expect(chains.filter(({ label }) => label === 2).map(({ words }) => words)).toEqual([
    ["memorandum"],
  ]);
  expect(chains.find(({ label }) => label === 0)).toMatchObject({
    words: { length: 2 },
    recall: 1,
  });
  expect(await classify("Credit Note: 77\nDebit card")).toBe("credit");
  expect(await classify("Debit Note: 77\nCredit card")).toBe("debit");
  const [found] = findChains(await extract("a memorandum"), state);
  expect(found.boxes).toEqual([{ left: Math.fround(1 / 6), top: 0, right: 1, bottom: 1 }]);
});

test("learns and matches within lines that have no spaces", async () => {
  const texts = {
    invoice: ["增值税发票甲方", "上海普通发票联", "电子发票号码12"],
    contract: ["房屋租赁合同书", "劳动合同乙方", "本合同一式两份"],
  };
  const { classify } = await trained(texts, { chains: { invoice: ["收据"] } });
  expect(await classify("北京专用发票存根")).toBe("invoice");
  expect(await classify("采购合同条款")).toBe("contract");
  expect(await classify("合同收据存根")).toBe("invoice");
});

test("keeps no digits, no word of a single document, and no word of its copies", async () => {
  const names = ["okonkwo", "okonkwo", "lindqvist", "tanaka"];
  const texts = {
    payslip: names.map((name) => `payslip 4929123456 ab12cd ٤٩٢٩ ${name}`),
    letter: ["dear sir", "dear madam"],
  };
  const { chains } = await trained(texts, {}, (i) => Math.max(i, 1));
  expect(chains.flatMap(({ words }) => words)).toEqual(["payslip", "dear"]);
});

test("one class, or pages with no words, still give finite scores", async () => {
  const { state, chains } = await trained({ only: ["?!", "..."] });
  expect(chains).toEqual([]);
  const { logits, embedding } = await streamWith().score(await extract("--"), state);
  expect([...logits, ...embedding].every(Number.isFinite)).toBe(true);
});

describe("a chain", () => {
  // A typewriter page of 20 columns and 3 lines.
  const text = "Total amount due 104\nvat\n        Signature";
  test.each([
    ["total amount", true],
    ["total due", false],
    ["due 104", true],
    ["due 105", false],
    [["total", { relation: "same-line" }, "due"], true],
    [["due", { relation: "same-line" }, "total"], false],
    [["total", { relation: "same-line" }, "vat"], false],
    [["total", { relation: "before", between: 3 }, "vat"], true],
    [["total", { relation: "before", between: 2 }, "vat"], false],
    [["total", { relation: "before", width: 0.31 }, "due"], true],
    [["total", { relation: "before", width: 0.29 }, "due"], false],
    [["total", { relation: "above", dx: 0, dy: 0 }, "vat"], true],
    [["vat", { relation: "above" }, "total"], false],
    [["total", { relation: "above" }, "due"], false],
    [["total", { relation: "above", dx: 0.16, dy: 0.34 }, "signature"], true],
    [["total", { relation: "above", dx: 0.14 }, "signature"], false],
    [["total", { relation: "above", dy: 0.32 }, "signature"], false],
    [["amount due", { relation: "above" }, "signatures"], true],
  ])("%j is found: %s", async (written, expected) => {
    const chain = parseChain(written);
    const indexed = lexicon(chain.words)(unpackTokens(await extract(text)));
    expect(matches(chain, indexed).length > 0).toBe(expected);
    expect(parseChain(writeChain(chain))).toEqual(chain);
  });
});

test("the lexicon finds exactly the words within their tolerance", () => {
  const word = fc.string({
    unit: fc.constantFrom("a", "b", "c", "d"),
    minLength: 3,
    maxLength: 12,
  });
  const edit = fc.tuple(fc.nat(11), fc.nat(1), fc.constantFrom("", "a", "x"));
  const check = (known, edits) => {
    const text = edits.reduce(
      (s, [at, cut, put]) => s.slice(0, at) + put + s.slice(at + cut),
      known,
    );
    const { places } = lexicon([known])({ texts: [text] });
    expect(places.has(known)).toBe(distance(known, text) <= tolerance(known));
  };
  fc.assert(fc.property(word, fc.array(edit, { maxLength: 3 }), check), { seed: 5, numRuns: 5000 });
});

describe("a user's chains", () => {
  const texts = {
    invoice: ["invoice total", "invoice total 2"],
    order: ["order total", "order total 2"],
  };

  test("decide even where no example had them", async () => {
    const text = "Pro forma order total";
    expect(await (await trained(texts)).classify(text)).toBe("order");
    const { classify, chains } = await trained(texts, { chains: { invoice: ["Pro-Forma"] } });
    expect(await classify(text)).toBe("invoice");
    expect(await classify("order total")).toBe("order");
    expect(chains[0]).toMatchObject({ words: ["pro", "forma"], origin: "user", recall: 0 });
  });

  test("may be typed loosely", async () => {
    const chains = { Invoice: [["pro", { relation: " Same Line" }, "forma"]], order: "po" };
    expect((await trained(texts, { chains })).chains.slice(0, 2)).toMatchObject([
      { links: [{ relation: "same-line" }], label: 0 },
      { words: ["po"], label: 1 },
    ]);
  });

  test("must name a class", async () => {
    await expect(trained(texts, { chains: { bill: ["due"] } })).rejects.toThrow(
      /"bill".*invoice, order/,
    );
  });

  test.each([
    [""],
    ["?"],
    [[]],
    [["a", { relation: "above" }]],
    [["a", { relation: "near" }, "b"]],
  ])("%j is refused", (chain) =>
    expect(() => streamWith({ chains: { invoice: [chain] } })).toThrow(),
  );
});

test("a chain is on a page just when it has a match there", async () => {
  const word = fc.constantFrom("aa", "bb", "cc");
  const lines = fc.array(fc.array(word, { minLength: 1, maxLength: 4 }), {
    minLength: 1,
    maxLength: 4,
  });
  const link = fc.record({
    relation: fc.constantFrom("same-line", "before", "above"),
    between: fc.nat(3),
  });
  const steps = fc.array(fc.tuple(link, word), { maxLength: 3 });
  const check = async (text, first, rest) => {
    const chain = parseChain([first, ...rest.flat()]);
    const features = await extract(text.map((words) => words.join(" ")).join("\n"));
    const indexed = lexicon(chain.words)(unpackTokens(features));
    expect(isOn(indexed, chain)).toBe(matches(chain, indexed).length > 0);
  };
  await fc.assert(fc.asyncProperty(lines, word, steps, check), { seed: 1, numRuns: 300 });
});
