// CPU time of each step of reading a page, and how often a turned page comes back upright.
// usage: node bench/reading.js FOLDER [PAGES]      FOLDER holds a folder a class
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { inkSize } from "../dist/pages/ink/ink.js";
import { turnImage, turnSize } from "../dist/pages/ink/turn.js";
import { lazyPage } from "../dist/pages/lazy-page.js";
import { openScan } from "../dist/pages/scan.js";

const [folder, count = 100] = process.argv.slice(2);
const inside = (path) => readdirSync(path).map((name) => join(path, name));
const all = inside(folder).flatMap(inside).sort();
const paths = all.filter((_, i) => i % Math.ceil(all.length / count) === 0);
const reading = { languages: ["eng"], ocr: "lines", turn: true };
/** A page "has text" if this many words of four letters or more were read on it. */
const TEXT_WORDS = 20;

const milliseconds = {};
async function timed(step, work) {
  const start = process.cpuUsage();
  const result = await work();
  const { user, system } = process.cpuUsage(start);
  milliseconds[step] = (milliseconds[step] ?? 0) + (user + system) / 1000 / paths.length;
  return result;
}

const tally = { all: { tries: 0, upright: 0 }, withText: { tries: 0, upright: 0 } };
let turnedAsScanned = 0;
for (const path of paths) {
  const scan = await openScan({ name: path, path });
  const sheet = await scan.sheet(1);
  const image = await timed("decode", () => sheet.render(inkSize(sheet.size)));
  const turned = (turn) => {
    const render = async (size) => {
      const wanted = turnSize(size, turn);
      const same = wanted.width === image.width && wanted.height === image.height;
      return turnImage(same ? image : await sheet.render(wanted), turn);
    };
    return lazyPage(
      { size: turnSize(sheet.size, turn), render, text: async () => null },
      1,
      reading,
    );
  };
  const pixelsOf = async (page) => (await page.pixels(inkSize(await page.size()))).data;

  const page = turned(0);
  await timed("inkAndBlank", page.blank);
  await timed("turn", page.size);
  await timed("boxes", page.boxes);
  const words = await timed("words", page.words);
  const hasText = words.filter(({ text }) => /[a-z]{4}/i.test(text)).length >= TEXT_WORDS;
  const upright = await pixelsOf(page);
  if (upright !== image.data) turnedAsScanned++;
  for (const turn of [1, 2, 3]) {
    const same = Buffer.compare(await pixelsOf(turned(turn)), upright) === 0;
    if (process.env.V && !same && hasText)
      console.error(
        path.split("/").slice(-2).join("/"),
        turn,
        words
          .slice(0, 8)
          .map((w) => w.text)
          .join(" "),
      );
    for (const group of hasText ? [tally.all, tally.withText] : [tally.all]) {
      group.tries++;
      group.upright += same;
    }
  }
  scan.close();
}
console.log(JSON.stringify({ pages: paths.length, milliseconds, turnedAsScanned, ...tally }));
