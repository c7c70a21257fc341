import { readFileSync } from "node:fs";
import { lazyPage } from "../../dist/pages/lazy-page.js";
import { openScan } from "../../dist/pages/scan.js";

export const fixture = (name) =>
  readFileSync(new URL(`../fixtures/formats/${name}`, import.meta.url));

/** Lends `use` the scan of these bytes. */
export async function withScan(bytes, use, { name = "scan.bin", password } = {}) {
  const scan = await openScan({ name, bytes }, { password });
  try {
    return await use(scan);
  } finally {
    scan.close();
  }
}

/** Lends `use` the first page of these bytes, as streams see it. */
export function withPage(bytes, use, reading = {}) {
  const whole = { languages: ["eng"], ocr: "lines", turn: true, ...reading };
  return withScan(bytes, async (scan) => use(lazyPage(await scan.sheet(1), 1, whole)));
}

/** Words as text, a line each. */
export const linesOf = (words) => {
  const lines = [];
  for (const { text, line } of words) lines[line] = [...(lines[line] ?? []), text];
  return lines.map((line) => line.join(" ")).join("\n");
};

/** The share of the words of `text` that were read exactly. */
export function recall(words, text) {
  const found = words.map((word) => word.text);
  const take = (word) => found.includes(word) && found.splice(found.indexOf(word), 1);
  const expected = text.match(/\S+/g);
  return expected.filter(take).length / expected.length;
}

/** One page's size, its words, and its pixels at `size`. */
export function read(bytes, { page = 1, size = { width: 96, height: 128 }, ...options } = {}) {
  const use = async (scan) => {
    const sheet = await scan.sheet(page);
    const grey = sheet.size && (await sheet.render(size));
    return { format: scan.format, size: sheet.size, grey, words: await sheet.text() };
  };
  return withScan(bytes, use, options);
}

/** The mean absolute difference of two pictures, in grey levels. */
export function difference(a, b) {
  return a.data.reduce((sum, value, i) => sum + Math.abs(value - b.data[i]), 0) / b.data.length;
}
