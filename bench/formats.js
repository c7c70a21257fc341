// CPU time to read a page in each format, and how time and memory grow from 200 pages to 2,000.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openScan } from "../dist/pages/scan.js";

async function readEveryPage(path, size, afterPage) {
  const scan = await openScan({ name: path, path });
  for (let number = 1; number <= scan.pageCount; number++) {
    const sheet = await scan.sheet(number);
    await sheet.render(size);
    await sheet.text();
    afterPage?.();
  }
  scan.close();
}

function cpuMs(since) {
  const { user, system } = process.cpuUsage(since);
  return (user + system) / 1000;
}

async function measure(folder) {
  const { default: sharp } = await import("sharp");
  const { encodeHtj2k } = await import("../dist/pages/formats/jpeg2000/encode.js");
  const { page, pngPage, scanPage, textPdf, tiff } = await import("../test/support/pages.js");
  const save = (name, bytes) => {
    writeFileSync(join(folder, name), bytes);
    return join(folder, name);
  };

  const png = await pngPage("letter", 1, { dpi: 91 });
  const samples = await (await openScan({ name: "page", bytes: png })).samples(1);
  const files = {
    "PNG, 774×1001, 4 bits": await sharp(png).png({ colours: 16 }).toBuffer(),
    "JPEG, receipt at 300 dpi": await sharp(await pngPage("receipt", 1, { dpi: 300 }))
      .jpeg()
      .toBuffer(),
    "HTJ2K, 774×1001, lossy": await encodeHtj2k(samples, { step: 0.1 }),
    "PDF, text": textPdf([page("letter", 1)]),
  };
  const msAPage = {};
  for (const [name, bytes] of Object.entries(files)) {
    const path = save("page", bytes);
    msAPage[name] = {};
    for (const [width, height] of [
      [96, 128],
      [384, 384],
    ]) {
      for (let i = 0; i < 20; i++) await readEveryPage(path, { width, height });
      const start = process.cpuUsage();
      for (let i = 0; i < 40; i++) await readEveryPage(path, { width, height });
      msAPage[name][`${width}×${height}`] = Number((cpuMs(start) / 40).toFixed(2));
    }
  }

  // Small pages of noise, so that the file is large and the cost of finding a page shows.
  const noise = { type: "gaussian", mean: 128, sigma: 60 };
  const picture = await sharp({ create: { width: 240, height: 320, channels: 3, noise } })
    .png()
    .toBuffer();
  const scanned = await scanPage(picture, { dpi: 300 });
  const growth = {};
  for (const format of ["pdf", "tiff"]) {
    const runs = [];
    for (const pages of [200, 2000]) {
      const bytes =
        format === "pdf"
          ? textPdf(Array(pages).fill(scanned))
          : await tiff(Array(pages).fill(picture));
      const output = execFileSync(process.execPath, [process.argv[1], save("long", bytes)]);
      runs.push({ pages, fileMb: Math.round(bytes.length / 1e6), ...JSON.parse(output) });
    }
    const ratio = (key) => Number((runs[1][key] / runs[0][key]).toFixed(2));
    growth[format] = { runs, timeRatio: ratio("cpuMs"), memoryRatio: ratio("peakMb") };
  }
  return { msAPage, growth };
}

if (process.argv[2]) {
  // Not maxRSS, which starts from that of the parent.
  let peak = 0;
  const watch = () => {
    peak = Math.max(peak, process.memoryUsage.rss());
  };
  await readEveryPage(process.argv[2], { width: 96, height: 128 }, watch);
  console.log(JSON.stringify({ cpuMs: Math.round(cpuMs()), peakMb: Math.round(peak / 1e6) }));
} else {
  const folder = mkdtempSync(join(tmpdir(), "pagesort-"));
  try {
    console.log(JSON.stringify(await measure(folder), null, 2));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
