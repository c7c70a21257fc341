import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Worker as Thread } from "node:worker_threads";
import type { Worker } from "tesseract.js";
import { asError } from "../../errors.js";
import { fractions, scaled, within } from "../ink/ink.js";
import type { Grey, Size, Word } from "../page.js";
import { languageData } from "./languages.js";

/** One engine at a time, for the languages last asked for: each takes over 100 MB. */
let engine: { key: string; worker: Worker } | undefined;
let queue: Promise<unknown> = Promise.resolve();

async function start(languages: string[]): Promise<Worker> {
  const { createWorker, OEM } = await import("tesseract.js");
  // tesseract.js takes all its languages from one folder, and calls a CDN if it is given none.
  const langPath = await mkdtemp(join(tmpdir(), "pagesort-"));
  try {
    for (const code of languages) {
      await writeFile(join(langPath, `${code}.traineddata`), await languageData(code));
    }
    return await new Promise((resolve, errorHandler) => {
      const options = { langPath, gzip: false, cacheMethod: "none", errorHandler };
      createWorker(languages, OEM.LSTM_ONLY, options).then(resolve, errorHandler);
    });
  } finally {
    await rm(langPath, { recursive: true, force: true });
  }
}

async function recognise(image: Grey, languages: string[]): Promise<Word[]> {
  const key = languages.join("+");
  if (engine?.key !== key) {
    await engine?.worker.terminate();
    engine = undefined;
    const worker = await start(languages);
    engine = { key, worker };
  }
  const { worker } = engine;
  const thread = (worker as Worker & { worker: Thread }).worker;
  thread.ref();
  try {
    const { PSM } = await import("tesseract.js");
    await worker.setParameters({ tessedit_pageseg_mode: PSM.AUTO, debug_file: "/dev/null" });
    const pgm = Buffer.concat([Buffer.from(`P5 ${image.width} ${image.height} 255\n`), image.data]);
    const { data } = await worker.recognize(pgm, {}, { text: false, blocks: true });
    const lines = (data.blocks ?? []).flatMap((block) => block.paragraphs.flatMap((p) => p.lines));
    return lines.flatMap(({ words }, line) =>
      words
        .filter(({ text }) => text.trim())
        .map(({ text, bbox: { x0: left, y0: top, x1: right, y1: bottom } }) => ({
          ...fractions({ left, top, right, bottom }, image),
          text,
          line,
        })),
    );
  } finally {
    // An idle engine must not keep the process alive.
    thread.unref();
  }
}

/** Tesseract reads coarse scans better when they are enlarged, and gains little past 200 dpi. */
export const tesseractSize = (size: Size): Size => within(scaled(size, 1.5), 4e6);

/** Reads a page with the whole of Tesseract: its layout analysis, beam search and dictionaries. */
export function readWithTesseract(image: Grey, languages: string[]): Promise<Word[]> {
  const words = queue
    .then(() => recognise(image, languages))
    .catch((error) => {
      throw asError(error, "CRASHED", `Tesseract failed to read ${languages.join("+")}`);
    });
  queue = words.catch(() => {});
  return words;
}
