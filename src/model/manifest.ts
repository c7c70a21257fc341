import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Options, parse } from "csv-parse/sync";
import { asError, PagesortError } from "../errors.js";
import type { Source } from "../pages/scan.js";
import type { Dataset } from "./dataset.js";
import { locator } from "./locate.js";
import { folded } from "./spelling.js";

/** RVL-CDIP's classes, in the order of the numbers in its label files. */
const RVL_CDIP =
  `letter form email handwritten advertisement scientific_report scientific_publication
  specification file_folder news_article budget invoice presentation questionnaire resume memo`.split(
    /\s+/,
  );

const COLUMNS = ["label", "path", "text"];
const HEADER_WITHIN = 50;
const CSV: Options = {
  bom: true,
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
};

/** Reads a table with the columns `label`, and `path` or `text`; or an RVL-CDIP label file. */
export function readManifest(path: string, bytes: Buffer): Dataset {
  const find = locator(dirname(path));
  const locate = (typed: string) => {
    const found = find(typed);
    return { name: found, path: found };
  };
  const table = findTable(bytes);
  if (!table) return readLabelFile(path, bytes, locate);

  const { delimiter, header, columns } = table;
  const twice = COLUMNS.find((name) => columns.indexOf(name) < columns.lastIndexOf(name));
  if (twice) throw new PagesortError("BAD_DATA", `${path} has two columns named ${twice}`);
  let rows: string[][];
  try {
    rows = parse(bytes, { ...CSV, delimiter });
  } catch (error) {
    throw asError(error, "BAD_DATA", `${path} is not sound CSV`);
  }
  const dataset: Dataset = { documents: [], skipped: [] };
  rows.forEach((row, index) => {
    const cells = row.map((cell) => cell.trim());
    const isHeader = columns.every((name, column) => name === folded(cells[column] ?? ""));
    if (index <= header || isHeader || cells.every((cell) => cell === "")) return;
    const [label = "", file = "", text = ""] = COLUMNS.map((name) => cells[columns.indexOf(name)]);
    const name = `${path}, row ${index + 1}`;
    if (`${label}${file}${text}`.includes("\ufffd") && !bytes.includes("\ufffd")) {
      throw new PagesortError("BAD_DATA", `${name} is not UTF-8`, {
        remedy: 'save it as "CSV UTF-8"',
      });
    }
    if (cells.slice(columns.length).some((cell) => cell !== "")) {
      const remedy = `put quotes around values that hold "${delimiter}"`;
      throw new PagesortError("BAD_DATA", `${name} has more cells than the header`, { remedy });
    }
    if (!label) dataset.skipped.push({ file: name, reason: `${name} has no label` });
    else if (file) dataset.documents.push({ source: locate(file), label });
    else if (columns.includes("text")) dataset.documents.push({ source: { name, text }, label });
    else dataset.skipped.push({ file: name, reason: `${name} has no path` });
  });
  return dataset;
}

/** The header row decides the separator, and whatever stands above it is a title. */
function findTable(bytes: Buffer) {
  const start = bytes.subarray(0, 2 ** 16);
  for (const delimiter of [",", ";", "\t", "|"]) {
    const options = { ...CSV, delimiter, to: HEADER_WITHIN, skip_records_with_error: true };
    const rows = parse(start, options).map((row) => row.map(folded));
    const header = rows.findIndex(
      (row) => row.includes("label") && (row.includes("path") || row.includes("text")),
    );
    if (header >= 0) return { delimiter, header, columns: rows[header]! };
  }
  return null;
}

function readLabelFile(path: string, bytes: Buffer, locate: (typed: string) => Source): Dataset {
  const lines = new TextDecoder().decode(bytes).split(/\r\n?|\n/);
  const images = existsSync(join(dirname(path), "../images")) ? "../images" : ".";
  const documents: Dataset["documents"] = [];
  for (const [index, line] of lines.entries()) {
    if (line.trim() === "") continue;
    const [, file, number] = /^(.+\.\w+)\s+(\d+)$/.exec(line.trim().slice(0, 4096)) ?? [];
    const label = RVL_CDIP[Number(number)];
    if (file && label) {
      documents.push({ source: locate(`${images}/${file}`), label });
      continue;
    }
    throw documents.length > 0
      ? new PagesortError(
          "BAD_DATA",
          `${path}, line ${index + 1} is not a path and a class from 0 to 15`,
        )
      : new PagesortError(
          "BAD_DATA",
          `${path} has no header row with "label", and "path" or "text"`,
          {
            remedy: "give a CSV file that has one, or a folder of class folders",
          },
        );
  }
  return { documents, skipped: [] };
}
