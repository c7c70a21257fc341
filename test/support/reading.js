import { readFileSync } from "node:fs";
import { openScan } from "../../src/pages/scan.js";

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
