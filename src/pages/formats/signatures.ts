// biome-ignore-all lint/suspicious/noControlCharactersInRegex: signatures are binary
import { PagesortError } from "../../errors.js";
import type { File, Source } from "./file.js";
import type { Open } from "./reader.js";

interface Format {
  format: string;
  load(): Promise<Open>;
}

const PDF = { format: "pdf", load: async () => (await import("./pdf.js")).openPdf };
const TEXT = { format: "text", load: async () => (await import("./text.js")).openText };
const image = async () => (await import("./image.js")).openImage;

/** Each signature is matched against the first bytes, read as Latin-1. */
const FORMATS: (Format & { signature: RegExp })[] = [
  { ...PDF, signature: /^%PDF-/ },
  { format: "png", signature: /^\x89PNG/, load: image },
  { format: "jpeg", signature: /^\xff\xd8\xff/, load: image },
  { format: "webp", signature: /^RIFF.{4}WEBP/s, load: image },
  {
    format: "tiff",
    signature: /^(II[*+]\0|MM\0[*+])/,
    load: async () => (await import("./tiff.js")).openTiff,
  },
];

export function identify(file: File, source: Source): Format {
  if ("text" in source) return TEXT;
  if (file.size === 0) throw new PagesortError("EMPTY", `${file.name} is empty`);
  const head = file.read(0, Math.min(file.size, 1024)).toString("latin1");
  const known = FORMATS.find(({ signature }) => signature.test(head));
  if (known) return known;
  if (/\.txt$/i.test("path" in source ? source.path : source.name)) return TEXT;
  // Mail and web servers leave lines before the header, and every PDF viewer forgives them.
  if (/%PDF-\d/.test(head) && !head.startsWith("PK")) return PDF;
  throw new PagesortError("UNSUPPORTED", `${file.name} is not in a format that pagesort reads`);
}
