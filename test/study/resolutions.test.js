import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { oneAgainstRest } from "../../src/study/resolutions/study.js";
import { emptyCache, pagesort, scratch } from "../support/command.js";
import { writeExamples } from "../support/pages.js";

test("equation 6 counts each mistake against two of the classes", () => {
  const classes = [..."abcde"];
  const name = fc.constantFrom(...classes);
  const property = fc.property(
    fc.array(fc.record({ truth: name, guess: name }), { minLength: 1 }),
    (outcomes) => {
      const errors =
        outcomes.filter(({ truth, guess }) => truth !== guess).length / outcomes.length;
      expect(oneAgainstRest(outcomes, classes)).toBeCloseTo(1 - (2 * errors) / classes.length);
    },
  );
  fc.assert(property, { seed: 1 });
});

test("the command trains at the chosen resolutions, and times them all", async () => {
  const folder = scratch();
  const report = join(folder, "report.html");
  await writeExamples(join(folder, "data"), { kinds: ["form", "letter"], count: 5, dpi: 50 });
  const options =
    "--resolutions 1,2 --sizes 256x320 --pages 2 --set wavelet.epochs=2 --set wavelet.page=[256,320]";
  const { status, json } = await pagesort(
    [
      "study",
      "resolutions",
      join(folder, "data"),
      ...options.split(" "),
      "-j",
      "1",
      "--json",
      "--report",
      report,
    ],
    { env: { PAGESORT_CACHE: emptyCache() } },
  );
  expect(status).toBe(0);
  const [{ accuracies, timings }] = json;
  expect(accuracies.map(({ band, tested, curve }) => [band.width, tested, curve.length])).toEqual([
    [32, 2, 2],
    [64, 2, 2],
  ]);

  const [{ resolutions, fileBytes, pages }] = timings;
  const [full, half, quarter, eighth] = resolutions;
  expect([pages, ...resolutions.map(({ band }) => band.height)]).toEqual([2, 320, 160, 80, 40]);
  expect(full.bytesRead / fileBytes).toBeCloseTo(1, 2);
  expect(half.bytesRead).toBeLessThan(full.bytesRead / 2);
  expect(eighth.bytesRead).toBeLessThan(quarter.bytesRead / 2);
  expect(half.speedUp).toBeCloseTo(
    (full.decodingMs + full.classifyingMs) / (half.decodingMs + half.classifyingMs),
  );
  // Of two classes, "this one or not" is the whole question.
  for (const { accuracy, perClass } of accuracies)
    expect(perClass.form.oneAgainstRest).toBe(accuracy);
  for (const title of ["Cost of a page of 256×320", "Confusion, at resolution 2 (¼)"])
    expect(readFileSync(report, "utf8")).toContain(title);
});

test.each([
  ["--resolutions 5", /each of --resolutions must be a whole number from 1 to 4/],
  ["--sizes 100", /like 1200x1575/],
  ["--streams layout", /recipe dwt-compcnn alone/],
])("it refuses %s", async (options, message) => {
  const folder = scratch();
  await writeExamples(folder, { kinds: ["form"], count: 1, dpi: 20 });
  const { status, stderr } = await pagesort([
    "study",
    "resolutions",
    folder,
    ...options.split(" "),
  ]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
