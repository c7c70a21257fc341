import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";

export type Pdfium = WrappedPdfiumModule;

let loading: Promise<Pdfium> | undefined;

export function loadPdfium(): Promise<Pdfium> {
  loading ??= (async () => {
    const path = createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm");
    const pdfium = await init({ wasmBinary: readFileSync(path), print() {}, printErr() {} });
    pdfium.PDFiumExt_Init();
    return pdfium;
  })();
  return loading;
}

/** PDFium's memory. Any call may replace these views, so take them anew after each. */
export function heap(pdfium: Pdfium) {
  return pdfium.pdfium as unknown as {
    HEAPU8: Uint8Array;
    HEAP32: Int32Array;
    HEAPF32: Float32Array;
  };
}

/** Lends `use` the address of `length` bytes of PDFium's memory. */
export function withMemory<T>(pdfium: Pdfium, length: number, use: (address: number) => T): T {
  const { malloc, free } = pdfium.pdfium.wasmExports;
  const address = malloc(length);
  if (!address) throw new Error("it needs too much memory");
  try {
    return use(address);
  } finally {
    free(address);
  }
}

export function objectsOf(pdfium: Pdfium, page: number): number[] {
  const length = pdfium.FPDFPage_CountObjects(page);
  return Array.from({ length }, (_, i) => pdfium.FPDFPage_GetObject(page, i));
}

const [IMAGE_OBJECT, FORM_OBJECT] = [3, 5];

/** The object if it is an image, or the images that it groups. */
export function imagesIn(pdfium: Pdfium, object: number): number[] {
  const type = pdfium.FPDFPageObj_GetType(object);
  if (type !== FORM_OBJECT) return type === IMAGE_OBJECT ? [object] : [];
  return Array.from({ length: pdfium.FPDFFormObj_CountObjects(object) }, (_, i) =>
    imagesIn(pdfium, pdfium.FPDFFormObj_GetObject(object, i)),
  ).flat();
}
