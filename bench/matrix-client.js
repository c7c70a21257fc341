// One cell of matrix.js, as a user's program would do it through the library or the service. It is a
// process of its own, so start-up is measured with it. It fails unless every page was done.
import assert from "node:assert/strict";
import { link, mkdir, readdir, readFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { form, serve } from "../test/support/service.js";

const { command, through, pages, options, data, folder, batch, model, out } = JSON.parse(
  process.argv[2],
);

async function count(results) {
  let done = 0;
  for await (const { error } of results) done += Number(!error);
  return done;
}
const pagesIn = ({ documents }) => documents.flatMap((part) => part.pages).length;
const total = (examples) => Object.values(examples).reduce((sum, each) => sum + each);

async function throughLibrary() {
  const { load, train } = await import("../dist/index.js");
  const sorter = await (command === "train"
    ? train(data, { streams: options.streams.split(",") })
    : load(model));
  const calls = {
    train: () => sorter.save(out).then(() => total(sorter.summary.examples)),
    classify: () => count(sorter.classifyAll([folder], options)),
    eval: () => sorter.evaluate(data, options).then((it) => it.documents - it.failed.length),
    sort: () => count(sorter.sort(folder, out, options)),
    split: () => sorter.split(batch, options).then(pagesIn),
    explain: () => sorter.explain(batch, options).then(() => pages),
  };
  return calls[command]().finally(sorter.close);
}

/** The service learns from class folders, as its review page leaves them. */
async function trainingService() {
  const { readDataset } = await import("../dist/model/dataset.js");
  const [examples, filed] = [join(out, "examples"), join(out, "filed")];
  for (const { source, label } of (await readDataset(data)).documents) {
    await mkdir(join(examples, label), { recursive: true });
    await link(source.path, join(examples, label, basename(source.path)));
  }
  return serve([
    "--no-model",
    "--out",
    filed,
    "--examples",
    examples,
    "--streams",
    options.streams,
  ]);
}

async function throughHttp() {
  const service = await (command === "train" ? trainingService() : serve(["-m", model]));
  const post = async (route, path) => {
    const upload = path && form({ [basename(path)]: await readFile(path) }, options);
    const { status, body } = await service.call("POST", `/v1/${route}`, upload);
    assert.equal(status, 200, JSON.stringify(body));
    return body;
  };
  const calls = {
    async train() {
      let training = await post("review/training");
      while (["running", "sorting"].includes(training.state)) {
        await sleep(200);
        ({ training } = await service.get("/v1/review"));
      }
      assert.equal(training.state, "done", JSON.stringify(training));
      return pages;
    },
    async classify() {
      const names = await readdir(folder);
      const left = names.values();
      const client = async () => {
        for (const name of left) await post("classify", join(folder, name));
      };
      await Promise.all(Array.from({ length: 2 * availableParallelism() }, client));
      return names.length;
    },
    split: () => post("split", batch).then(pagesIn),
    explain: () => post("explain", batch).then(() => pages),
  };
  return calls[command]().finally(service.stop);
}

assert.equal(await (through === "http" ? throughHttp() : throughLibrary()), pages);
