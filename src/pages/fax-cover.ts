import type { Word } from "./page.js";

/** Covers with a list of recipients and a legal notice run to about this. */
const MAX_WORDS = 300;
const MAX_TITLE_WORDS = 7;

const FAX = /\b(tele)?(fax|facsimile|telecop)/;
/** A title, but not a letter's "by facsimile transmission". */
const TITLE =
  /(?<!\b(via|by|per|par) )\b(tele)?(fax|facsimile|telecop\w+)[ -]?(cover|transmi(ttal|ssion)|deckblatt|message|nachricht|mitteilung)|^(cover ?(sheet|page)|deckblatt|page de garde)$/;
/** What only a cover says. */
const PHRASES = [
  /\bthis cover ?(sheet|page)/,
  /\bpages? to follow|\bnumber of following pages|\bfolgende seiten\b.{0,3}\d/,
  /\b(pages?|seiten\w*)\b.{0,16}\b(incl\w*|with|inkl\w*|einschl\w*|y compris) (this|(the )?cover|dieser|(dem )?deckblatt|celle|la page)/,
  /\breceive all (of )?(the )?pages/,
];
/** The fields of a cover that is headed just "Fax". */
const FIELDS = [
  /\b(to|an|a|destinataire) ?:/,
  /\b(from|von|de|expediteur) ?:/,
  /\b(pages|seiten|seitenzahl) ?:|\b(number|no|#|nombre) (of|de) pages/,
];

/**
 * Whether a page is a fax's cover sheet, in English, German or French. A fax number in a letterhead is
 * not enough: the page must be short, and call itself a cover or speak of the pages that follow.
 */
export function isFaxCover(words: Word[]): boolean {
  if (words.length > MAX_WORDS) return false;
  const lines = new Map<number, string[]>();
  for (const { text, line } of words) {
    const plain = text
      .normalize("NFD")
      .toLowerCase()
      .replace(/[\p{M}.()]/gu, "");
    lines.set(line, [...(lines.get(line) ?? []), plain]);
  }
  const text = [...lines.values()].flat().join(" ");
  const isTitle = (line: string[]) => line.length <= MAX_TITLE_WORDS && TITLE.test(line.join(" "));
  return (
    FAX.test(text) &&
    ([...lines.values()].some(isTitle) ||
      PHRASES.some((phrase) => phrase.test(text)) ||
      FIELDS.every((field) => field.test(text)))
  );
}
