// Writes the inputs of matrix.js, once. Each set of pages lies there in three forms: a plain folder, a
// manifest for 2 classes and one for 200, and a PDF of them all.
import { existsSync } from "node:fs";
import { link, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { textPdf, toPng } from "../test/support/pages.js";
import { TEMPLATES, templatePage } from "./matrix-pages.js";

/** Examples, which models learn from, are numbered from here, so that none is among the pages. */
export const FIRST_EXAMPLE = 1_000_000;

/** A grey PNG as a page for `textPdf`. PDF can unpack a PNG's rows, so nothing is coded again. */
function pageOfPng(png) {
  const chunks = [];
  for (let at = 8; at < png.length; at += 12 + png.readUInt32BE(at)) {
    if (png.toString("latin1", at + 4, at + 8) === "IDAT")
      chunks.push(png.subarray(at + 8, at + 8 + png.readUInt32BE(at)));
  }
  const [width, height] = [png.readUInt32BE(16), png.readUInt32BE(20)];
  const entries =
    `/Subtype/Image/Width ${width}/Height ${height}/ColorSpace/DeviceGray/BitsPerComponent 8` +
    `/Filter/FlateDecode/DecodeParms<</Predictor 15/Columns ${width}>>`;
  const image = { entries, data: Buffer.concat(chunks) };
  return { width: 612, height: 792, content: "612 0 0 792 0 0 cm /Scan Do", image };
}

/** Gives the paths of a set of pages below `root`, and makes it if it is not there. */
export async function pageSet(root, { pages, dpi, first = 0 }) {
  const name = `${first ? "examples" : "pages"}-${pages}-at-${dpi}`;
  const folder = join(root, name);
  const numbers = Array.from({ length: pages }, (_, i) => first + i);
  const files = numbers.map((number) => join(folder, `${number}.png`));
  const manifest = (classes) => `${folder}-in-${classes}.csv`;
  const set = { folder, manifest, batch: `${folder}.pdf` };
  if (existsSync(set.batch)) return set;

  const drawn = join(root, `drawn-at-${dpi}`);
  for (const path of [folder, drawn]) await mkdir(path, { recursive: true });
  const sheets = [];
  for (const [i, number] of numbers.entries()) {
    const original = join(drawn, `${number}.png`);
    if (!existsSync(original)) await writeFile(original, await toPng(templatePage(number), dpi));
    if (!existsSync(files[i])) await link(original, files[i]);
    sheets.push(pageOfPng(await readFile(original)));
  }
  for (const classes of [2, TEMPLATES]) {
    const rows = numbers.map((number) => `${name}/${number}.png,kind ${number % classes}\n`);
    await writeFile(manifest(classes), `path,label\n${rows.join("")}`);
  }
  await writeFile(set.batch, textPdf(sheets));
  return set;
}
