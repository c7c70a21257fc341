import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, test } from "vitest";
import { FORMATS } from "../../dist/cli/results.js";
import { openResults } from "../../dist/cli/results-file.js";
import { emptyCache, MAIN, pagesort, scratch } from "../support/command.js";
import { lockedPdf, page, textPdf } from "../support/pages.js";
import { launch, until } from "../support/servers.js";
import { trainSmallModel } from "../support/small-model.js";

const cwd = scratch();
const env = {
  PAGESORT_CACHE: emptyCache(),
  NODE_OPTIONS: `--import=${new URL("../support/faults.js", import.meta.url)}`,
};
const CLASSIFY = ["classify", "-m", "m.pagesort", "-j", "1"];
const classify = (args, input) => pagesort([...CLASSIFY, ...args], { cwd, env, input });
const start = (args, options) =>
  launch(process.execPath, [MAIN, ...CLASSIFY, ...args], { cwd, env, detached: true, ...options });
const at = (name) => join(cwd, name);
const text = (name) => (existsSync(at(name)) ? readFileSync(at(name), "utf8") : "");
const linesOf = (name) =>
  text(name)
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const outcomes = (results) => results.map(({ file, error }) => [file, error?.code ?? "done"]);
const copy = (...names) => {
  for (const name of names) copyFileSync(at("examples/invoice/0.png"), at(name));
};

beforeAll(async () => {
  await trainSmallModel(cwd, env);
  copy("a.png", "b.png", "crash.png", "hang.png");
  writeFileSync(at("empty.png"), "");
  writeFileSync(at("locked.pdf"), await lockedPdf(textPdf([page("letter", 9)]), "sesame"));
});

test("gives a line a file in order, and a bad file fails alone", async () => {
  mkdirSync(at("inbox"));
  copy("inbox/wrong.pdf", "inbox/請求書", "inbox/.DS_Store");
  const named = ["crash.png", "inbox", "empty.png", "gone.png", "m.pagesort", "a.png"];
  const { status, json, stderr } = await classify(["--json", ...named]);
  expect(outcomes(json)).toEqual([
    ["crash.png", "CRASHED"],
    [join("inbox", "wrong.pdf"), "done"],
    [join("inbox", "請求書"), "done"],
    ["empty.png", "EMPTY"],
    ["gone.png", "NOT_FOUND"],
    ["m.pagesort", "UNSUPPORTED"],
    ["a.png", "done"],
  ]);
  for (const { file, error } of json) if (error) expect(error.message).toContain(file);
  const { scores, ...last } = json.at(-1);
  expect(scores.invoice).toBeGreaterThan(scores.letter);
  expect(scores.invoice + scores.letter).toBeCloseTo(1);
  expect(last).toMatchObject({ pageCount: 1, streams: ["layout"], pages: [{ page: 1 }] });
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(status).toBe(1);
});

test("a file that hangs is given up, and with none done the status is 2", async () => {
  const { status, stdout, stderr } = await classify(["hang.png", "--timeout", "0.1"]);
  expect([status, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(/a page of hang.png took over 0.1 s.*\[TIMEOUT\]/);
});

test.runIf(process.platform === "linux")("a name that is not UTF-8 is said to be so", async () => {
  mkdirSync(at("old"));
  writeFileSync(Buffer.concat([Buffer.from(at("old/")), Buffer.from("reçu.png", "latin1")]), "");
  expect((await classify(["old"])).stderr).toContain("is not UTF-8; rename the file");
});

test.each([
  [[], "no file or folder was named"],
  [["a.png", "--resume"], "--resume needs --output"],
  [["a.png", "--threshold", "7"], "threshold"],
  [["a.png", "-m", "a.png"], "[BAD_MODEL]"],
  [["a.png", "-o", "a.png"], "a.png already exists"],
  [["--files-from", "gone.txt"], "gone.txt does not exist"],
  [["--files-from", "a.png"], "one path a line"],
  [["--files-from", "-"], "no files in standard input"],
])("%j is refused in one line, with status 2", async (args, cause) => {
  const { status, stderr } = await classify(args);
  expect(status).toBe(2);
  expect(stderr.trim().split("\n").at(-1)).toContain(cause);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("a cache's limit that is no number is refused before anything is read", async () => {
  const args = ["eval", "examples", "-m", "m.pagesort", "-j", "1"];
  const { status, stderr } = await pagesort(args, {
    cwd,
    env: { ...env, PAGESORT_CACHE_MB: "2GB" },
  });
  expect([status, stderr]).toEqual([2, expect.stringContaining('PAGESORT_CACHE_MB is "2GB"')]);
});

test("takes a list as Windows writes it, and writes a table for Excel", async () => {
  copy("=1+1.png", "two; words.png");
  const list = '\ufeff"two; words.png"\r\n\r\n  =1+1.png \r\nEXAMPLES\\letter\\0.png\r\nempty.png';
  const { status } = await classify(["--files-from", "-", "-o", "out/table.csv"], list);
  expect(text("out/table.csv")).toMatch(/^\ufefffile,label,/);
  expect(parse(text("out/table.csv"), { bom: true, columns: true })).toMatchObject([
    { file: "two; words.png", bestGuess: "invoice", error: "" },
    { file: "'=1+1.png", bestGuess: "invoice" },
    { file: at("examples/letter/0.png"), bestGuess: "letter" },
    { file: "empty.png", error: expect.stringMatching(/^EMPTY: /) },
  ]);
  expect(status).toBe(1);
});

test("names and labels stay text in a spreadsheet and on a terminal", () => {
  const result = (name) => ({ file: name, label: name, confidence: 1, scores: { [name]: 1 } });
  for (const name of ["=A1", "+1", "-1", "@SUM(1)", "\t=1", "\r=1"]) {
    const [[file, label, , , guess]] = parse(FORMATS.csv({ model: "m" }).line(result(name)));
    expect([file, label, guess]).toEqual(Array(3).fill(`'${name}`));
  }
  expect(FORMATS.text({ classes: ["a"] }).line(result("\x1b[2J\nmemo\x9b"))).not.toMatch(/\p{Cc}/u);
});

test("a line break in a name forges no line, in a result or in an error", async () => {
  copy("x\nletter  99%  forged.png");
  const { stdout, stderr } = await classify(["x\nletter  99%  forged.png", "gone\nletter  99%  b"]);
  for (const output of [stdout, stderr]) expect(output).toMatch(/^[^\n]*\\nletter {2}99%.*\n$/);
});

describe("a long run", () => {
  test("goes on in a CSV file too", async () => {
    const names = ["a.png", "empty.png", "locked.pdf", "-1,\n2.png", "b.png"];
    copy(names[3]);
    await classify(["-o", "r.csv", "--", ...names.slice(0, 4)]);
    writeFileSync(at("r.csv"), "b.png,invoice,,0.9", { flag: "a" });
    const again = ["-o", "r.csv", "--resume", "--password=sesame", "--", ...names];
    const { status, stderr } = await classify(again);
    expect(parse(text("r.csv"), { bom: true, columns: true })).toMatchObject([
      { file: "a.png", error: "" },
      { file: "empty.png", error: expect.stringMatching(/^EMPTY/) },
      { file: "'-1,\n2.png", error: "" },
      { file: "locked.pdf", error: "" },
      { file: "b.png", error: "", pageCount: "1" },
    ]);
    expect(stderr).toBe("Going on after the 3 files in r.csv.\nr.csv has 4 results and 1 error.\n");
    expect(status).toBe(1);
  });

  test("stops on Ctrl-C, and goes on without doing a file twice", async () => {
    const run = start(["a.png", "empty.png", "locked.pdf", "hang.png", "b.png", "-o", "r.jsonl"]);
    await until(() => linesOf("r.jsonl").length === 3);
    process.kill(-run.child.pid, "SIGINT");
    expect(await run.ended).toBe(130);
    expect(run.stderr).toMatch(/with --resume.\nStopped.\n$/);

    writeFileSync(at("r.jsonl"), '{"file":"b.png","lab', { flag: "a" });
    const again = [at("a.png"), "empty.png", "locked.pdf", "b.png", "r.jsonl"];
    const { status } = await classify([...again, "-o", "r.jsonl", "--resume", "--password=sesame"]);
    expect(outcomes(linesOf("r.jsonl"))).toEqual([
      ["a.png", "done"],
      ["empty.png", "EMPTY"],
      ["locked.pdf", "done"],
      ["b.png", "done"],
    ]);
    expect(status).toBe(1);
  });

  test("answers each line of a list as it comes, and --unordered passes a slow file", async () => {
    const run = start(["--files-from", "-", "--json", "--unordered", "-j", "2"]);
    run.child.stdin.write("hang.png\na.png\n");
    await until(() => run.stdout.includes('"file":"a.png"'));
    expect(await run.stop("SIGTERM")).toBe(130);
  });

  test("ends when its reader does", async () => {
    const run = start(["--files-from", "-", "--json"]);
    run.child.stdout.destroy();
    run.child.stdin.write("empty.png\n");
    expect(await run.ended).toBe(130);
    expect(run.stderr).toBe("Stopped.\n");
  });

  test.runIf(existsSync("/dev/full"))("says so when its results cannot be written", async () => {
    const stdio = ["ignore", openSync("/dev/full", "w"), "pipe"];
    for (const output of [[], ["-o", "/dev/full"]]) {
      const run = start(["empty.png", "--json", ...output], { stdio });
      expect(await run.ended).toBe(2);
      expect(run.stderr).toMatch(/ENOSPC.*\[WRITE_FAILED\]/);
    }
  });
});

describe("earlier results", () => {
  const line = (file, model = "m") => JSON.stringify({ file, label: "é", scores: {}, model });
  const whole = `${line("a")}\n${line("b")}\n`;
  async function resume(content) {
    writeFileSync(at("earlier"), content);
    const file = await openResults(at("earlier"), "m");
    await file.close();
    return file;
  }

  test("cut off at any byte keep just their whole lines", async () => {
    const bytes = Buffer.from(whole);
    for (let length = 0; length <= bytes.length; length++) {
      const count = Math.floor((length + 1) / (bytes.length / 2));
      const { settles } = await resume(bytes.subarray(0, length));
      expect(["a", "b"].filter(settles)).toEqual(["a", "b"].slice(0, count));
      expect(linesOf("earlier")).toHaveLength(count);
    }
  });

  test.each([`\ufeff${whole.replaceAll("\n", "\r\n\r\n")}`, `${whole}\0\0\0`, `${whole}{"fi\0\0`])(
    "%j are made clean",
    async (content) => {
      expect((await resume(content)).earlier).toEqual({ done: 2, failed: 0 });
      expect(text("earlier")).toBe(whole);
    },
  );

  test("of many files settle those and no others, and keep their permissions", async () => {
    const names = Array.from({ length: 2000 }, (_, i) => `s3://bucket/${i}`);
    const even = names.filter((_, i) => i % 2 === 0);
    chmodSync(at("earlier"), 0o640);
    const { settles } = await resume(even.map((name) => line(name)).join("\n"));
    expect(names.filter(settles)).toEqual(even);
    expect(statSync(at("earlier")).mode & 0o777).toBe(0o640);
  });

  test.each([
    [line("a", "other"), "another model"],
    [`{"file":"a\n${whole}`, "damaged in line 1"],
    ['{"file":"a.pdf","documents":[]}', "no result of classify"],
    ["Dear Sir,", "no result of classify"],
  ])("%j are refused, and left as they were", async (content, cause) => {
    await expect(resume(content)).rejects.toThrow(cause);
    expect(text("earlier")).toBe(content);
  });
});

describe("earlier results in CSV", () => {
  const model = "ab".repeat(32);
  const { header, line } = FORMATS.csv({ model });
  const row = (file) => `${line({ file, label: "é", confidence: 1, scores: { é: 1 } })}\n`;
  const names = ['say "a",\r\nb', "=c"];
  const whole = `\ufeff${header}\n${names.map(row).join("")}`;
  async function resume(content) {
    writeFileSync(at("earlier"), content);
    const file = await openResults(at("earlier"), model, header);
    await file.close();
    return file;
  }

  test("cut off at any byte keep just their whole rows, with or without zeros behind", async () => {
    const bytes = Buffer.from(whole);
    for (let length = 3; length <= bytes.length; length++) {
      const cut = Buffer.concat([bytes.subarray(0, length), Buffer.alloc(4 * (length % 2))]);
      const kept = names.slice(0, cut.toString().split(model).length - 1);
      expect(names.filter((await resume(cut)).settles)).toEqual(kept);
      expect(text("earlier")).toBe(kept.length ? `\ufeff${header}\n${kept.map(row).join("")}` : "");
    }
  });

  test("may have Windows' line ends, quoted headings, empty rows and no byte order mark", async () => {
    const { earlier } = await resume(
      `${header.replace(/\w+/g, '"$&"')}\n\n${row("a")} \n,,,\n${row("b")}`.replaceAll(
        "\n",
        "\r\n",
      ),
    );
    expect(earlier).toEqual({ done: 2, failed: 0 });
    expect(text("earlier")).toBe(`\ufeff${header}\n${row("a")}${row("b")}`);
  });

  test.each([
    [whole.replaceAll(model, "0".repeat(64)), "another model"],
    [whole.replaceAll(",", ";"), "does not start with the columns"],
    [`${header}\na,b\n${row("c")}`, "damaged in line 2"],
    [`${header}\na"b\n${row("c")}`, "damaged in line 2"],
    ["path,label\na.png,letter\n", "does not start with the columns"],
  ])("%j are refused, and left as they were", async (content, cause) => {
    await expect(resume(content)).rejects.toThrow(cause);
    expect(text("earlier")).toBe(content);
  });
});
