import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseHTML } from "linkedom";
import { beforeAll, describe, expect, test } from "vitest";
import { emptyCache, pagesort, scratch } from "../support/command.js";
import { blankPng, lockedPdf, page, textPdf } from "../support/pages.js";

const root = scratch();
const env = { PAGESORT_CACHE: emptyCache() };
const run = (...args) => pagesort([...args, "-j", "1"], { env, cwd: root });

function save(path, bytes) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), bytes);
}

/** Writes `count` PDFs of each class, given as `{ class: [kind, first seed] }`. */
function saveSet(folder, classes, count) {
  for (const [name, [kind, first]] of Object.entries(classes)) {
    for (let seed = first; seed < first + count; seed++)
      save(`${folder}/${name}/${seed}.pdf`, textPdf([page(kind, seed)]));
  }
}

const readReport = (name) => parseHTML(readFileSync(join(root, name), "utf8")).document;
const sectionOf = (report, title) =>
  [...report.querySelectorAll("section")].find((each) =>
    each.firstChild.textContent.includes(title),
  );

describe("compare", () => {
  // Two of the classes are one kind of page.
  beforeAll(() => {
    saveSet("mixed", { "a&<b>": ["letter", 0], more: ["letter", 50], till: ["receipt", 0] }, 6);
    saveSet("mixed", { lone: ["form", 0] }, 1);
    save("mixed/till/torn.pdf", "%PDF-1.7 and no more");
  });

  test("tells classes that differ from those that do not, and draws them", async () => {
    const { status, stderr, json } = await run(
      ...["compare", "mixed", "--points", "words", "--json", "--report", "compare.html"],
    );
    expect(status).toBe(1);
    expect(stderr).toMatch(/torn\.pdf.*\n.*only document of its class/);
    const [{ all, pairs, documents, permutations }] = json;
    expect({ documents, permutations }).toEqual({
      documents: { "a&<b>": 6, more: 6, till: 6 },
      permutations: 999,
    });
    const [same, ...different] = pairs;
    expect(same.classes).toEqual(["a&<b>", "more"]);
    expect(same.p).toBeGreaterThan(0.05);
    expect(same.accuracy).toBeLessThan(0.9);
    expect(different.map(({ p, accuracy }) => [p < 0.02, accuracy > 0.9])).toEqual([
      [true, true],
      [true, true],
    ]);
    expect(all.p).toBeLessThan(0.02);
    expect(all.T).toBeCloseTo(
      pairs.reduce((sum, { T }) => sum + T, 0),
      0,
    );

    const report = readReport("compare.html");
    expect(report.querySelector(".summary").textContent).toContain(
      "of 3 pairs, above all a&<b> and more",
    );
    expect(report.querySelector("b")).toBeNull();
    expect(
      sectionOf(report, "mean curves").querySelectorAll("[aria-label=line] path"),
    ).toHaveLength(15);
    expect(sectionOf(report, "till").querySelectorAll("[aria-label=dot]")).toHaveLength(3);
  });

  test("tests the function that it is given", async () => {
    const { stdout } = await run(
      ...["compare", "mixed", "--points", "words", "--function", "k", "--permutations", "9"],
    );
    expect(stdout).toMatch(/test on K\n.*\nall +[\d.]+ +0\.100 /);
  });

  test("refuses one class, and a function that there is not", async () => {
    saveSet("single", { only: ["letter", 0] }, 2);
    expect(await run("compare", "single", "--points", "words")).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/two classes or more.*BAD_DATA/),
    });
    expect((await run("compare", "mixed", "--function", "Q")).stderr).toMatch(/BAD_OPTION/);
  });
});

describe("study spatial", () => {
  test("fills the table from half of each class", async () => {
    saveSet("split/train", { letter: ["letter", 0], receipt: ["receipt", 0] }, 8);
    const [result] = (await run("study", "spatial", "split/train", "--json")).json;
    expect(result).toMatchObject({ train: 8, test: 8, points: "words", best: { accuracy: 1 } });
    const places = result.cells.map((cell) => `${cell.classifier} ${cell.function}`);
    expect(new Set(places).size).toBe(20);
  });

  test("takes a folder's own split, and scores what it never saw", async () => {
    // The test part is mislabelled, so a classifier that has learned the kinds is always wrong.
    saveSet("split/test", { Letter: ["receipt", 20], receipt: ["letter", 20] }, 3);
    const { stdout } = await run("study", "spatial", "split", "--space", "2,1");
    expect(stdout).toMatch(/classifier +K +L +G +F +J\nDDα .*\nmaxDepth .*\nkNN .*\nLDA +0\.0000/);
    expect(stdout).toMatch(/LDA( +2,1){5}/);
    expect(stdout).toContain("Trained on 16 documents of 2 classes, and tested on 6.");
  });
});

describe("explain", () => {
  const explain = (...args) => run("explain", "-m", "model.pagesort", ...args);
  beforeAll(async () => {
    saveSet("kinds", { invoice: ["invoice", 0], letter: ["letter", 0] }, 4);
    save("chains.json", JSON.stringify({ Letter: "dear" }));
    save("new.pdf", textPdf([page("blank"), page("letter", 77), page("invoice", 77)]));
    const streams = ["--streams", "layout,keywords,text", "--set", "text.tokens=8"];
    const { status } = await run(
      ...["train", "kinds", "-o", "model.pagesort", ...streams, "--chains", "chains.json"],
    );
    expect(status).toBe(0);
  });

  test("gives classify's answer, every stream's, and the words where they stand", async () => {
    const [classified] = (await run("classify", "new.pdf", "-m", "model.pagesort", "--json")).json;
    const [explained] = (await explain("new.pdf", "--json", "--report", "explain.html")).json;
    expect(explained).toMatchObject({ ...classified, label: "letter", page: 2 });
    const { opinions, chains, words, drawing } = explained;
    expect(opinions.map(({ stream }) => stream).sort()).toEqual(["keywords", "layout", "text"]);
    for (const { stream, label, used } of opinions)
      expect([label, used]).toEqual(["letter", classified.streams.includes(stream)]);
    expect(chains[0]).toMatchObject({ chain: "dear", label: "letter", origin: "user" });
    expect(chains[0].boxes[0].top).toBeLessThan(0.5);
    expect(words.length).toBeGreaterThan(3);
    for (const { text } of words) expect(page("letter", 77).text.toLowerCase()).toContain(text);
    const [inLetters, inInvoices] = drawing.layout.ddPlot.page;
    expect(inLetters).toBeGreaterThan(inInvoices);

    const report = readReport("explain.html");
    const dots = sectionOf(report, "Points").querySelectorAll("img ~ i");
    expect(dots).toHaveLength(drawing.layout.points.length);
    // Five functions, each of the page and of two classes' four examples.
    expect(sectionOf(report, "Curves").querySelectorAll("[aria-label=line] path")).toHaveLength(45);
    expect(sectionOf(report, "DD-plot").querySelectorAll("circle")).toHaveLength(8);
  });

  test("explains the page that is asked for, if there is one", async () => {
    expect((await explain("new.pdf", "--page", "3")).stdout).toMatch(/page 3\n.*layout +invoice/s);
    expect(await explain("new.pdf", "--page", "4")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("has no page 4"),
    });
  });

  test("copes with a blank page and with plain text", async () => {
    save("blank.png", await blankPng());
    expect((await explain("blank.png", "--report", "b.html")).stdout).toBe("blank.png is blank.\n");
    save("note.txt", page("letter", 5).text);
    const [{ opinions, drawing }] = (await explain("note.txt", "--json", "--report", "t.html"))
      .json;
    expect(opinions.map(({ stream }) => stream).sort()).toEqual(["keywords", "text"]);
    expect(drawing).toEqual({ pictured: false, regions: {}, layout: null });
  });

  test("puts no picture of an encrypted file in its report", async () => {
    save("locked.pdf", await lockedPdf(textPdf([page("letter", 9)]), "secret"));
    const { status } = await explain("locked.pdf", "--password", "secret", "--report", "l.html");
    expect([status, readReport("l.html").querySelector("img")]).toEqual([0, null]);
  });
});

test("the point-process recipe is explained in its own function and depth", async () => {
  saveSet("curves", { letter: ["letter", 0], receipt: ["receipt", 0] }, 6);
  save("till.pdf", textPdf([page("receipt", 40)]));
  const chosen = ["function=K", "classifier=dd-alpha", "depth=mahalanobis"];
  const settings = chosen.flatMap((setting) => ["--set", `layout.${setting}`]);
  await run("train", "curves", "-o", "pp.pagesort", "--recipe", "point-process", ...settings);
  const [{ opinions, drawing }] = (
    await run("explain", "till.pdf", "-m", "pp.pagesort", "--json", "--report", "pp.html")
  ).json;
  expect(opinions).toMatchObject([{ stream: "layout", label: "receipt", weight: 1 }]);
  expect(drawing.layout.ddPlot).toMatchObject({ function: "K", depth: "mahalanobis" });
});
