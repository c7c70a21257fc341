import { checkLimit } from "../../limits.js";
import type { Size } from "../../page.js";
import { framed, isGrey } from "../../resample.js";
import { cutShort, type File, tail } from "../file.js";
import { atLevel, renderer } from "../pyramid.js";
import type { Picture, Reader } from "../reader.js";
import { checkPage, isBare } from "./damage.js";
import { copyPages, openDocument } from "./document.js";
import { heap, imagesIn, loadPdfium, objectsOf, type Pdfium, withMemory } from "./pdfium.js";
import { textLayer } from "./text-layer.js";

const PIXELS_A_POINT = 300 / 72;
/** One drawing at least this long serves every smaller size. */
const LEAST_LENGTH = 1000;
/** PDFium keeps all that it has read until the document is closed, so it is opened anew. */
const MOST_BYTES_KEPT = 16e6;
const [GREY, BGR] = [1, 2];
const [WITH_ANNOTATIONS, AS_RGB] = [0x01, 0x10];

export async function openPdf(file: File, password?: string): Promise<Reader> {
  // PDFium would rebuild what it can of half a file, and draw the rest as white.
  const ending = tail(file, 1 << 18).toString("latin1");
  const marker = ending.lastIndexOf("%%EOF");
  if (marker < 0 || /\d obj/.test(ending.slice(marker))) throw cutShort(file.name);
  const pdfium = await loadPdfium();
  let document = openDocument(pdfium, file, password);
  let current = { index: -1, page: 0 };
  const leave = () => {
    if (current.page) pdfium.FPDF_ClosePage(current.page);
    current = { index: -1, page: 0 };
    if (document.bytesRead() < MOST_BYTES_KEPT) return;
    const fresh = openDocument(pdfium, file, password);
    document.close();
    document = fresh;
  };
  const turnTo = (index: number) => {
    if (current.index !== index) {
      leave();
      current = { index, page: pdfium.FPDF_LoadPage(document.handle, index) };
    }
    if (!current.page) throw new Error("the page cannot be found");
    return current.page;
  };

  async function sheet(index: number): Promise<Picture> {
    checkLimit(file.name, largestImage(pdfium, turnTo(index)), "pixels on a page");
    const size = sizeOf(pdfium, turnTo(index));
    const coarsest = Math.floor(Math.log2(Math.max(size.width, size.height) / LEAST_LENGTH));
    let checked: Promise<void> | undefined;
    const verify = () => {
      const page = turnTo(index);
      checked ??= checkPage(pdfium, document, index, page);
      return checked;
    };
    const paint = async (target: Size, channels: 1 | 3) => {
      const data = draw(pdfium, turnTo(index), target, channels);
      if (isBare(data)) await verify();
      return { ...target, data };
    };
    const decode = async (level: number) => framed(await paint(atLevel(size, level), 1));
    return {
      size,
      render: renderer({ ...size, coarsest, decode }),
      verify,
      text: async () => textLayer(pdfium, turnTo(index)),
      async samples() {
        checkLimit(file.name, 3 * size.width * size.height, "samples copied");
        const colour = await paint(size, 3);
        if (!isGrey(colour.data)) return { ...colour, channels: 3 };
        return { ...(await paint(size, 1)), channels: 1 };
      },
    };
  }

  return {
    pageCount: pdfium.FPDF_GetPageCount(document.handle),
    encrypted: document.encrypted,
    sheet,
    cut(indices, decrypt) {
      leave();
      return copyPages(pdfium, document, indices, document.encrypted && !decrypt);
    },
    close() {
      if (current.page) pdfium.FPDF_ClosePage(current.page);
      document.close();
    },
  };
}

function sizeOf(pdfium: Pdfium, page: number): Size {
  const pixels = (points: number) => Math.max(1, Math.round(points * PIXELS_A_POINT));
  const width = pixels(pdfium.FPDF_GetPageWidthF(page));
  return { width, height: pixels(pdfium.FPDF_GetPageHeightF(page)) };
}

/** In pixels. */
function largestImage(pdfium: Pdfium, page: number): number {
  const images = objectsOf(pdfium, page).flatMap((object) => imagesIn(pdfium, object));
  return withMemory(pdfium, 8, (out) =>
    images.reduce((most, image) => {
      if (!pdfium.FPDFImageObj_GetImagePixelSize(image, out, out + 4)) return most;
      const { HEAP32 } = heap(pdfium);
      return Math.max(most, HEAP32[out / 4]! * HEAP32[out / 4 + 1]!);
    }, 0),
  );
}

function draw(pdfium: Pdfium, page: number, { width, height }: Size, channels: 1 | 3): Uint8Array {
  const length = channels * width * height;
  const [format, order] = channels === 1 ? [GREY, 0] : [BGR, AS_RGB];
  return withMemory(pdfium, length, (address) => {
    heap(pdfium).HEAPU8.fill(255, address, address + length);
    const bitmap = pdfium.FPDFBitmap_CreateEx(width, height, format, address, channels * width);
    if (!bitmap) throw new Error("the page cannot be drawn");
    pdfium.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | order);
    pdfium.FPDFBitmap_Destroy(bitmap);
    return heap(pdfium).HEAPU8.slice(address, address + length);
  });
}
