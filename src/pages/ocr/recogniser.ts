import { openSession, type Session } from "../../nn/runtime.js";
import { tensor } from "../../nn/tensor.js";
import { firstRows, type Row } from "../ink/rows.js";
import type { Box, Grey } from "../page.js";
import { decode, type Token } from "./decode.js";
import { badLanguage, languageData, languageFile } from "./languages.js";
import { lineGraph } from "./network.js";
import { cutStrip, stripBox, stripLength } from "./strip.js";
import { type LineNetwork, readLineNetwork } from "./traineddata.js";

export interface Recogniser {
  network: LineNetwork;
  session: Session;
}

/** A word as it was read, in pixels. */
export interface Guess extends Box {
  text: string;
  confidence: number;
}

/** Time steps in one run: enough to fill the matrix kernels, few enough to stay in the cache. */
const BATCH_STEPS = 1200;

/** The most that a sample takes of one row, in ascents. */
const SAMPLE_ROW = 16;

const recognisers = new Map<string, Promise<Recogniser | undefined>>();

async function load(code: string): Promise<Recogniser | undefined> {
  const data = await languageData(code);
  let network: LineNetwork | undefined;
  try {
    network = readLineNetwork(data);
  } catch (error) {
    throw badLanguage(error, await languageFile(code));
  }
  return network && { network, session: await openSession(lineGraph(network), { device: "cpu" }) };
}

/** A language's network, loaded once. Undefined if only Tesseract itself can read the language. */
export function recogniser(code: string): Promise<Recogniser | undefined> {
  if (!recognisers.has(code)) {
    const loading = load(code);
    recognisers.set(code, loading);
    loading.catch(() => recognisers.delete(code));
  }
  return recognisers.get(code)!;
}

interface Slot {
  row: Row;
  steps: number;
  lane: number;
  start: number;
}

/** Lays rows end to end in lanes of one length, first fit decreasing, so that little is padding. */
function* batches(rows: Row[], { height, stride }: LineNetwork) {
  const waiting = new Set(
    rows
      .map((row) => ({ row, steps: Math.ceil(stripLength(row, height) / stride) }))
      .sort((a, b) => b.steps - a.steps),
  );
  for (const { steps: length } of waiting) {
    const used: number[] = [];
    const slots: Slot[] = [];
    for (const job of waiting) {
      let lane = used.findIndex((steps) => steps + job.steps <= length);
      if (lane < 0 && used.length * length < BATCH_STEPS) lane = used.push(0) - 1;
      if (lane < 0) continue;
      slots.push({ ...job, lane, start: used[lane]! });
      used[lane]! += job.steps;
      waiting.delete(job);
    }
    yield { slots, used, length };
  }
}

/** The words of each row. */
export async function recognise(
  { network, session }: Recogniser,
  image: Grey,
  rows: Row[],
): Promise<Map<Row, Guess[]>> {
  const { height, stride } = network;
  const outputs = network.softmax.rows;
  const guesses = new Map<Row, Guess[]>();
  for (const { slots, used, length } of batches(rows, network)) {
    const lanes = used.length;
    const strips = new Float32Array(lanes * length * stride * height).fill(1);
    for (const { row, lane, start } of slots) {
      cutStrip(image, row, height, strips.subarray((lane * length + start) * stride * height));
    }
    const result = await session.run({
      lengths: tensor(Int32Array.from(used)),
      strips: tensor(strips, [lanes, 1, length * stride, height]),
    });
    const chances = result.chances!.data as Float32Array;
    for (const { row, steps, lane, start } of slots) {
      const tokens = decode(network, steps, (step) => {
        const at = ((start + step) * lanes + lane) * outputs;
        return chances.subarray(at, at + outputs);
      });
      const place = ({ from, to, ...word }: Token) => ({
        ...word,
        ...stripBox(row, height, from * stride, to * stride),
      });
      guesses.set(row, tokens.map(place));
    }
  }
  return guesses;
}

/** The mean chance of the words' characters; 0 if there are none. */
export function confidenceOf(words: Guess[]): number {
  const length = words.reduce((sum, { text }) => sum + text.length, 0);
  return words.reduce((sum, word) => sum + (word.confidence * word.text.length) / length, 0);
}

/** Reads the starts of the most legible rows, `length` in all, to learn how to read the rest. */
export async function sample(
  reader: Recogniser,
  image: Grey,
  rows: Row[],
  length: number,
): Promise<Guess[]> {
  const starts = rows
    .toSorted((a, b) => b.legibility - a.legibility)
    .map((row) => ({ ...row, right: Math.min(row.right, row.left + SAMPLE_ROW * row.ascent) }));
  return [...(await recognise(reader, image, firstRows(starts, length))).values()].flat();
}
