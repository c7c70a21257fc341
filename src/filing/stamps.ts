// Archives and some scanners stamp a running number on each page, often sideways, where OCR misses it.
import { turnImage } from "../pages/ink/turn.js";
import { lazyPage } from "../pages/lazy-page.js";
import type { Page } from "../pages/page.js";
import { framed, resample } from "../pages/resample.js";
import { serialsIn } from "./wording.js";

/** Every page is stretched to this, whatever its own size. */
const PAGE = { width: 1275, height: 1650 };
/** The lower half of its right margin. */
const CORNER = { width: 255, height: 825 };

/** The long numbers that run down the page's lower right margin. */
export async function sidewaysSerials(page: Page, languages: string[]): Promise<string[]> {
  if (!page.pictured) return [];
  const whole = (await page.pixels(PAGE)).data;
  const data = new Uint8Array(CORNER.width * CORNER.height);
  for (let row = 0; row < CORNER.height; row++) {
    const end = (PAGE.height - CORNER.height + row + 1) * PAGE.width;
    data.set(whole.subarray(end - CORNER.width, end), row * CORNER.width);
  }
  const turned = turnImage({ ...CORNER, data }, 3);
  const sheet = {
    size: { width: turned.width, height: turned.height },
    render: async (size: typeof PAGE) => resample(framed(turned), size),
    text: async () => null,
  };
  return serialsIn(await lazyPage(sheet, 1, { languages, ocr: "lines", turn: false }).words());
}
