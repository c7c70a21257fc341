import { existsSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { causeOf, PagesortError } from "../../errors.js";
import { cacheFolder, writeWhole } from "../../nn/cache.js";
import type { DownloadOptions } from "../../nn/download.js";

export type Fetching = Pick<DownloadOptions, "onProgress" | "signal">;

const ENGLISH = fileURLToPath(new URL("../../../assets/ocr/eng.traineddata.gz", import.meta.url));
const VERSION = "1.0.0";
const packageOf = (code: string) => `@tesseract.js-data/${code}`;
const fileOf = (code: string) => `4.0.0_best_int/${code}.traineddata.gz`;

const unknown = (code: string, where = "") =>
  new PagesortError("BAD_OPTION", `there is no OCR language "${code}"${where}`, {
    remedy: "use Tesseract's codes, as in --lang deu+eng; see docs/languages.md",
  });

function installed(code: string): string | undefined {
  const folders = createRequire(import.meta.url).resolve.paths(packageOf(code)) ?? [];
  return folders.map((folder) => join(folder, packageOf(code), fileOf(code))).find(existsSync);
}

async function fetched(code: string, options: Fetching): Promise<string> {
  const path = join(cacheFolder("languages"), `${code}.traineddata.gz`);
  if (existsSync(path)) return path;
  const { fileFromPackage } = await import("./npm.js");
  const data = await fileFromPackage(packageOf(code), VERSION, fileOf(code), options);
  if (!data) throw unknown(code, " in npm's registry");
  await writeWhole(path, (draft) => writeFile(draft, data));
  return path;
}

/** English ships with the package; others are in `PAGESORT_TESSDATA`, installed, or fetched. */
export async function languageFile(code: string, options: Fetching = {}): Promise<string> {
  if (code === "eng") return ENGLISH;
  if (!/^[a-z]{3}(_[a-z]+){0,2}$/.test(code) || code === "osd" || code === "equ") {
    throw unknown(code);
  }
  const folder = process.env.PAGESORT_TESSDATA;
  const given = folder ? ["", ".gz"].map((end) => join(folder, `${code}.traineddata${end}`)) : [];
  return given.find(existsSync) ?? installed(code) ?? (await fetched(code, options));
}

/** The error for language data that is there but of no use. */
export const badLanguage = (error: unknown, path: string): PagesortError =>
  new PagesortError("BAD_MODEL", `${path} is not usable OCR data (${causeOf(error)})`, {
    remedy: "delete it to have it fetched again, or see docs/languages.md",
    cause: error,
  });

/** The bytes of a language's `.traineddata` file. */
export async function languageData(code: string): Promise<Buffer> {
  const path = await languageFile(code);
  try {
    const bytes = await readFile(path);
    return path.endsWith(".gz") ? gunzipSync(bytes) : bytes;
  } catch (error) {
    throw badLanguage(error, path);
  }
}
