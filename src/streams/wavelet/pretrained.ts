import { readFileSync } from "node:fs";
import { input } from "../../nn/graph.js";
import { mapValues } from "../../nn/network.js";
import { openSession, type Session } from "../../nn/runtime.js";
import { decodeTensors } from "../../nn/safetensors.js";
import { bytesOf, type Tensors, tensor } from "../../nn/tensor.js";
import { type Turn, turnImage } from "../../pages/ink/turn.js";
import { GLANCE, type Grey } from "../../pages/page.js";
import { framed, resample } from "../../pages/resample.js";
import { argmax, softmax } from "../../stats/calibration.js";
import { concatenate, normalise } from "../../stats/vectors.js";
import { kernelHead } from "../head.js";
import type { Stream } from "../stream.js";

export const WEIGHTS = {
  file: new URL("../../../assets/wavelet.safetensors", import.meta.url),
  sha256: "68debe8cc3b943ebc97a2e9dc6eaabee81f214695222a84c8b79f54641a4995c",
};

const SHAPE = [1, 1, GLANCE.height, GLANCE.width];

let weights: Tensors | undefined;
let session: Promise<Session> | undefined;

const readWeights = () =>
  (weights ??= decodeTensors(readFileSync(WEIGHTS.file), "wavelet.safetensors"));

/** What the network makes of a picture of the size `GLANCE`. */
export async function look({ data }: Grey) {
  session ??= import("./student.js").then(({ student }) =>
    openSession(student(readWeights(), input("grey", SHAPE))),
  );
  const said = await (await session).run({ grey: tensor(new Float32Array(data), SHAPE) });
  return mapValues(said, (output) => output.data) as Record<
    "pooled" | "cells" | "turn",
    Float32Array
  >;
}

/** The network finds which way up a page is itself, which costs far less than reading it. */
async function lookUpright(glance: Grey) {
  const first = await look(glance);
  const turn = argmax(first.turn) as Turn;
  if (turn === 0) return first;
  const second = await look(resample(framed(turnImage(glance, turn)), GLANCE));
  return softmax(second.turn)[0]! > softmax(first.turn)[0]! ? second : first;
}

/** A small pretrained network on a coarse level of the page. Only a head is fitted. */
export const pretrainedStream: Stream = {
  name: "wavelet",
  cost: 3,
  readsWords: false,
  extractor: { wavelet: 1, weights: WEIGHTS.sha256 },
  pretrainedOn(sha256) {
    const { shape, data } = readWeights().pages!;
    const start = Buffer.from(sha256, "hex").subarray(0, shape[1]);
    return Buffer.from(bytesOf(data)).includes(start);
  },
  async extract(page) {
    const glance = await page.glance();
    if (!glance) return null;
    const { pooled, cells } = await lookUpright(glance);
    return { vector: tensor(concatenate([pooled.map(Math.sqrt), cells].map(normalise))) };
  },
  ...kernelHead("vector"),
};
