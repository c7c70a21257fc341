// Reads back what `classify -o` wrote, for `--resume`.
import { createReadStream, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { type ErrorCode, isFileFault, PagesortError } from "../errors.js";

/** One file's result, as it was written. */
interface Entry {
  line: string;
  file: string;
  model?: string;
  error?: { retryable: boolean };
}

/** A line that is not whole, by its number. */
type Torn = number;
type Refuse = (problem: string) => PagesortError;

/**
 * An earlier run's results, without a half-written last line or errors that another try may mend. They
 * are CSV under this `header`, or else JSON lines.
 */
export async function* settledIn(path: string, model: string, header?: string) {
  const refuse: Refuse = (problem) =>
    new PagesortError("BAD_OPTION", `${path} ${problem}`, { remedy: "give another file to -o" });
  let torn: Torn | undefined;
  for await (const entry of header ? csvEntries(path, header, refuse) : jsonEntries(path, refuse)) {
    if (torn) throw refuse(`is damaged in line ${torn}`);
    if (typeof entry === "number") torn = entry;
    else if (!entry.error && entry.model !== model) throw refuse("was made with another model");
    else if (!entry.error?.retryable) yield entry;
  }
}

/** After a power cut, a file may end in zeros. */
const withoutZeros = (text: string) => text.replace(/(?<!\0)\0+$/, "");

async function* jsonEntries(path: string, refuse: Refuse): AsyncGenerator<Entry | Torn> {
  let number = 0;
  for await (const written of createInterface({ input: createReadStream(path) })) {
    number++;
    const line = withoutZeros(written.trim());
    if (line === "") continue;
    const result = parseJson(line);
    const { file, scores, error, model } = Object(result);
    if (result === undefined && line.startsWith('{"file":"'.slice(0, line.length))) yield number;
    else if (typeof file === "string" && (error === undefined ? scores : error?.code))
      yield { line, file, model, error };
    else throw refuse(`has no result of classify, as JSON in UTF-8, in line ${number}`);
  }
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** The model's hash ends each row, so a row that has all of it is whole. */
async function* csvEntries(path: string, header: string, refuse: Refuse) {
  const columns = header.split(",");
  let headed = false;
  for await (const { cells, line, number } of csvRows(path)) {
    const model = cells[columns.length - 1] ?? "";
    if (headed && /^[\da-f]{64}$/.test(model)) {
      const error = errorIn(cells[columns.indexOf("error")]!);
      yield { line, file: unmarked(cells[0]!), model, error };
    } else if (cells.join() === header) headed = true;
    else if (headed || header.startsWith(line)) yield number;
    else throw refuse(`does not start with the columns that this run writes, ${header}`);
  }
}

/** Each row that holds anything, with its text. One whose quotes are wrong has no cells. */
async function* csvRows(path: string) {
  const parser = (await import("csv-parse")).parse({
    raw: true,
    info: true,
    bom: true,
    record_delimiter: ["\r\n", "\n"],
    relax_column_count: true,
    skip_records_with_error: true,
    on_skip: (_, raw) => void parser.push({ record: [], raw, info: { ...parser.info } }),
  });
  for await (const { record, raw, info } of pipeline(createReadStream(path), parser, () => {})) {
    const line = withoutZeros(raw.replace(/^\ufeff|[\r\n]+$/g, ""));
    const cells = (record as string[]).map(withoutZeros);
    if (/[^\s,]/.test(line)) yield { cells, line, number: info.lines as Torn };
  }
}

function errorIn(cell: string): Entry["error"] {
  if (cell === "") return undefined;
  const code = cell.split(":")[0] as ErrorCode;
  return isFileFault({ code }) ? new PagesortError(code, "") : { retryable: true };
}

/** A name without the mark that keeps a spreadsheet from running it. */
const unmarked = (cell: string) =>
  /^'[=+\-@\t\r＝＋－＠]/.test(cell) && !existsSync(cell) ? cell.slice(1) : cell;
