// The manual's commands go through the real parser and settings, with no work done, and its links lead somewhere.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { commandLine } from "../dist/cli/program.js";
import { settingsFor } from "../dist/model/learn.js";
import { scratch } from "./support/command.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs")).flatMap((name) => (/\.md$/.test(name) ? `docs/${name}` : [])),
];
const BLOCK = /^ *```(\w*)\n(.*?)^ *```/gms;

const read = (page) => readFileSync(join(ROOT, page), "utf8").replaceAll("\r\n", "\n");
const proseOf = (page) => read(page).replace(BLOCK, "");
const found = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const blocksOf = (page, ...languages) =>
  [...read(page).matchAll(BLOCK)].flatMap(([, name, code]) =>
    languages.includes(name) ? code : [],
  );

/** The words of a shell command, up to a comment, a pipe or a redirection. */
function wordsOf(line) {
  const words = line.match(/(?:'[^']*'|"[^"]*"|\S)+/g);
  const end = words.findIndex((word) => /^(#|\||&|\d?>)/.test(word));
  return (end < 0 ? words : words.slice(0, end)).map((word) =>
    word.replace(/(['"])(.*?)\1/g, "$2"),
  );
}

/** Throws whatever the command would say of these options. */
async function check(line) {
  const program = commandLine();
  const disarm = (command) => {
    command.configureOutput({ writeErr() {}, writeOut() {} }).commands.forEach(disarm);
    if (command.commands.length > 0) return;
    command.action(() => {
      if (!command.options.some(({ long }) => long === "--set")) return;
      // The model that `--from` names does not exist here.
      const { from, grid = {}, ...flags } = command.opts();
      settingsFor(flags);
      for (const [key, values] of Object.entries(grid))
        for (const value of values) settingsFor({ ...flags, set: { ...flags.set, [key]: value } });
    });
  };
  disarm(program);
  await program.parseAsync(wordsOf(line), { from: "user" }).catch((error) => {
    if (error.exitCode !== 0) throw error;
  });
}

/** Prose may leave out arguments, so only the names of its command and options are checked. */
function unknownIn(mention) {
  let command = commandLine();
  const words = wordsOf(mention);
  while (command.commands.length > 0 && /^[a-z]/.test(words[0] ?? "")) {
    const name = words.shift();
    command = command.commands.find((each) => each.name() === name);
    if (!command) return [name];
  }
  const options = command.createHelp().visibleOptions(command);
  const known = options.flatMap(({ short, long }) => [short, long]);
  return words.filter((word) => /^--?[a-z]/.test(word) && !known.includes(word));
}

beforeAll(() => {
  const before = process.cwd();
  process.chdir(scratch());
  writeFileSync("chains.json", blocksOf("docs/layout.md", "json")[0]);
  return () => process.chdir(before);
});

const commands = PAGES.flatMap((page) => {
  const code = blocksOf(page, "sh", "console").join("").replaceAll("\\\n", " ");
  const lines = found(code, /^(?:.*[$|] | *|(?:\w+=\S+ )+)(?:npx )?pagesort (.*)/gm);
  return lines.map((line) => [page, line]);
});

test.each(commands)("%s: pagesort %s", (_, line) => expect(check(line)).resolves.toBeUndefined());

test("these checks find the commands, and can fail", async () => {
  expect(commands.length).toBeGreaterThan(60);
  await expect(check("train examples -o a --fast")).rejects.toThrow(/unknown option/);
  await expect(check("train examples -o a --set 'image.side=1'")).rejects.toThrow(/side/);
  await expect(check("study tune examples --grid maxPages=1,0")).rejects.toThrow(/maxPages/);
  expect(["study fit", "eval DATA --watch"].flatMap(unknownIn)).toEqual(["fit", "--watch"]);
});

test.each(PAGES)("the prose of %s names commands and options that exist", (page) => {
  expect(found(proseOf(page), /`pagesort\s([^`]+)`/g).flatMap(unknownIn)).toEqual([]);
});

/** As GitHub makes them. */
const anchorsOf = (page) =>
  found(proseOf(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const broken = found(proseOf(page), /\]\((?!\w+:)([^)]+)\)/g).filter((link) => {
    const [path, anchor] = link.split("#");
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});
