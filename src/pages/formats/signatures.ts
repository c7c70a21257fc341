// biome-ignore-all lint/suspicious/noControlCharactersInRegex: signatures are binary
import { PagesortError } from "../../errors.js";
import type { File, Source } from "./file.js";
import { openBmp, openHeif, openJpeg, openPng, openWebp } from "./image.js";
import type { Open } from "./reader.js";

interface Format {
  format: string;
  load(): Promise<Open>;
}

const PDF = { format: "pdf", load: async () => (await import("./pdf/open.js")).openPdf };
const TEXT = { format: "text", load: async () => (await import("./text.js")).openText };

/** Each signature is matched against the first bytes, read as Latin-1. */
const FORMATS: (Format & { signature: RegExp })[] = [
  { ...PDF, signature: /^%PDF-/ },
  { format: "png", signature: /^\x89PNG/, load: async () => openPng },
  { format: "jpeg", signature: /^\xff\xd8\xff/, load: async () => openJpeg },
  { format: "webp", signature: /^RIFF.{4}WEBP/s, load: async () => openWebp },
  {
    format: "tiff",
    signature: /^(II[*+]\0|MM\0[*+])/,
    load: async () => (await import("./tiff/open.js")).openTiff,
  },
  {
    format: "jpeg2000",
    signature: /^(\xff\x4f\xff\x51|\0\0\0\x0cjP {2})/,
    load: async () => (await import("./jpeg2000/open.js")).openJpeg2000,
  },
  { format: "bmp", signature: /^BM.{12}[\x0c-\x7c]\0\0\0/s, load: async () => openBmp },
  { format: "heif", signature: /^.{4}ftyp(hei[cx]|mif1|avif)/s, load: async () => openHeif },
];

export function identify(file: File, source: Source): Format {
  if ("text" in source) return TEXT;
  if (file.size === 0) throw new PagesortError("EMPTY", `${file.name} is empty`);
  const head = file.read(0, Math.min(file.size, 1024)).toString("latin1");
  const known = FORMATS.find(({ signature }) => signature.test(head));
  if (known) return known;
  if ([source.name, "path" in source ? source.path : ""].some((name) => /\.txt$/i.test(name)))
    return TEXT;
  // Mail and web servers leave lines before the header, and every PDF viewer forgives them.
  if (/%PDF-\d/.test(head) && !head.startsWith("PK")) return PDF;
  throw new PagesortError("UNSUPPORTED", `${file.name} is not in a format that pagesort reads`);
}
