import { PagesortError } from "../../errors.js";
import { checkLimit } from "../limits.js";
import type { Word } from "../page.js";
import type { File } from "./file.js";
import type { Picture, Reader } from "./reader.js";

/** Plain text is one page that has words and no pixels. */
export function openText(file: File): Reader {
  checkLimit(file.name, file.size, "bytes of plain text");
  const text = decode(file);
  const refuse = async () => {
    throw new PagesortError("UNSUPPORTED", `${file.name} is plain text and has no picture`, {
      remedy: "leave it out",
    });
  };
  const sheet: Picture = {
    size: null,
    render: refuse,
    samples: refuse,
    text: async () => wordsOf(text),
  };
  return { pageCount: 1, sheet: async () => sheet };
}

function decode(file: File): string {
  const bytes = file.read(0, file.size);
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (text.includes("\0")) throw new Error("it holds a null character");
    return text;
  } catch (cause) {
    const remedy = "save it as UTF-8";
    throw new PagesortError("UNSUPPORTED", `${file.name} is not UTF-8 or marked UTF-16 text`, {
      remedy,
      cause,
    });
  }
}

/** Boxes are those of a typewriter whose page just holds the text. */
function wordsOf(text: string): Word[] {
  const lines = text
    .normalize("NFC")
    .split(/[\n\r\f\u2028\u2029]/)
    .filter((line) => /\S/.test(line));
  const columns = lines.reduce((most, line) => Math.max(most, line.trimEnd().length), 0);
  return lines.flatMap((characters, line) =>
    Array.from(characters.matchAll(/\S+/g), ({ 0: word, index }) => ({
      text: word,
      line,
      left: index / columns,
      top: line / lines.length,
      right: (index + word.length) / columns,
      bottom: (line + 1) / lines.length,
    })),
  );
}
