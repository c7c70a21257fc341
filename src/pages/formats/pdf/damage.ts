// PDFium draws what it cannot decode as nothing. So a page that comes out bare must prove that it is.
import { inflateRawSync } from "node:zlib";
import { isWholeJpeg } from "../image.js";
import { copyPages, type Document } from "./document.js";
import { heap, imagesIn, objectsOf, type Pdfium, withMemory } from "./pdfium.js";

/** No fax or JBIG2 coder writes this, but a failed copy or disk leaves it. */
const HOLE = Buffer.alloc(4096);

/** All white or all black, but for a stamp's worth. */
export function isBare(grey: Uint8Array): boolean {
  return [255, 0].some((ground) => {
    let allowed = grey.length / 200;
    for (let i = 0; i < grey.length; i++) if (grey[i] !== ground && --allowed < 0) return false;
    return true;
  });
}

/** Throws if anything that should have been drawn on the page was not. */
export async function checkPage(pdfium: Pdfium, document: Document, index: number, page: number) {
  const objects = objectsOf(pdfium, page);
  for (const image of objects.flatMap((object) => imagesIn(pdfium, object))) {
    const bitsPerPixel = withMemory(pdfium, 28, (metadata) => {
      const known = pdfium.FPDFImageObj_GetImageMetadata(image, page, metadata);
      return known && heap(pdfium).HEAP32[metadata / 4 + 4];
    });
    if (!bitsPerPixel) throw new Error("its picture cannot be decoded");
  }
  const empty = objects.length === 0;
  if (empty && !pdfium.FPDF_DocumentHasValidCrossReferenceTable(document.handle)) {
    throw new Error("its content is missing");
  }
  for (const { entries, data } of streamsOf(copyPages(pdfium, document, [index], false))) {
    const filter = /\/Filter\W+(\w+)/.exec(entries)?.[1];
    if (filter === "DCTDecode") {
      if (!isWholeJpeg(data)) throw new Error("its picture is cut short");
      await (await import("../sharp.js")).checkJpeg(data);
    }
    if ((filter === "CCITTFaxDecode" || filter === "JBIG2Decode") && data.includes(HOLE)) {
      throw new Error("part of its picture is missing");
    }
    // Past the zlib header, so that a wrong checksum is forgiven, as viewers forgive it.
    const plain =
      filter === "FlateDecode" && data.length > 2
        ? inflateRawSync(data.subarray(2), { maxOutputLength: 2 ** 28 })
        : data;
    const isContent = !/\/(Subtype|Length1)/.test(entries);
    if (empty && isContent && /\/\S{1,127}\s+Do\b/.test(plain.toString("latin1"))) {
      throw new Error("its picture is missing");
    }
  }
}

/** The streams in a file as PDFium writes it: each object in the open, with its length. */
function* streamsOf(pdf: Buffer): Generator<{ entries: string; data: Buffer }> {
  const KEYWORD = ">>stream\r\n";
  for (let at = pdf.indexOf(KEYWORD); at >= 0; at = pdf.indexOf(KEYWORD, at)) {
    const entries = pdf.toString("latin1", pdf.lastIndexOf(" 0 obj", at), at);
    const start = at + KEYWORD.length;
    at = start + Number(/\/Length (\d+)/.exec(entries)?.[1] ?? 0);
    yield { entries, data: pdf.subarray(start, at) };
  }
}
