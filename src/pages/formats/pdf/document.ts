import { randomUUID } from "node:crypto";
import { PagesortError } from "../../../errors.js";
import type { File } from "../file.js";
import { heap, type Pdfium, withMemory } from "./pdfium.js";

const [PASSWORD_ERROR, SECURITY_ERROR] = [4, 5];

export type Document = ReturnType<typeof openDocument>;

/** PDFium asks for the file's bytes as it needs them. */
export function openDocument(pdfium: Pdfium, file: File, given = "") {
  const { addFunction, removeFunction, wasmExports } = pdfium.pdfium;
  let bytesRead = 0;
  const getBlock = addFunction((_: number, offset: number, address: number, length: number) => {
    try {
      heap(pdfium).HEAPU8.set(file.read(offset, length), address);
      bytesRead += length;
      return 1;
    } catch {
      return 0;
    }
  }, "iiiii");
  const access = wasmExports.malloc(12);
  heap(pdfium).HEAP32.set([file.size, getBlock, 0], access / 4);
  // One password is given for a whole folder, in which other files open with none.
  const unlocked = pdfium.FPDF_LoadCustomDocument(access, "");
  const password = unlocked ? "" : given;
  const handle = password ? pdfium.FPDF_LoadCustomDocument(access, password) : unlocked;
  const close = () => {
    if (handle) pdfium.FPDF_CloseDocument(handle);
    wasmExports.free(access);
    removeFunction(getBlock);
  };
  if (!handle) {
    const error = pdfium.FPDF_GetLastError();
    close();
    throw refusal(file.name, error, password);
  }
  bytesRead = 0;
  const encrypted = pdfium.FPDF_GetSecurityHandlerRevision(handle) !== -1;
  return { handle, encrypted, password, bytesRead: () => bytesRead, close };
}

function refusal(name: string, error: number, password: string): Error {
  if (error === SECURITY_ERROR) {
    return new PagesortError("ENCRYPTED", `${name} is locked by a certificate or a plug-in`, {
      remedy: "save an unlocked copy from the program that opens it",
    });
  }
  if (error !== PASSWORD_ERROR) return new Error("its structure is not that of a PDF");
  if (!password) return new PagesortError("ENCRYPTED", `${name} needs a password`);
  return new PagesortError("ENCRYPTED", `${name} does not open with that password`, {
    remedy: "pass the right one with --password",
  });
}

/**
 * A new PDF of these pages, their streams copied as they are. If `lock` is set it is encrypted with
 * AES-256, under the password that opened the original and with the original's permissions.
 */
export function copyPages(
  pdfium: Pdfium,
  from: Document,
  indices: number[],
  lock: boolean,
): Buffer {
  const copy = pdfium.FPDF_CreateNewDocument();
  const writer = pdfium.PDFiumExt_OpenFileWriter();
  try {
    const imported = withMemory(pdfium, 4 * indices.length, (address) => {
      heap(pdfium).HEAP32.set(indices, address / 4);
      return pdfium.FPDF_ImportPagesByIndex(copy, from.handle, address, indices.length, 0);
    });
    if (!imported) throw new Error("its pages cannot be copied");
    const permissions = pdfium.FPDF_GetDocUserPermissions(from.handle);
    if (lock && !pdfium.EPDF_SetEncryption(copy, from.password, randomUUID(), permissions)) {
      throw new PagesortError("INTERNAL", "a part of an encrypted PDF could not be encrypted");
    }
    if (!pdfium.PDFiumExt_SaveAsCopy(copy, writer)) throw new Error("its pages cannot be saved");
    const length = pdfium.PDFiumExt_GetFileWriterSize(writer);
    return withMemory(pdfium, length, (address) => {
      pdfium.PDFiumExt_GetFileWriterData(writer, address, length);
      return Buffer.from(heap(pdfium).HEAPU8.subarray(address, address + length));
    });
  } finally {
    pdfium.PDFiumExt_CloseFileWriter(writer);
    pdfium.FPDF_CloseDocument(copy);
  }
}
