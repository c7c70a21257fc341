// What a page's words show of its place in a document.
import { isFaxCover } from "../pages/fax-cover.js";
import type { Word } from "../pages/page.js";

interface Line {
  text: string;
  top: number;
}

export interface Wording {
  /** Its printed page number, and the number of pages if that is printed too. */
  numbered?: { page: number; of?: number };
  /** How many lines greet someone, or head a memo or an invoice. */
  openings: number;
  closes: boolean;
  encloses: boolean;
  /** Whether it says that more follows. */
  continued: boolean;
  startsMidSentence: boolean;
  /** Whether it has hardly a word, as the stamped back of a sheet does. */
  sparse: boolean;
  /** The long numbers at its foot, where an archive stamps each page. */
  serials: string[];
  /** Where each long word first stands: left and top. */
  terms: Map<string, [number, number]>;
}

const MAX_TERMS = 300;
const COUNTING = "one two three four five six seven eight nine ten".split(" ");
const PAGE = "page|pg|seite|blatt|pagina|pag|sida|strona";
const OF = "of|von|sur|de|di|van|av|z|/";
const NAMED = new RegExp(
  `\\b(?:${PAGE})[ .:#-]*(?:no\\.? ?)?(\\d{1,3}|${COUNTING.join("|")})(?: ?(?:${OF}) ?(\\d{1,3}))?\\b`,
);
const BARE = new RegExp(`^[-–—~(\\[ ]*(\\d{1,2})(?: ?(?:${OF}) ?(\\d{1,2}))?[-–—~)\\]. ]*$`);
const GREETING =
  /^\W*(dear|gentlemen|sehr geehrte|liebe[rs]? |madame|monsieur|estimad|geachte|(to|from|re|date|subject|attn|attention|an|von|datum|betreff|objet) ?[:;])/;
const HEADING =
  /\b(memorandum|inter-? ?office|correspondence|invoice|receipt|rechnung|quittung|facture|factura|fattura|factuur)\b/;
const CLOSING =
  /\b(sincerely|truly|regards|cordially|faithfully|respectfully|freundliche|salutations|atentamente|groet|amount due|gesamtbetrag)|^\W*(b?cc?\b ?[:.]|(grand )?total\b|thank you)/;
const ENCLOSURE = /^\W*(encl|attachm|anlage|pieces? jointe|bijlage)/;
const CONTINUED = /\b(continued|cont'?d|fortsetzung|ubertrag|(carried|brought) forward)\b/;

const plain = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const isShort = (text: string, words: number) => text.split(" ").length <= words;

export const serialsIn = (words: Word[]) =>
  words.flatMap(({ text }) => text.match(/\d{6,12}/g) ?? []).slice(-5);

export function wordingOf(words: Word[]): Wording {
  const grouped = new Map<number, Line>();
  const terms: Wording["terms"] = new Map();
  for (const { text, line, left, top } of words) {
    const known = grouped.get(line);
    if (known) known.text += ` ${text}`;
    else grouped.set(line, { text, top });
    for (const term of plain(text).match(/\p{L}{5,}|\d{4,}/gu) ?? []) {
      if (!terms.has(term) && terms.size < MAX_TERMS) terms.set(term, [left, top]);
    }
  }
  const cased = [...grouped.values()].sort((a, b) => a.top - b.top);
  const lines = cased.map(({ text, top }) => ({ text: plain(text.slice(0, 300)), top }));
  const prose = cased.find(({ text }) => (text.match(/(^| )\p{Ll}{2}/gu) ?? []).length >= 5);
  const opens = ({ text, top }: Line) =>
    top < 0.55 && (GREETING.test(text) || (isShort(text, 5) && HEADING.test(text)));
  return {
    numbered: pageNumber(lines),
    openings: lines.filter(opens).length,
    closes: lines.some(({ text }) => CLOSING.test(text)),
    encloses: lines.some(({ text }) => ENCLOSURE.test(text)),
    continued:
      isFaxCover(words) || lines.some(({ text, top }) => top > 0.75 && CONTINUED.test(text)),
    startsMidSentence: prose !== undefined && prose.top < 0.25 && /^\p{Ll}{2}/u.test(prose.text),
    sparse: words.length < 25,
    serials: serialsIn(words.filter(({ top }) => top > 0.8)),
    terms,
  };
}

function pageNumber(lines: Line[]): Wording["numbered"] {
  const within = (margin: number) => lines.filter(({ top }) => top < margin || top > 0.88);
  const matches = [
    // In a sentence, "page 3" points elsewhere.
    ...within(0.3).map(({ text }) => (isShort(text, 12) ? NAMED.exec(text) : null)),
    // Two digits alone are more often a date, or dust.
    ...within(0.15).map(({ text }) => (/^\d\d$/.test(text) ? null : BARE.exec(text))),
  ];
  for (const [, number, total] of matches.filter((match) => match !== null)) {
    const page = COUNTING.indexOf(number!) + 1 || Number(number);
    const of = total ? Number(total) : undefined;
    if (page > 0 && page <= (of ?? page)) return { page, of };
  }
  return undefined;
}
