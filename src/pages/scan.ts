import { asError, causeOf, PagesortError } from "../errors.js";
import { openFile, type Source, sha256 } from "./formats/file.js";
import type { Reader, Samples } from "./formats/reader.js";
import { identify } from "./formats/signatures.js";
import { checkLimit } from "./limits.js";
import type { Sheet } from "./page.js";

export type { Samples, Source };

/** An open document. It keeps no page: a sheet's memory goes when the sheet does. */
export interface Scan {
  sha256: string;
  /** One of pdf, tiff, png, jpeg, webp, jpeg2000, bmp, heif and text. */
  format: string;
  pageCount: number;
  encrypted: boolean;
  /** @param number counted from 1 */
  sheet(number: number): Promise<Sheet>;
  /** A page at full size, in its own colour and depth. A PDF is drawn at 300 dpi. */
  samples(number: number): Promise<Samples>;
  /** The file's own bytes, if it is coded just as `encodeHtj2k` lays a page out by default. */
  htj2k?(): Uint8Array;
  /**
   * A PDF or TIFF of just these pages, with nothing re-encoded. Unless `decrypt` is set, a part of
   * an encrypted PDF is encrypted too, under the password that opened it.
   */
  cut(pages: number[], options?: { decrypt?: boolean }): Promise<Uint8Array>;
  close(): void;
}

/**
 * Opens a document of any format, which is known by its bytes.
 * @example
 * const scan = await openScan({ name: "a.pdf", path: "inbox/a.pdf" });
 * const grey = await (await scan.sheet(1)).render({ width: 384, height: 384 });
 * scan.close();
 */
export async function openScan(source: Source, options: { password?: string } = {}): Promise<Scan> {
  const { name } = source;
  const file = openFile(source);
  let reader: Reader | undefined;
  let closed = false;
  const close = () => {
    if (closed) return;
    closed = true;
    file.close();
    reader?.close?.();
  };
  /** Whatever a decoder throws is put down to the file. */
  const decoding = async <T>(what: string, work: () => T | Promise<T>): Promise<T> => {
    if (closed) throw new PagesortError("INTERNAL", `${name} was read after it was closed`);
    try {
      return await work();
    } catch (error) {
      if (/out of memory|allocation failed/i.test(causeOf(error))) {
        throw asError(error, "TOO_LARGE", `${what} needs more memory than a page may take`);
      }
      throw asError(error, "DAMAGED", `${what} is damaged`);
    }
  };

  try {
    const { format, load } = identify(file, source);
    const open = await load();
    reader = await decoding(name, () => open(file, options.password));
    const { pageCount, encrypted = false, sheet, cut, htj2k } = reader;
    if (pageCount === 0) throw new PagesortError("EMPTY", `${name} has no pages`);
    checkLimit(name, pageCount, "pages");
    const indexOf = (number: number) => {
      if (Number.isInteger(number) && number >= 1 && number <= pageCount) return number - 1;
      throw new PagesortError("BAD_OPTION", `${name} has no page ${number}`, {
        remedy: `choose one from 1 to ${pageCount}`,
      });
    };
    const pageName = (number: number) => (pageCount > 1 ? `page ${number} of ${name}` : name);
    return {
      sha256: sha256(file),
      format,
      pageCount,
      encrypted,
      async sheet(number) {
        const what = pageName(number);
        const { size, render, band, verify, text } = await decoding(what, () =>
          sheet(indexOf(number)),
        );
        if (size) checkLimit(what, Math.max(size.width, size.height), "pixels on a side");
        return {
          size,
          render: (target) => decoding(what, () => render(target)),
          band: band && ((level) => decoding(what, () => band(level))),
          verify: verify && (() => decoding(what, verify)),
          text: () => decoding(what, text),
        };
      },
      samples: (number) =>
        decoding(pageName(number), async () => (await sheet(indexOf(number))).samples()),
      htj2k,
      async cut(pages, { decrypt = false } = {}) {
        if (!cut) {
          throw new PagesortError("UNSUPPORTED", `${name} cannot be cut into parts`, {
            remedy: "save it as PDF or TIFF",
          });
        }
        if (pages.length === 0) throw new PagesortError("BAD_OPTION", `no page of ${name} chosen`);
        return decoding(name, () => cut(pages.map(indexOf), decrypt));
      },
      close,
    };
  } catch (error) {
    close();
    throw error;
  }
}

/** The `sha256` that `openScan` would give, with no decoder loaded. */
export async function hashSource(source: Source): Promise<string> {
  const file = openFile(source);
  try {
    return sha256(file);
  } finally {
    file.close();
  }
}
