import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseHTML } from "linkedom";
import sharp from "sharp";
import { beforeAll, describe, expect, test } from "vitest";
import { emptyCache, pagesort, scratch } from "../support/command.js";
import { lockedPdf, page, textPdf } from "../support/pages.js";
import { manifest, rows } from "./texts.js";

const root = scratch();
const env = { PAGESORT_CACHE: emptyCache() };
const run = (...args) => pagesort([...args, "-j", "1"], { env, cwd: root });
const CHEAP = ["--streams", "text", "--set", "folds=2"];
const MARKUP = `<img src=x onerror="1">&amp;</title>`;

function readReport(name) {
  const { document } = parseHTML(readFileSync(join(root, name), "utf8"));
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map(({ textContent }) => textContent);
  expect(all("script, link, a, [onerror], [src]:not([src^='data:'])")).toEqual([]);
  expect(
    all("svg")
      .map(({ outerHTML }) => outerHTML)
      .join(),
  ).not.toMatch(/NaN|undefined/);
  expect(texts("td, p").join()).not.toMatch(/NaN|undefined/);
  return { all, texts };
}

const marked = (records) =>
  records.map((row) => (row.label === "recipe" ? { ...row, label: MARKUP } : row));
beforeAll(() => manifest(join(root, "data.csv"), marked(rows(6))));

describe("eval", () => {
  beforeAll(async () => {
    writeFileSync(join(root, "open.pdf"), textPdf([page("blank"), page("invoice", 1)]));
    writeFileSync(
      join(root, "locked.pdf"),
      await lockedPdf(textPdf([page("invoice", 2)]), "secret"),
    );
    mkdirSync(join(root, "<b>&"));
    manifest(join(root, "<b>&/test.csv"), [
      ...marked(rows(2, 9)),
      { label: "LETTER", text: `${MARKUP} ${rows(1, 5)[2].text}` },
      { label: "stranger", path: "../open.pdf" },
      { label: "stranger", path: "../locked.pdf" },
      { label: "letter", path: "gone.png" },
      { label: "", text: "no label" },
    ]);
    expect((await run("train", "data.csv", "-o", "model", ...CHEAP)).status).toBe(0);
  });
  const evaluate = (...args) =>
    run("eval", "<b>&/test.csv", "-m", "model", "--password", "secret", ...args);

  test("counts what is unreadable or unknown as wrong, and reports it with users' text as text", async () => {
    const { status, json, stderr } = await evaluate(
      "--json",
      "--threshold",
      "0",
      "--report",
      "out/eval.html",
    );
    expect(status).toBe(1);
    expect(json).toMatchObject([
      {
        documents: 10,
        accuracy: 0.6,
        coverage: 0.9,
        acceptedAccuracy: 6 / 9,
        unknownClasses: ["stranger"],
      },
    ]);
    expect(json[0].confusion.letter[MARKUP]).toBe(1);
    expect(stderr).toMatch(/gone.png.*NOT_FOUND/);
    expect(stderr).toMatch(/row 12 has no label/);

    const { all, texts } = readReport("out/eval.html");
    expect(texts("h2")).toEqual([
      "Classes",
      "Confusion",
      "Confidence",
      "Worst mistakes",
      "Model",
      "Times",
    ]);
    expect(all("b")).toEqual([]);
    expect(texts("td")).toContain(MARKUP);
    expect(texts("svg text")).toContain(MARKUP);
    expect(texts("blockquote").sort()).toEqual([
      expect.stringMatching(/gone.png does not exist/),
      expect.stringContaining(MARKUP),
      "Not shown, since it is encrypted.",
    ]);
    // The one picture is of the page behind the blank one.
    const [image, ...others] = all("img");
    const { channels } = await sharp(
      Buffer.from(image.getAttribute("src").split(",")[1], "base64"),
    ).stats();
    expect([channels[0].min < 128, others]).toEqual([true, []]);
  });

  test("prints its results even if the report cannot be written", async () => {
    const { status, stdout, stderr } = await evaluate("--report", "model/eval.html");
    expect(stdout).toMatch(/Accuracy 60.0% on 10 documents \(95% interval 31.3% to 83.2%\)/);
    expect([status, stderr]).toEqual([2, expect.stringContaining("[WRITE_FAILED]")]);
  });

  test("reports on a set of which nothing can be read", async () => {
    manifest(join(root, "lost.csv"), [{ label: "letter", path: "gone.png" }]);
    expect((await run("eval", "lost.csv", "-m", "model", "--report", "lost.html")).status).toBe(2);
    expect(readReport("lost.html").texts(".summary p")[1]).toBe("Accepted 0.0%.");
  });
});

test.each([
  ["protocol", ["-n", "3", "--draws", "2"], /Median accuracy .* over 2 draws of 3 a class/, 3],
  [
    "curve",
    ["--sizes", "2, 4", "--draws", "2"],
    /from 2 of each class, and .* from 4 of each class/,
    5,
  ],
  ["ablate", ["--streams", "text,keywords", "--test", "data.csv"], /Adding text to keywords/, 10],
  [
    "tune",
    ["--grid", 'streams=["text"]', "--grid", "ocr=lines", "--folds", "2"],
    /--set 'streams=\["text"\]' --set ocr=lines/,
    4,
  ],
  ["audit", ["--test", "data.csv"], /share a page with another set: 18/, 0],
])("study %s prints its answer and plots it", async (study, args, answer, plots) => {
  const { status, stdout } = await run(
    "study",
    study,
    "data.csv",
    ...CHEAP,
    ...args,
    "--report",
    `${study}.html`,
  );
  expect([status, stdout]).toEqual([0, expect.stringMatching(answer)]);
  const { all, texts } = readReport(`${study}.html`);
  expect(texts(".summary").join()).toMatch(answer);
  expect(all("svg[class*=plot]")).toHaveLength(plots);
});

test("a study takes a folder of train and test as two parts, unless they are classes", async () => {
  const save = (folder, records) => {
    for (const [i, { label, text }] of records.entries()) {
      mkdirSync(join(root, folder, label), { recursive: true });
      writeFileSync(join(root, folder, label, `${i}.txt`), text);
    }
  };
  save("parts/train", rows(4));
  save("parts/test", rows(1, 9));
  save(
    "rail",
    rows(4)
      .slice(4)
      .map(({ label, text }) => ({ label: label === "letter" ? "train" : "test", text })),
  );
  const draw = async (data) =>
    (await run("study", "protocol", data, ...CHEAP, "--draws", "1", "--json")).json[0];
  expect((await draw("parts")).draws).toMatchObject([{ trained: 6, tested: 3 }]);
  expect(Object.keys((await draw("rail")).perClass).sort()).toEqual(["test", "train"]);
});

test("a report of several draws counts each document once", async () => {
  manifest(join(root, "uneven.csv"), rows(9).slice(5));
  await run("study", "protocol", "uneven.csv", ...CHEAP, "--draws", "8", "--report", "pooled.html");
  const table = readReport("pooled.html").all("table")[1];
  const counts = [...table.querySelectorAll("tbody tr")].map((row) => row.children[1].textContent);
  expect(counts).toEqual(["4", "9", "9"]);
});

describe("with the thesis's heads and meta-classifier", () => {
  const set = {
    folds: 2,
    "text.encoder": "minilm",
    "text.tokens": 8,
    "text.head.epochs": 3,
    "meta.epochs": 2,
    "meta.hidden": "[8]",
  };
  const SMALL = [
    "--streams",
    "text",
    ...Object.entries(set).flatMap((pair) => ["--set", pair.join("=")]),
  ];

  test("the preset keeps pages for validation, and the report plots their loss", async () => {
    const sizes = ["-n", "5", "--validate", "2", "--draws", "1"];
    const { json } = await run(
      "study",
      "protocol",
      "data.csv",
      "--preset",
      "tobacco3482",
      ...sizes,
      ...SMALL,
      "--json",
      "--report",
      "preset.html",
    );
    expect(json).toMatchObject([{ validationPerClass: 2, draws: [{ trained: 15, tested: 3 }] }]);
    const { texts } = readReport("preset.html");
    expect(texts("h3").slice(-2)).toEqual([
      expect.stringMatching(/^text/),
      expect.stringMatching(/^meta/),
    ]);
    // Three classes' probabilities, through eight units, to three classes.
    expect(texts("tr")).toContain(`meta${3 * 8 + 8 + 8 * 3 + 3}–`);
  });

  test("ablate tries the meta-classifier with and without calibration", async () => {
    const { json } = await run(
      "study",
      "ablate",
      "data.csv",
      "--recipe",
      "duhan",
      "--test",
      "data.csv",
      ...SMALL,
      "--json",
    );
    expect(Object.keys(json[0].combinations[0].stackings)).toEqual([
      "uncalibrated MLP",
      "calibrated MLP",
      "calibrated",
    ]);
  });
});

test.each([
  [["protocol", "--report", "data.csv"], /must end in .html/],
  [["tune", "--grid", "seed"], /must be key=a,b/],
  [
    ["protocol", "--preset", "tobacco3482", "-n", "20"],
    /--per-class must be a whole number from 21/,
  ],
])("study %j is refused", async ([study, ...args], message) => {
  const { status, stderr } = await run("study", study, "data.csv", ...args);
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
