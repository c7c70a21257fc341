import type { Word } from "./page.js";

const FAX = /\b(tele)?(fax|facsimile|telecop)|faxdeckblatt/;
const COVER =
  /\bcover ?(sheet|page|letter)|deckblatt|page de garde|(fax|facsimile) (cover|transmi)/;
const PAGE_COUNT = /\b(pages?|seiten\w*)\b.{0,20}\b(incl|inkl|einschl)|(number|no|total) of pages/;
const MAX_WORDS = 200;

/**
 * Whether a page is a fax's cover sheet, in English, German or French. A fax number in a letterhead is
 * not enough: the page must be short, and call itself a cover or count the pages that follow.
 */
export function isFaxCover(words: Word[]): boolean {
  if (words.length > MAX_WORDS) return false;
  const text = words.map((word) => word.text).join(" ");
  const plain = text
    .normalize("NFD")
    .toLowerCase()
    .replace(/[\p{M}.:()]/gu, "");
  return FAX.test(plain) && (COVER.test(plain) || PAGE_COUNT.test(plain));
}
