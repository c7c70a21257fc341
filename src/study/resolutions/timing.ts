// Tables III, IV and VII of Bisen et al.: what decoding and classifying cost at each resolution.
import { isFileFault, type PagesortError } from "../../errors.js";
import type { Executor, Job } from "../../model/job.js";
import { constant, sizeOf } from "../../nn/graph.js";
import { inputsLike } from "../../nn/network.js";
import { type Tensors, tensor } from "../../nn/tensor.js";
import { encodeHtj2k } from "../../pages/formats/jpeg2000/encode.js";
import { lazyPage } from "../../pages/lazy-page.js";
import type { Size } from "../../pages/page.js";
import { openScan, type Source } from "../../pages/scan.js";
import { localPool } from "../../run/local.js";
import { mean, quantile } from "../../stats/metrics.js";
import { storedBand } from "../../streams/wavelet/band.js";
import { compCnn } from "../../streams/wavelet/compcnn.js";
import {
  FULL_RESOLUTION,
  inputSize,
  publishedSettings,
  publishedStream,
} from "../../streams/wavelet/published.js";
import { cpuMs } from "../cpu-time.js";
import { type Bench, inTurn } from "../trial.js";

/** What one page costs at one resolution. Times are CPU milliseconds. */
interface Cost {
  decodingMs: number;
  classifyingMs: number;
  /** How much of the file the decoder was given. */
  bytesRead: number;
  /** The resident memory of a worker that has done nothing else. */
  workerBytes: number;
}

export interface Timing extends Cost {
  resolution: number;
  /** Of the band, which takes a byte a pixel. */
  band: Size;
  /** The time to decode in full over the time to decode this band. */
  decodingSpeedUp: number;
  /** Equation 8: the same, with the time to classify added to both. */
  speedUp: number;
}

export interface SizeTimings {
  page: Size;
  pages: number;
  /** The mean size of a page as HTJ2K. */
  fileBytes: number;
  resolutions: Timing[];
}

export const RESOLUTIONS = [FULL_RESOLUTION, 3, 2, 1];

type Sampling = { source: Source; password?: string; size: Size; step?: number };

/** A document's first page, stretched to a size, as HTJ2K. Null for plain text. */
export const samplePageJob: Job<Sampling, Uint8Array | null> = {
  name: "samplePage",
  async run({ source, password, size, step }, { startPage }) {
    startPage();
    const scan = await openScan(source, { password });
    try {
      const sheet = await scan.sheet(1);
      return (
        sheet.size && (await encodeHtj2k({ ...(await sheet.render(size)), channels: 1 }, { step }))
      );
    } finally {
      scan.close();
    }
  },
};

type Run = { bytes: Uint8Array; page: Size; resolution: number; classes: number };

/** Code is compiled and memory is claimed in the first runs, which do not count. */
const WARM_UP_MS = 500;

/** A worker times one network, whose speed does not depend on the values of its weights. */
let weights: Tensors | undefined;

/** Times the stream's own two steps on one file. */
export const timePageJob: Job<Run, Cost> = {
  name: "timePage",
  async run({ bytes, page: { width, height }, resolution, classes }) {
    const stream = publishedStream(publishedSettings.parse({ page: [width, height], resolution }));
    const measure = async (): Promise<Cost> => {
      const start = cpuMs();
      const scan = await openScan({ name: "a sample page", bytes });
      try {
        const reading = { languages: [], ocr: "lines" as const, turn: false };
        const page = lazyPage(await scan.sheet(1), 1, reading);
        const features = (await stream.extract(page))!;
        const decoded = cpuMs();
        weights ??= untrained(features, classes);
        await stream.score(features, weights);
        return {
          decodingMs: decoded - start,
          classifyingMs: cpuMs() - decoded,
          workerBytes: process.memoryUsage.rss(),
          bytesRead: (await storedBand(page, FULL_RESOLUTION - resolution))!.bytes,
        };
      } finally {
        scan.close();
      }
    };
    if (!weights) for (const start = cpuMs(); cpuMs() < start + WARM_UP_MS; ) await measure();
    return measure();
  },
};

function untrained(features: Tensors, classes: number): Tensors {
  const made: Tensors = {};
  const weight = (name: string, shape: number[]) => {
    made[name] = tensor(new Float32Array(sizeOf(shape)).fill(0.001), shape);
    return constant(made[name]);
  };
  compCnn(classes)({ weight }, inputsLike(features, 1));
  return made;
}

export interface TimingPlan {
  sizes: Size[];
  pages: number;
  classes: number;
  /** Of lossy coding; without it pages are lossless. */
  step?: number;
}

/** Times the first `pages` documents that can be drawn. It gives nothing if none can. */
export async function timeResolutions(sources: Source[], plan: TimingPlan, bench: Bench) {
  const timeSize = async (page: Size): Promise<SizeTimings[]> => {
    const files = await samplePages(sources, page, plan, bench);
    if (files.length === 0) return [];
    const costs = await inTurn(
      `timing ${page.width}×${page.height}`,
      RESOLUTIONS,
      (resolution) => timeFiles(files, { page, resolution, classes: plan.classes }, bench),
      bench,
    );
    const total = ({ decodingMs, classifyingMs }: Cost) => decodingMs + classifyingMs;
    const resolutions = RESOLUTIONS.map((resolution, i) => ({
      resolution,
      band: inputSize({ page: [page.width, page.height], resolution }),
      ...costs[i]!,
      decodingSpeedUp: costs[0]!.decodingMs / costs[i]!.decodingMs,
      speedUp: total(costs[0]!) / total(costs[i]!),
    }));
    const fileBytes = Math.round(mean(files.map(({ length }) => length)));
    return [{ page, pages: files.length, fileBytes, resolutions }];
  };
  const timings: SizeTimings[] = [];
  for (const size of plan.sizes) timings.push(...(await timeSize(size)));
  return timings;
}

async function samplePages(sources: Source[], size: Size, plan: TimingPlan, bench: Bench) {
  const { executor, password, signal } = bench;
  const files: Uint8Array[] = [];
  for (const source of sources) {
    const input = { source, password, size, step: plan.step };
    const bytes = await executor
      .run(samplePageJob, input, { subject: source.name, signal })
      .catch((error: PagesortError) => (isFileFault(error) ? null : Promise.reject(error)));
    if (bytes && files.push(bytes) === plan.pages) break;
  }
  return files;
}

/** Medians over the files, from a new worker on this machine, so that its memory is theirs alone. */
async function timeFiles(files: Uint8Array[], run: Omit<Run, "bytes">, { signal }: Bench) {
  const worker: Executor = localPool({ jobs: 1 });
  const costs: Cost[] = [];
  try {
    for (const bytes of files)
      costs.push(await worker.run(timePageJob, { ...run, bytes }, { subject: "a timing", signal }));
  } finally {
    await worker.close();
  }
  const all = (figure: keyof Cost) => costs.map((cost) => cost[figure]);
  return {
    decodingMs: quantile(all("decodingMs"), 0.5),
    classifyingMs: quantile(all("classifyingMs"), 0.5),
    bytesRead: Math.round(mean(all("bytesRead"))),
    workerBytes: Math.max(...all("workerBytes")),
  };
}
