import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";
import { MOST_HEAP_KEPT } from "../../limits.js";

export type Pdfium = WrappedPdfiumModule;

let loading: Promise<Pdfium> | undefined;

/** One instance serves every document, until it crashes or grows large. */
export async function loadPdfium(): Promise<Pdfium> {
  if (loading && heap(await loading).HEAPU8.length > MOST_HEAP_KEPT) loading = undefined;
  loading ??= start();
  return loading;
}

async function start(): Promise<Pdfium> {
  const path = createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm");
  const pdfium = await init({ wasmBinary: readFileSync(path), print() {}, printErr() {} });
  pdfium.PDFiumExt_Init();
  let crash: unknown;
  // After a crash its memory cannot be trusted: it closes nothing more, and refuses all else.
  const guard =
    (name: string, call: (...values: unknown[]) => unknown) =>
    (...values: unknown[]) => {
      if (crash && name.includes("_Close")) return;
      if (crash) throw crash;
      try {
        return call(...values);
      } catch (error) {
        loading = undefined;
        crash = heap(pdfium).HEAPU8.length > MOST_HEAP_KEPT ? outOfMemory() : error;
        throw crash;
      }
    };
  const calls = Object.entries(pdfium).map(([name, member]) => [
    name,
    typeof member === "function" ? guard(name, member as never) : member,
  ]);
  return Object.fromEntries(calls);
}

const outOfMemory = () => new Error("out of memory");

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
  if (!address) throw outOfMemory();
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
