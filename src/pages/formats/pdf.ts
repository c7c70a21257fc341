import { PagesortError } from "../../errors.js";
import type { Grey, Size } from "../page.js";
import { framed, toGrey } from "../resample.js";
import { cutShort, type File, tail } from "./file.js";
import { imagesIn, textLayer } from "./pdf-text.js";
import { heap, loadPdfium, type Pdfium, withMemory } from "./pdfium.js";
import { atLevel, renderer } from "./pyramid.js";
import type { Reader } from "./reader.js";

const PIXELS_A_POINT = 300 / 72;
/** One drawing at least this long serves every smaller size. */
const LEAST_LENGTH = 1000;
const [PASSWORD_ERROR, SECURITY_ERROR] = [4, 5];
const [BGRX, WITH_ANNOTATIONS, AS_RGB] = [3, 0x01, 0x10];

export async function openPdf(file: File, password?: string): Promise<Reader> {
  // PDFium would rebuild what it can of half a file, and draw the rest as white.
  if (!/%%EOF(?!.*\d\s+obj\b)/s.test(tail(file, 1 << 16).toString("latin1"))) {
    throw cutShort(file.name);
  }
  const pdfium = await loadPdfium();
  const document = openDocument(pdfium, file, password);
  let current = { index: -1, page: 0 };
  const leave = () => {
    if (current.page) pdfium.FPDF_ClosePage(current.page);
    current = { index: -1, page: 0 };
  };
  const turnTo = (index: number) => {
    if (current.index !== index) {
      leave();
      current = { index, page: pdfium.FPDF_LoadPage(document.handle, index) };
    }
    if (!current.page) throw new Error("the page cannot be found");
    return current.page;
  };
  return {
    pageCount: pdfium.FPDF_GetPageCount(document.handle),
    encrypted: pdfium.FPDF_GetSecurityHandlerRevision(document.handle) !== -1,
    async sheet(index) {
      const page = turnTo(index);
      const pixels = (points: number) => Math.max(1, Math.round(points * PIXELS_A_POINT));
      const width = pixels(pdfium.FPDF_GetPageWidthF(page));
      const height = pixels(pdfium.FPDF_GetPageHeightF(page));
      const size = { width, height };
      const coarsest = Math.floor(Math.log2(Math.max(width, height) / LEAST_LENGTH));
      const decode = (level: number) => framed(draw(pdfium, turnTo(index), atLevel(size, level)));
      return {
        size,
        render: renderer({ ...size, coarsest, decode }),
        text: async () => textLayer(pdfium, turnTo(index)),
      };
    },
    close() {
      leave();
      document.close();
    },
  };
}

/** PDFium asks for the file's bytes as it needs them. */
function openDocument(pdfium: Pdfium, file: File, password = "") {
  const { addFunction, removeFunction, wasmExports } = pdfium.pdfium;
  const getBlock = addFunction((_: number, offset: number, address: number, length: number) => {
    try {
      heap(pdfium).HEAPU8.set(file.read(offset, length), address);
      return 1;
    } catch {
      return 0;
    }
  }, "iiiii");
  const access = wasmExports.malloc(12);
  heap(pdfium).HEAP32.set([file.size, getBlock, 0], access / 4);
  // One password is given for a whole folder, in which other files open with none.
  const handle =
    pdfium.FPDF_LoadCustomDocument(access, password) || pdfium.FPDF_LoadCustomDocument(access, "");
  const close = () => {
    if (handle) pdfium.FPDF_CloseDocument(handle);
    wasmExports.free(access);
    removeFunction(getBlock);
  };
  if (handle) return { handle, close };
  const error = pdfium.FPDF_GetLastError();
  close();
  if (error === PASSWORD_ERROR) {
    const problem = password ? "does not open with that password" : "needs a password";
    const remedy = password ? "pass the right one with --password" : undefined;
    throw new PagesortError("ENCRYPTED", `${file.name} ${problem}`, { remedy });
  }
  if (error === SECURITY_ERROR) {
    throw new PagesortError("ENCRYPTED", `${file.name} is locked by a certificate or a plug-in`, {
      remedy: "save an unlocked copy from the program that opens it",
    });
  }
  throw new Error("its structure is not that of a PDF");
}

function draw(pdfium: Pdfium, page: number, { width, height }: Size): Grey {
  const length = 4 * width * height;
  const data = withMemory(pdfium, length, (address) => {
    heap(pdfium).HEAPU8.fill(255, address, address + length);
    const bitmap = pdfium.FPDFBitmap_CreateEx(width, height, BGRX, address, 4 * width);
    if (!bitmap) throw new Error("the page cannot be drawn");
    pdfium.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | AS_RGB);
    pdfium.FPDFBitmap_Destroy(bitmap);
    return toGrey(heap(pdfium).HEAPU8.subarray(address, address + length), 4);
  });
  if (data.every((value) => value === 255)) checkImages(pdfium, page);
  return { data, width, height };
}

/** PDFium passes over an image that it cannot decode, which would leave a scan white. */
function checkImages(pdfium: Pdfium, page: number): void {
  for (let i = 0, count = pdfium.FPDFPage_CountObjects(page); i < count; i++) {
    for (const image of imagesIn(pdfium, pdfium.FPDFPage_GetObject(page, i))) {
      const bitmap = pdfium.FPDFImageObj_GetBitmap(image);
      if (!bitmap) throw new Error("its picture cannot be decoded");
      pdfium.FPDFBitmap_Destroy(bitmap);
    }
  }
}
