import { createRequire } from "node:module";
import type * as Ort from "onnxruntime-common";
import { asError, PagesortError } from "../errors.js";
import { type Graph, input, op } from "./graph.js";
import { type TensorData, type Tensors, tensor } from "./tensor.js";

export const DEVICES = ["cpu", "cuda", "webgpu", "dml", "coreml"] as const;
export type Device = (typeof DEVICES)[number];

export interface SessionOptions {
  /** By default `PAGESORT_DEVICE`, or else the CPU. */
  device?: Device;
  /** By default `PAGESORT_THREADS`, or else one. */
  threads?: number;
}

export interface Session {
  /** The inputs that the graph's outputs depend on. `run` ignores any others. */
  inputs: readonly string[];
  /** Blocks this thread until it is done. */
  run(inputs: Tensors): Promise<Tensors>;
  close(): Promise<void>;
}

/** Loads ONNX Runtime, once. */
export function runtime(): typeof Ort {
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const ort: typeof Ort = createRequire(import.meta.url)("#onnxruntime");
  ort.env.logLevel = "fatal";
  return ort;
}

/** The device that is asked for, by default in `PAGESORT_DEVICE`. */
export function deviceOf(name: string = process.env.PAGESORT_DEVICE || "cpu"): Device {
  const device = DEVICES.find((known) => known === name.trim().toLowerCase());
  if (device) return device;
  throw new PagesortError("NO_DEVICE", `there is no device "${name}", only ${DEVICES.join(", ")}`);
}

/** Fails with `NO_DEVICE` unless a graph runs there: better at once than after hours of reading. */
export async function checkDevice(name: string): Promise<void> {
  const device = deviceOf(name);
  if (device === "cpu") return;
  const session = await openSession({ y: op("Relu", [input("x", [1])]) }, { device });
  await session.run({ x: tensor(Float32Array.of(1)) }).finally(session.close);
}

/**
 * Readies a graph, an ONNX model's bytes, or the path of an ONNX file to be run.
 * @example
 * const session = await openSession({ y: op("Relu", [input("x", [ANY])]) });
 * const { y } = await session.run({ x: tensor(Float32Array.of(-1, 2)) });
 */
export async function openSession(
  network: Graph | Uint8Array | string,
  options: SessionOptions = {},
): Promise<Session> {
  const ort = runtime();
  const device = deviceOf(options.device);
  const model =
    typeof network === "string" || network instanceof Uint8Array
      ? network
      : (await import("./onnx.js")).toOnnx(network);
  const session = await ort.InferenceSession.create(model as string, {
    executionProviders: [device],
    intraOpNumThreads: options.threads ?? (Number(process.env.PAGESORT_THREADS) || 1),
    interOpNumThreads: 1,
    // A second run would plan its memory anew, beside what the first still holds.
    enableMemPattern: false,
    logSeverityLevel: 4,
    extra: { session: { intra_op: { allow_spinning: "0" } } },
  }).catch((error) => {
    throw device === "cpu"
      ? asError(error, "INTERNAL", "a network could not be loaded")
      : asError(error, "NO_DEVICE", `the device ${device} is not available`);
  });

  return {
    inputs: session.inputNames,
    async run(inputs) {
      const feeds: Record<string, Ort.Tensor> = {};
      for (const name of session.inputNames) {
        const given = inputs[name];
        if (given) feeds[name] = new ort.Tensor(given.data as Float32Array, given.shape);
      }
      const results = await session.run(feeds).catch((error) => {
        if (!/failed to allocate|out of memory|bad.alloc/i.test(String(error)))
          throw asError(error, "INTERNAL", "a network could not be run");
        throw new PagesortError("CRASHED", `a network ran out of memory on the device ${device}`, {
          remedy: "use fewer --jobs, or a smaller batch (see docs/fine-tuning.md)",
          cause: error,
        });
      });
      return Object.fromEntries(
        Object.entries(results).map(([name, { dims, data }]) => [
          name,
          { shape: [...dims], data: data as TensorData },
        ]),
      );
    },
    close: () => session.release(),
  };
}
