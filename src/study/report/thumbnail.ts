import sharp from "sharp";
import type { Job } from "../../model/job.js";
import { lazyPage, type Reading } from "../../pages/lazy-page.js";
import type { Page } from "../../pages/page.js";
import { openScan, type Source } from "../../pages/scan.js";

/** A WebP image, or words to show in its place. */
export type Thumbnail = Uint8Array | string;

interface Sitting {
  source: Source;
  page?: number;
  width: number;
  reading: Reading;
  password?: string;
}

const EXCERPT = 400;
/** A till receipt is scaled to be no taller than this many widths. */
const TALLEST = 3;
/** Past this many blank pages, a blank one is shown. */
const MAX_SKIPPED = 5;

/** A report is not encrypted, so it shows nothing of a document that is. */
export const thumbnailJob: Job<Sitting, Thumbnail> = {
  name: "thumbnail",
  async run({ source, page: wanted, width, reading, password }, context) {
    context.startPage();
    const scan = await openScan(source, { password });
    try {
      if (scan.encrypted) return "Not shown, since it is encrypted.";
      const open = async (number: number) => lazyPage(await scan.sheet(number), number, reading);
      let page = await open(wanted ?? 1);
      const last = wanted ?? Math.min(scan.pageCount, MAX_SKIPPED + 1);
      while (page.number < last && (await page.blank())) page = await open(page.number + 1);

      const picture = await pictureOf(page, width);
      if (picture) return picture.bytes;
      const words = (await page.words()).slice(0, EXCERPT).map(({ text }) => text);
      return words.join(" ").slice(0, EXCERPT);
    } finally {
      scan.close();
    }
  },
};

/** The upright page as WebP, no wider than `width`. Null for plain text. */
export async function pictureOf(page: Page, width: number, quality = 60) {
  const size = await page.size();
  if (!size) return null;
  const scale = width / Math.max(size.width, size.height / TALLEST);
  const { data, ...scaled } = await page.pixels({
    width: Math.ceil(size.width * scale),
    height: Math.ceil(size.height * scale),
  });
  const image = sharp(data, { raw: { ...scaled, channels: 1 } });
  return { ...scaled, bytes: await image.webp({ quality, effort: 2 }).toBuffer() };
}
