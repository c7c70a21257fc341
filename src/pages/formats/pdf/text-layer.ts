import type { Box, Word } from "../../page.js";
import { heap, imagesIn, objectsOf, type Pdfium, withMemory } from "./pdfium.js";

/** A page's text layer, or null where it has none, or garbage, or only a stamp on a picture. */
export function textLayer(pdfium: Pdfium, page: number): Word[] | null {
  const { words, unmapped } = readWords(pdfium, page);
  if (words.length === 0 || isGarbage(words, unmapped)) return null;
  return isStamp(words) && isMostlyPicture(pdfium, page) ? null : words;
}

function readWords(pdfium: Pdfium, page: number): { words: Word[]; unmapped: number } {
  const display = displayer(pdfium, page);
  const text = loadUpright(pdfium, page);
  const words: Word[] = [];
  let unmapped = 0;
  let line = 0;
  let word: Word | undefined;
  withMemory(pdfium, 16, (rect) => {
    for (let i = 0, count = pdfium.FPDFText_CountChars(text); i < count; i++) {
      const code = pdfium.FPDFText_GetUnicode(text, i);
      // PDFium gives a hyphen that ends a line as 2, and no line break after it.
      const hyphen = code === 2 && pdfium.FPDFText_IsHyphen(text, i) === 1;
      const character = hyphen ? "-" : String.fromCodePoint(code <= 0x10ffff ? code : 0xfffd);
      const space = /\s/.test(character);
      if (!space && pdfium.FPDFText_GetLooseCharBox(text, i, rect)) {
        const box = display(heap(pdfium).HEAPF32.subarray(rect / 4, rect / 4 + 4));
        if (box.right < 0 || box.left > 1 || box.bottom < 0 || box.top > 1) continue;
        if (pdfium.FPDFText_HasUnicodeMapError(text, i) === 1) unmapped++;
        if (!word) {
          word = { text: "", line, left: 1, top: 1, right: 0, bottom: 0 };
          words.push(word);
        }
        word.text += character;
        word.left = Math.max(0, Math.min(word.left, box.left));
        word.top = Math.max(0, Math.min(word.top, box.top));
        word.right = Math.min(1, Math.max(word.right, box.right));
        word.bottom = Math.min(1, Math.max(word.bottom, box.bottom));
      }
      if (space || hyphen) word = undefined;
      if ((character === "\n" || hyphen) && words.at(-1)?.line === line) line++;
    }
  });
  pdfium.FPDFText_ClosePage(text);
  for (const each of words) each.text = each.text.normalize("NFC");
  return { words, unmapped };
}

/** PDFium orders text as the page is displayed, so one that is shown turned is set right for it. */
function loadUpright(pdfium: Pdfium, page: number): number {
  const text = pdfium.FPDFText_LoadPage(page);
  const count = pdfium.FPDFText_CountChars(text);
  const votes = [0, 0, 0, 0];
  for (let i = 0; i < count; i += Math.ceil(count / 50)) {
    if (pdfium.FPDFText_IsGenerated(text, i) === 1) continue;
    votes[-Math.round(pdfium.FPDFText_GetCharAngle(text, i) / (Math.PI / 2)) & 3]!++;
  }
  const shown = pdfium.FPDFPage_GetRotation(page);
  const upright = votes.findIndex((own) => own > 0.8 * votes.reduce((a, b) => a + b));
  if (upright < 0 || upright === shown) return text;
  pdfium.FPDFText_ClosePage(text);
  pdfium.FPDFPage_SetRotation(page, upright);
  const ordered = pdfium.FPDFText_LoadPage(page);
  pdfium.FPDFPage_SetRotation(page, shown);
  return ordered;
}

/** Maps two opposite corners in a page's own coordinates to a box on the page as displayed. */
function displayer(pdfium: Pdfium, page: number): (corners: ArrayLike<number>) => Box {
  const [GRID, STEP] = [2 ** 20, 1000];
  const [origin, alongX, alongY] = withMemory(pdfium, 8, (out) => {
    const at = (x: number, y: number) => {
      pdfium.FPDF_PageToDevice(page, 0, 0, GRID, GRID, 0, x, y, out, out + 4);
      const { HEAP32 } = heap(pdfium);
      return [HEAP32[out / 4]! / GRID, HEAP32[out / 4 + 1]! / GRID];
    };
    return [at(0, 0), at(STEP, 0), at(0, STEP)];
  });
  const map = (axis: number, x: number, y: number) => {
    const zero = origin[axis]!;
    return zero + (x * (alongX[axis]! - zero) + y * (alongY[axis]! - zero)) / STEP;
  };
  return (corners) => {
    const [x0, y0] = [map(0, corners[0]!, corners[1]!), map(1, corners[0]!, corners[1]!)];
    const [x1, y1] = [map(0, corners[2]!, corners[3]!), map(1, corners[2]!, corners[3]!)];
    const [left, right] = [Math.min(x0, x1), Math.max(x0, x1)];
    return { left, top: Math.min(y0, y1), right, bottom: Math.max(y0, y1) };
  };
}

/** A font with no map to Unicode yields control codes, private characters or runs of symbols. */
function isGarbage(words: Word[], unmapped: number): boolean {
  const text = words
    .map((word) => word.text)
    .join("")
    // Leaders and the blanks of a form say nothing either way.
    .replace(/[-._…·=*]{3,}/g, "");
  const share = (pattern: RegExp) => (text.match(pattern)?.length ?? 0) / text.length;
  return (
    unmapped > 0.3 * text.length ||
    share(/[\p{Cc}\p{Co}\p{Cn}\ufffd]/gu) > 0.2 ||
    !(share(/[\p{L}\p{M}\p{N}]/gu) > 0.5)
  );
}

/** A Bates number, a fax header or "received on": a few lines, however long. */
function isStamp(words: Word[]): boolean {
  return words.length < 20 || words.at(-1)!.line < 5;
}

function isMostlyPicture(pdfium: Pdfium, page: number): boolean {
  const display = displayer(pdfium, page);
  let covered = 0;
  withMemory(pdfium, 16, (rect) => {
    for (const object of objectsOf(pdfium, page)) {
      if (imagesIn(pdfium, object).length === 0) continue;
      pdfium.FPDFPageObj_GetBounds(object, rect, rect + 4, rect + 8, rect + 12);
      const box = display(heap(pdfium).HEAPF32.subarray(rect / 4, rect / 4 + 4));
      covered += (box.right - box.left) * (box.bottom - box.top);
    }
  });
  return covered > 0.15;
}
