// CPU time of each step of reading a page, in the order in which streams ask for them.
// usage: node bench/reading.js FOLDER [PAGES]      FOLDER holds a folder a class
import { lazyPage } from "../dist/pages/lazy-page.js";
import { openScan } from "../dist/pages/scan.js";
import { mean } from "../dist/stats/metrics.js";
import { timed as cpuTimed } from "../dist/study/cpu-time.js";
import { filesIn } from "./sample.js";

const [folder, count = 100] = process.argv.slice(2);
const reading = { languages: ["eng"], ocr: "lines", turn: true };

async function read(path) {
  const milliseconds = {};
  async function timed(step, work) {
    const { value: result, ms } = await cpuTimed(work);
    milliseconds[step] = ms;
    return result;
  }
  const scan = await timed("open", () => openScan({ name: path, path }));
  const sheet = await timed("sheet", () => scan.sheet(1));
  const page = lazyPage(sheet, 1, reading);
  await timed("glance", page.glance);
  await timed("blank", page.blank);
  await timed("turn", page.size);
  await timed("boxes", page.boxes);
  await timed("words", page.words);
  const size = { width: 8, height: 8 };
  const turned =
    Buffer.compare((await page.pixels(size)).data, (await sheet.render(size)).data) !== 0;
  scan.close();
  return { milliseconds, turned };
}

const paths = await filesIn(folder, count);
// Libraries load, and code is compiled, on the first few.
for (const path of paths.slice(0, 5)) await read(path);
const all = [];
for (const path of paths) all.push(await read(path));
const means = (pages) => ({
  pages: pages.length,
  ...Object.fromEntries(
    Object.keys(all[0].milliseconds).map((step) => [
      step,
      Number(mean(pages.map((page) => page.milliseconds[step])).toFixed(1)),
    ]),
  ),
});
const [upright, turned] = [false, true].map((side) =>
  means(all.filter((page) => page.turned === side)),
);
console.log(JSON.stringify({ upright, turned }));
