import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readDataset } from "../../dist/model/dataset.js";
import { readManifest } from "../../dist/model/manifest.js";
import { walk } from "../../dist/model/walk.js";
import { scratch } from "../support/command.js";

/** A folder with these files. A value `{ target }` makes a symbolic link. */
function tree(files) {
  const root = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    if (content.target) symlinkSync(content.target, join(root, name));
    else writeFileSync(join(root, name), content);
  }
  return root;
}
const empty = (...names) => Object.fromEntries(names.map((name) => [name, ""]));

async function walked(root) {
  const paths = [];
  for await (const path of walk(root)) paths.push(relative(root, path));
  return paths;
}

async function labelled(root, data = ".") {
  const { documents } = await readDataset(join(root, data));
  return documents.map(({ source, label }) => [source.text ?? relative(root, source.path), label]);
}

describe("a walk", () => {
  test("gives files of any name in order, and no clutter", async () => {
    const kept = ["-a", "b/e\u0301.PDF", "b/\u00e9.PDF", "c", "فاتورة.png", "請求書.tif"];
    const clutter = [".DS_Store", "b/Thumbs.db", "b/._c", "Desktop.ini", "@eaDir/a", "__MACOSX/a"];
    expect(await walked(tree(empty(...kept, ...clutter, "~$a.docx")))).toEqual(kept);
  });

  test("follows links, but none that leads in a circle or up and out", async () => {
    const root = tree({
      ...empty("inbox/sub/a", "elsewhere/b", "private/c"),
      "inbox/linked": { target: "../elsewhere" },
      "inbox/missing": { target: "nowhere" },
      "inbox/ping": { target: "pong" },
      "inbox/pong": { target: "ping" },
      "inbox/sub/up": { target: ".." },
      "inbox/top": { target: ".." },
      "elsewhere/back": { target: "../inbox" },
    });
    expect(await walked(join(root, "inbox"))).toEqual(["linked/b", "missing", "sub/a"]);
  });
});

describe("class folders", () => {
  test("hold files at any depth, and are one class if only their spelling differs", async () => {
    const root = tree(empty("Reçu/a", "rec\u0327u/2024/b", "memo/c", ".git/d"));
    expect(await labelled(root)).toEqual([
      ["Reçu/a", "Reçu"],
      ["memo/c", "memo"],
      ["rec\u0327u/2024/b", "Reçu"],
    ]);
  });

  test("say what is left out", async () => {
    const { skipped } = await readDataset(tree(empty("memo/a", "loose.png", "void/.DS_Store")));
    expect(skipped.map(({ reason }) => reason)).toEqual([
      expect.stringMatching(/loose.png is not in a class folder$/),
      expect.stringMatching(/void is an empty class folder$/),
    ]);
    await expect(readDataset(tree(empty("a.png")))).rejects.toThrow(
      "a folder in it for each class",
    );
  });
});

describe("a manifest", () => {
  const files = empty("scans/a.png", "scans/Übel, b.png");
  const read = (manifest) => labelled(tree({ ...files, "m.csv": manifest }), "m.csv");
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

  test.each([
    ["clean", 'path,label\nscans/a.png,memo\n"scans/Übel, b.png",reçu\n'],
    ["from Excel", "\ufeffPath;Label\r\nscans\\a.png;memo\r\nscans\\Übel, b.png;reçu\r\n;\r\n"],
    [
      "with a title",
      "sep=;\nOur scans, 2024\n\nlabel;path\nmemo;scans/a.png\nreçu;scans/Übel, b.png",
    ],
    [
      "in other case and form",
      "PATH\tLABEL\rSCANS/A.PNG\tmemo\rScans/u\u0308bel, B.png\trec\u0327u",
    ],
    ["typed", 'id, path , label\n1, ./scans/a.png , memo \n\n2, "scans/Übel, b.png" , reçu,\n'],
    ["joined", "path|label\nscans/a.png|memo\n\ufeffpath|label\nscans/Übel, b.png|reçu\n"],
    ["as Unicode text", utf16("path\tlabel\r\nscans/a.png\tmemo\r\nscans/Übel, b.png\treçu\r\n")],
  ])("%s gives the same examples", async (_, manifest) => {
    expect(await read(manifest)).toEqual([
      ["scans/a.png", "memo"],
      ["scans/Übel, b.png", "reçu"],
    ]);
  });

  test.each([
    ["file,class\nscans/a.png,memo", 'no header row with "label"'],
    ["path,label,Label\na,b,c", "two columns named label"],
    ["path,label\nscans/Übel, b.png,memo", "row 2 has more cells"],
    ['path,label\n"scans/a.png,memo\nb,memo', "is not sound CSV"],
    [Buffer.from("path,label\nscans/a.png,reçu", "latin1"), "row 2 is not UTF-8"],
    ["path,label\n", "holds no labelled documents"],
    ["a.tif 1\nb.tif 16", "line 2 is not a path and a class"],
  ])("%j is refused with its cause", (manifest, cause) =>
    expect(read(manifest)).rejects.toMatchObject({
      code: "BAD_DATA",
      message: expect.stringContaining(cause),
    }),
  );

  test("has one class for labels that differ only in case or width", async () => {
    const labels = (await read("text,label\na,Memo\nb,MEMO \nc,ｍｅｍｏ")).map(
      ([, label]) => label,
    );
    expect(labels).toEqual(["Memo", "Memo", "Memo"]);
  });

  test("does not guess between files that differ only in case", async () => {
    const root = tree({ ...empty("Ab.png", "aB.png"), "m.csv": "path,label\nab.png,memo" });
    expect(await labelled(root, "m.csv")).toEqual([["ab.png", "memo"]]);
  });

  test("lists rows with no label or path", () => {
    const { skipped } = readManifest("m.csv", Buffer.from("path,label\na,\n,memo\nb,memo"));
    const reasons = ["m.csv, row 2 has no label", "m.csv, row 3 has no path"];
    expect(skipped.map(({ reason }) => reason)).toEqual(reasons);
  });

  test("gives back any text that a spreadsheet would write", () => {
    const text = fc.string({ unit: fc.constantFrom(..."ab ,;\t|\"'\n\\é請") });
    const holds = (texts, delimiter) => {
      const rows = [["label", "text"], ...texts.map((cell) => ["memo", cell])];
      const { documents } = readManifest("m.csv", Buffer.from(stringify(rows, { delimiter })));
      expect(documents.map(({ source }) => source.text)).toEqual(texts.map((cell) => cell.trim()));
    };
    fc.assert(fc.property(fc.array(text), fc.constantFrom(...",;\t|"), holds), { seed: 1 });
  });

  test("gives examples or a clear error, however it is damaged", () => {
    const sound = Buffer.from('path;label;text\r\nscans\\a.png;memo;\r\n;reçu;"two\nlines"\r\n');
    const edits = fc.array(fc.tuple(fc.nat(sound.length - 1), fc.nat(255)), { maxLength: 5 });
    const holds = (changes, length) => {
      const bytes = Buffer.from(sound);
      for (const [at, byte] of changes) bytes[at] = byte;
      try {
        readManifest("m.csv", bytes.subarray(0, length));
      } catch (error) {
        expect(error.code).toBe("BAD_DATA");
      }
    };
    fc.assert(fc.property(edits, fc.nat(2 * sound.length), holds), { seed: 1, numRuns: 1000 });
  });
});

test("an RVL-CDIP label file finds its images, and names its classes", async () => {
  const labels = "\ufeffimagesa/a b.tif 0\r\n\r\nimagesb\\B.tif\t15 \r\n";
  const images = empty("images/imagesa/a b.tif", "images/imagesb/b.tif");
  expect(await labelled(tree({ ...images, "labels/test.txt": labels }), "labels/test.txt")).toEqual(
    [
      ["images/imagesa/a b.tif", "letter"],
      ["images/imagesb/b.tif", "memo"],
    ],
  );
});

test("a data set's parts are not taken for classes, but classes of those names are", async () => {
  const split = tree(empty("Train/a/1", "Train/b/2", "test/a/3", "README.md"));
  await expect(readDataset(split)).rejects.toThrow(`such as ${join(split, "Train")}`);
  expect(await labelled(split, "Train")).toHaveLength(2);
  expect(await labelled(tree(empty("train/1", "test/2")))).toHaveLength(2);
});
