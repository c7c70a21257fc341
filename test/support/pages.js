// Synthetic documents for tests and the demo. A page is described once, as PDF drawing operators
// in PDFium's built-in fonts, so it looks the same on a machine that has no fonts.
//
//   await pngPage("invoice", 3)                      a PNG; the same kind and seed, the same page
//   await pngPage("letter", 3, { language: "deu", dpi: 200 })
//   textPdf([page("letter", 1), page("form", 2)])    a PDF with a text layer
//   await scanPdf([png, png]);  await tiff([png, png]);  await blankPng()
//   await writeExamples(folder, { count: 5 })        a folder a class
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { init } from "@embedpdf/pdfium";
import sharp from "sharp";
import { KINDS, page } from "./page-kinds.js";

export { KINDS, page };

/** A page of this kind as a grey PNG. Options are those of `page`, and `dpi`. */
export function pngPage(kind, seed = 0, { dpi = 100, ...options } = {}) {
  return toPng(page(kind, seed, options), dpi);
}

/** An empty sheet. */
export function blankPng({ dpi = 100 } = {}) {
  return toPng(page("blank"), dpi);
}

/** Writes `count` PNGs of each kind to `folder/<kind>/`, and gives `{ path, label }` for each. */
export async function writeExamples(folder, options = {}) {
  const { kinds = KINDS, count = 5, firstSeed = 0, ...rest } = options;
  const examples = [];
  for (const label of kinds) {
    await mkdir(join(folder, label), { recursive: true });
    for (let seed = firstSeed; seed < firstSeed + count; seed++) {
      const path = join(folder, label, `${seed}.png`);
      await writeFile(path, await pngPage(label, seed, rest));
      examples.push({ path, label });
    }
  }
  return examples;
}

const FONTS = ["Helvetica", "Helvetica-Bold", "Times-Roman", "Times-Bold", "Courier"];

/**
 * A PDF of pages `{ width, height, content, rotate?, image? }`, as `page` makes them. `image` is
 * `{ entries, data }`, which `content` draws as /Scan.
 */
export function textPdf(pages) {
  const objects = ["<</Type/Catalog/Pages 2 0 R>>", ""];
  const add = (object) => `${objects.push(object)} 0 R`;
  const stream = (entries, data) =>
    add(`<<${entries}/Length ${data.length}>>\nstream\n${data.toString("latin1")}\nendstream`);
  const font = (name) => `<</Type/Font/Subtype/Type1/BaseFont/${name}/Encoding/WinAnsiEncoding>>`;
  const fonts = add(`<<${FONTS.map((name) => `/${name} ${add(font(name))}`).join("")}>>`);
  const kids = pages.map(({ width, height, content, rotate = 0, image }) => {
    const scan = image ? `/XObject<</Scan ${stream(image.entries, image.data)}>>` : "";
    const contents = stream("/Filter/FlateDecode", deflateSync(Buffer.from(content, "latin1")));
    return add(
      `<</Type/Page/Parent 2 0 R/MediaBox[0 0 ${width} ${height}]/Rotate ${rotate}` +
        `/Resources<</Font ${fonts}${scan}>>/Contents ${contents}>>`,
    );
  });
  objects[1] = `<</Type/Pages/Count ${kids.length}/Kids[${kids.join(" ")}]>>`;
  let file = "%PDF-1.7\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, i) => {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${i + 1} 0 obj\n${object}\nendobj\n`;
  });
  const trailer = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${file.length}`;
  return Buffer.from(`${file}${table}${trailer}\n%%EOF\n`, "latin1");
}

/** A picture as a page for `textPdf`, with `over`'s operators drawn on top of it. */
export async function scanPage(picture, { dpi = 100, over = "" } = {}) {
  const grey = sharp(picture).toColourspace("b-w").jpeg({ quality: 85 });
  const { data, info } = await grey.toBuffer({ resolveWithObject: true });
  const [width, height] = [info.width, info.height].map((pixels) => (pixels * 72) / dpi);
  const entries =
    `/Subtype/Image/Width ${info.width}/Height ${info.height}` +
    "/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/DCTDecode";
  const content = `q ${width} 0 0 ${height} 0 0 cm /Scan Do Q\n${over}`;
  return { width, height, content, image: { entries, data } };
}

/** A PDF of one picture a page, with no text layer. */
export async function scanPdf(pictures, options) {
  return textPdf(await Promise.all(pictures.map((picture) => scanPage(picture, options))));
}

/**
 * A grey TIFF of one picture a page, of any sizes. `fields` adds or replaces `{ tag: value }`.
 * A picture may come compressed already, as `{ width, height, strip }`.
 */
export async function tiff(pictures, fields = {}) {
  const strips = new Map();
  for (const picture of new Set(pictures)) {
    if (picture.strip) continue;
    const grey = sharp(picture).toColourspace("b-w").raw();
    const { data, info } = await grey.toBuffer({ resolveWithObject: true });
    strips.set(picture, { ...info, strip: deflateSync(data) });
  }
  const parts = [Buffer.from("II*\0\x08\0\0\0", "latin1")];
  let offset = 8;
  pictures.forEach((picture, index) => {
    const { width, height, strip } = strips.get(picture) ?? picture;
    const own = { 256: width, 257: height, 258: 8, 259: 8, 262: 1, 273: 0, 278: height };
    const entries = Object.entries({ ...own, 279: strip.length, ...fields });
    const directory = Buffer.alloc(6 + 12 * entries.length);
    directory.writeUInt16LE(entries.length);
    entries.forEach(([tag, value], i) => {
      directory.writeUInt16LE(Number(tag), 2 + 12 * i);
      directory.writeUInt16LE(4, 4 + 12 * i);
      directory.writeUInt32LE(1, 6 + 12 * i);
      directory.writeUInt32LE(tag === "273" ? offset + directory.length : value, 10 + 12 * i);
    });
    const padding = Buffer.alloc(strip.length % 2);
    offset += directory.length + strip.length + padding.length;
    if (index < pictures.length - 1) directory.writeUInt32LE(offset, directory.length - 4);
    parts.push(directory, strip, padding);
  });
  return Buffer.concat(parts);
}

let loading;

/** Lends `use` PDFium and the handle of this PDF. */
async function withDocument(bytes, use) {
  loading ??= readFile(createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm"))
    .then((wasmBinary) => init({ wasmBinary }))
    .then((pdfium) => {
      pdfium.PDFiumExt_Init();
      return pdfium;
    });
  const pdfium = await loading;
  const address = pdfium.pdfium.wasmExports.malloc(bytes.length);
  pdfium.pdfium.HEAPU8.set(bytes, address);
  const document = pdfium.FPDF_LoadMemDocument(address, bytes.length, "");
  const result = use(pdfium, document);
  pdfium.FPDF_CloseDocument(document);
  pdfium.pdfium.wasmExports.free(address);
  return result;
}

/** Any page that `textPdf` takes, as a grey PNG. */
export async function toPng(sheet, dpi = 100) {
  const [width, height] = [sheet.width, sheet.height].map((side) => Math.round((side * dpi) / 72));
  const pixels = await withDocument(textPdf([sheet]), (pdfium, document) => {
    const handle = pdfium.FPDF_LoadPage(document, 0);
    const bitmap = pdfium.FPDFBitmap_Create(width, height, 0);
    pdfium.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xffffffff);
    pdfium.FPDF_RenderPageBitmap(bitmap, handle, 0, 0, width, height, 0, 0);
    const start = pdfium.FPDFBitmap_GetBuffer(bitmap);
    const copy = pdfium.pdfium.HEAPU8.slice(start, start + 4 * width * height);
    pdfium.FPDFBitmap_Destroy(bitmap);
    pdfium.FPDF_ClosePage(handle);
    return copy;
  });
  return sharp(pixels, { raw: { width, height, channels: 4 } })
    .extractChannel(1)
    .png({ compressionLevel: 3 })
    .toBuffer();
}

/** The same PDF, encrypted with AES-256. An empty `password` opens without asking. */
export function lockedPdf(bytes, password) {
  return withDocument(bytes, (pdfium, document) => {
    pdfium.EPDF_SetEncryption(document, password, "owner", 0);
    const writer = pdfium.PDFiumExt_OpenFileWriter();
    pdfium.PDFiumExt_SaveAsCopy(document, writer);
    const size = pdfium.PDFiumExt_GetFileWriterSize(writer);
    const address = pdfium.pdfium.wasmExports.malloc(size);
    pdfium.PDFiumExt_GetFileWriterData(writer, address, size);
    const locked = Buffer.from(pdfium.pdfium.HEAPU8.subarray(address, address + size));
    pdfium.pdfium.wasmExports.free(address);
    pdfium.PDFiumExt_CloseFileWriter(writer);
    return locked;
  });
}
