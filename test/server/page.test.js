// The whole loop as a person goes through it, from an unsorted heap. Each test builds on the last.
// Set PAGESORT_SHOTS to a folder to keep screenshots.
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { scratch } from "../support/command.js";
import { blankPng, pngPage, tiff } from "../support/pages.js";
import { form, PATIENT, serve } from "../support/service.js";

const executablePath = process.env.PATH.split(delimiter)
  .flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  )
  .find(existsSync);
if (!executablePath)
  console.warn("The review page's tests are skipped: there is no chromium on PATH.");

const MARKUP = "<img src=x onerror=alert(1)>&amp;";

describe.skipIf(!executablePath)("the review page", () => {
  const folder = scratch();
  const [inbox, out, examples] = ["inbox", "out", "examples"].map((name) => join(folder, name));
  const surprises = [];
  let [service, browser, page] = [];

  const inside = (...path) => (existsSync(join(...path)) ? readdirSync(join(...path)).sort() : []);
  const until = (look) => expect.poll(look, PATIENT);
  const overview = () => call("GET", "/v1/review").then(({ body }) => body);
  const call = (method, path, body) =>
    service.call(method, path, body, { authorization: "Bearer sesame" });
  const arrive = (name, bytes) => writeFileSync(join(inbox, name), bytes);
  const shot = (name) =>
    process.env.PAGESORT_SHOTS &&
    page.screenshot({ path: join(process.env.PAGESORT_SHOTS, `${name}.png`) });
  const tab = (name) => page.getByRole("link", { name }).click();
  const ready = (name = "") =>
    page.locator("main[aria-busy=false]").getByAltText(`A page of ${name}`).waitFor();
  async function find(name) {
    await page.getByRole("searchbox").fill(name);
    await page.keyboard.press("Enter");
    await ready(name);
  }
  async function fileAs(label) {
    await page.keyboard.press("n");
    await page.keyboard.type(label);
    await page.keyboard.press("Enter");
  }
  const told = (text) => page.locator("main[aria-busy=false]").getByText(text).waitFor();

  beforeAll(async () => {
    mkdirSync(inbox);
    for (const kind of ["letter", "receipt"]) {
      for (let seed = 0; seed < 6; seed++) arrive(`${kind}-${seed}.png`, await pngPage(kind, seed));
    }
    const folders = [
      "--inbox",
      inbox,
      "--out",
      out,
      "--examples",
      examples,
      "--wait",
      "0.1",
      "--move",
    ];
    const settings = [
      "--no-model",
      "--streams",
      "layout",
      "--split",
      "--sides",
      "2",
      "--separator",
      "blank",
      "--threshold",
      "0.6",
      "-j",
      "1",
    ];
    service = await serve([...folders, ...settings], { PAGESORT_TOKEN: "sesame" });
    browser = await chromium.launch({ executablePath });
    page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    page.setDefaultTimeout(PATIENT.timeout);
    page.on("pageerror", (error) => surprises.push(error.message));
    page.on("dialog", (dialog) => surprises.push(dialog.message()));
    page.on(
      "console",
      (line) => /Content Security/.test(line.text()) && surprises.push(line.text()),
    );
    page.on("request", (sent) => sent.url().startsWith(service.url) || surprises.push(sent.url()));
  });
  afterAll(() => Promise.all([browser?.close(), service?.stop()]));

  test("asks for the token, then shows the heap", async () => {
    await until(() => inside(out, "_review").length).toBe(12);
    await page.goto(service.url);
    await page.getByLabel("Token").fill("sesame");
    await page.keyboard.press("Enter");
    await page.getByText("No model yet").waitFor();
    await page.keyboard.press("r");
    await page.getByText("There are no examples yet").waitFor();
    await shot("heap");
    await page.getByRole("button", { name: "Close" }).click();
  });

  test("labels alike pages together under a new class, and undoes it", async () => {
    await find("receipt");
    await page.getByText("5 alike documents").waitFor();
    await page.keyboard.press("a");
    await page.getByText("What are these 6?").waitFor();
    await fileAs("till roll");
    await told("Filed 6 documents as till roll.");
    expect(inside(examples, "till roll")).toHaveLength(6);
    await page.reload();
    await ready();
    await page.keyboard.press("u");
    await told("Undone");
    expect([inside(examples), inside(out, "_review").length]).toEqual([[], 12]);

    await ready("receipt");
    await page.keyboard.press("a");
    await page.getByText("What are these 6?").waitFor();
    await fileAs("receipt");
    await told("Filed 6 documents as receipt.");
  });

  test("trains, and files what is left of the heap without learning from it", async () => {
    for (let seed = 0; seed < 5; seed++) {
      await find(`letter-${seed}`);
      if (seed === 0) await fileAs("letter");
      else await page.keyboard.press("1");
      await told("No such name");
    }
    await page.getByRole("searchbox").fill("");
    await page.getByRole("button", { name: "Train" }).click();
    await page.getByText("It filed 1 document from review.").waitFor();
    await page.getByText("Cross-validated accuracy: 100.0%").waitFor();
    await page.getByText("Nothing to review").waitFor();
    await shot("trained");
    expect([inside(out, "letter").length, inside(examples, "letter").length]).toEqual([6, 5]);
  });

  test("shows a doubt's name as text, explains it, and confirms it with one key", async () => {
    arrive(`${MARKUP}.png`, await pngPage("form", 1));
    await ready(MARKUP);
    expect(await page.locator(".stage h2").textContent()).toBe(`${MARKUP}.png`);
    await page.keyboard.press("e");
    await page.getByRole("cell", { name: "Where the words lie" }).waitFor();
    await shot("doubt");
    const best = await page.locator(".usual span").first().textContent();
    await page.keyboard.press("Enter");
    await told(`Filed 1 document as ${best}.`);
    expect(inside(examples, best).filter((name) => name.startsWith(MARKUP))).toHaveLength(1);
  });

  test("corrects a filed document, and its example with it", async () => {
    await tab("Filed");
    await find("<img");
    await fileAs("../form");
    await told("cannot be a folder's name");
    await fileAs("form");
    await page.getByText("Confirmed as form").waitFor();
    expect(inside(examples).map((name) => [name, inside(examples, name).length])).toEqual([
      ["form", 1],
      ["letter", 5],
      ["receipt", 6],
    ]);
    expect(inside(out, "form")).toEqual([`${MARKUP}.png`]);
  });

  test("corrects a cut, and undoes that", async () => {
    const [letter, blank] = [await pngPage("letter", 30), await blankPng()];
    arrive(
      "batch.tif",
      await tiff([letter, await pngPage("letter", 31), blank, blank, await pngPage("letter", 32)]),
    );
    const parts = () => inside(out, "letter").filter((name) => name.startsWith("batch"));
    await until(parts).toEqual(["batch.p001-004.tif", "batch.p005.tif"]);
    await find("batch.p001");
    await page.keyboard.press("Enter");
    await page.getByText("Confirmed as letter").waitFor();
    await ready();
    await page.keyboard.press("ArrowRight");
    await page.getByText("Page 2 of 4").waitFor();
    await page.keyboard.press("c");
    await page.locator("dialog :focus[type=checkbox]").waitFor();
    await page.keyboard.press("Space");
    await page.getByRole("button", { name: "Save as 3 documents" }).waitFor();
    await shot("cuts");
    await page.keyboard.press("Enter");
    await told("Cut into 3 documents.");
    expect(parts()).toEqual(["batch.p001.tif", "batch.p002-004.tif", "batch.p005.tif"]);
    expect(inside(examples, "letter")).toHaveLength(5);
    await page.keyboard.press("Control+z");
    await told("Undone");
    expect(parts()).toEqual(["batch.p001-004.tif", "batch.p005.tif"]);
    expect(inside(examples, "letter")).toHaveLength(6);
  });

  test("asks before a class vanishes, swaps under load, and restores", async () => {
    const [{ hash: first }] = (await overview()).models;
    const inUse = async () => (await service.get("/health")).model;
    renameSync(join(examples, "receipt"), join(examples, "till roll"));
    await tab("Model");
    await page.keyboard.press("r");
    await page.getByText("It would no longer know receipt").waitFor();
    await shot("asking");
    await page.getByRole("button", { name: "Keep the present model" }).click();
    await until(async () => (await overview()).training.state).toBe("idle");
    expect(await inUse()).toBe(first);

    await page.getByRole("button", { name: "Retrain" }).click();
    const use = page.getByRole("button", { name: "Use the new model" });
    await use.waitFor();
    const [receipt, answers] = [await pngPage("receipt", 40), []];
    const ask = async () => {
      const { status, body } = await call("POST", "/v1/classify", form({ "a.png": receipt }));
      answers.push(`${status} ${body.label}`);
    };
    await ask();
    const load = async () => {
      while (answers.at(-1) === "200 receipt") await ask();
    };
    await Promise.all([load(), use.click()]);
    expect([...new Set(answers)]).toEqual(["200 receipt", "200 till roll"]);

    await page.getByText("It filed 0 documents").waitFor();
    await shot("models");
    await page.getByRole("button", { name: "Restore" }).click();
    await until(inUse).toBe(first);
  });

  test("explains dropped files, and keeps none", async () => {
    const before = readdirSync(folder, { recursive: true });
    const dataTransfer = await page.evaluateHandle(
      ([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(bytes)], name));
        transfer.items.add(new File([], "empty.pdf"));
        return transfer;
      },
      [MARKUP, [...(await pngPage("letter", 50))]],
    );
    await page.dispatchEvent("body", "drop", { dataTransfer });
    await page
      .getByRole("article", { name: MARKUP })
      .getByRole("heading", { name: /^letter \d+% sure/ })
      .waitFor();
    await page.getByText("empty.pdf is empty").waitFor();
    await shot("try");
    expect(readdirSync(folder, { recursive: true })).toEqual(before);
  });

  test("fits a narrow screen, and has a dark side", async () => {
    const ground = () =>
      page.evaluate(() => getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]);
    expect(Number(await ground())).toBeGreaterThan(200);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(Number(await ground())).toBeLessThan(50);
    await page.setViewportSize({ width: 360, height: 740 });
    for (const name of ["Try a file", "Model", "Filed"]) {
      await tab(name);
      await page.locator("[aria-current=page]", { hasText: name }).waitFor();
      if (name === "Filed") await ready();
      await shot(`narrow ${name}`);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(360);
    }
  });

  test("called nothing but the service, and ran no markup", () => {
    expect(surprises).toEqual([]);
  });
});
