// Reads every page of each file in a process of its own, and prints what that took.
// usage: node test/support/read-all.js FILE…
import { lazyPage } from "../../dist/pages/lazy-page.js";
import { openScan } from "../../dist/pages/scan.js";

const reading = { languages: ["eng"], ocr: "lines", turn: true };
for (const path of process.argv.slice(2)) {
  const report = { pages: 0 };
  try {
    const scan = await openScan({ name: path, path });
    for (; report.pages < scan.pageCount; report.pages++) {
      const page = lazyPage(await scan.sheet(report.pages + 1), report.pages + 1, reading);
      const { data } = await page.glance();
      report.inked = 1 - data.reduce((sum, value) => sum + value, 0) / (255 * data.length);
      await page.blank();
      await page.words();
    }
    scan.close();
  } catch ({ code, message }) {
    Object.assign(report, { code, message });
  }
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const cost = { cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMb: maxRSS / 1e3 };
  console.log(JSON.stringify({ ...report, ...cost }));
}
