// Wall time for one easy page from a cold start, beside Tesseract's on that page. An easy page is one
// that the first stream settles.
// usage: node bench/start.js FOLDER [PAGES]
import { expand } from "../dist/model/sorter.js";
import { quantile } from "../dist/stats/metrics.js";
import { seeded, shuffled } from "../dist/stats/random.js";
import { measure, measureCommand } from "./measure.js";

const [folder, count = 10] = process.argv.slice(2);
const paths = [];
for await (const path of expand([folder])) paths.push(path);

const pairs = [];
for (const path of shuffled(paths, seeded(0))) {
  if (pairs.length === Number(count)) break;
  const { stdout, wall } = await measureCommand(["classify", path, "--json"]);
  if (JSON.parse(stdout).streams.length !== 1) continue;
  const peer = await measure("tesseract", [path, "-"], { OMP_THREAD_LIMIT: "1" });
  pairs.push({ pagesort: wall, tesseract: peer.wall, ratio: wall / peer.wall });
}
for (const name of ["pagesort", "tesseract", "ratio"]) {
  const [least, median, most] = [0, 0.5, 1].map((share) =>
    quantile(
      pairs.map((pair) => pair[name]),
      share,
    ).toFixed(2),
  );
  console.log(`${name}: median ${median} (${least} to ${most}) over ${pairs.length} pages`);
}
