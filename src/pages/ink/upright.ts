// Type has sharper feet than heads, and a sharper left margin than right. A linear model of such
// edges knows most upright pages for an eighth of what their ink costs. scripts/fit-upright.js fits it.
import { readFileSync } from "node:fs";
import { decodeTensors } from "../../nn/safetensors.js";
import type { Grey, Word } from "../page.js";

/** The image is averaged across strips, each from this many pixels this far apart. */
const [SAMPLES, STRIDE] = [16, 3];
/** Steps along a strip are taken over these distances, for type of different sizes. */
const GAPS = [1, 2, 4];
/** Each step from -255 to 255 as one of seven grades. A pattern is three steps in a row. */
const GRADES = Uint8Array.from({ length: 511 }, (_, i) => {
  const step = i - 255;
  return 3 + Math.sign(step) * [2, 8, 24].filter((edge) => Math.abs(step) > edge).length;
});
const PATTERNS = 7 ** 3;
const FLAT = PATTERNS >> 1;
/** The pattern that each one is when its strip is read from the other end. */
const BACKWARDS = Uint16Array.from({ length: GAPS.length * PATTERNS }, (_, i) => {
  const digit = (place: number) => 6 - (Math.floor((i % PATTERNS) / place) % 7);
  return i - (i % PATTERNS) + 49 * digit(1) + 7 * digit(7) + digit(49);
});
/** The log-odds by which upright must beat every turn. One turned page in 300 passes it. */
const SURE = 2.5;

export const WEIGHTS = new URL("../../../assets/upright.safetensors", import.meta.url);
let weights: Float32Array | undefined;

/** The mean of each row of the strip that starts at `start`, or of each column. */
function fillProfile(
  profile: Uint8Array,
  data: Uint8Array,
  start: number,
  along: number,
  over: number,
) {
  const { length } = profile;
  for (let i = 0; i < length; i++) {
    let sum = 0;
    for (let k = 0, at = start + i * along; k < SAMPLES; k += 4, at += 4 * over) {
      sum += data[at]! + data[at + over]! + data[at + 2 * over]! + data[at + 3 * over]!;
    }
    profile[i] = sum / SAMPLES;
  }
}

function addPatterns(counts: Int32Array, profile: Uint8Array, gap: number) {
  const grades = GRADES;
  for (let first = 0; first < gap; first++) {
    let [older, old] = [0, 0];
    for (let i = first + gap; i < profile.length; i += gap) {
      const grade = grades[255 + profile[i]! - profile[i - gap]!]!;
      const pattern = 49 * older + 7 * old + grade;
      if (pattern !== FLAT && i >= 3 * gap) counts[pattern]!++;
      older = old;
      old = grade;
    }
  }
}

/** How often each pattern occurs at each gap, down the image or else across it. */
function countPatterns({ data, width, height }: Grey, down: boolean): Int32Array {
  const [length, breadth, along, over] = down
    ? [height, width, width, 1]
    : [width, height, 1, width];
  const counts = new Int32Array(GAPS.length * PATTERNS);
  const profile = new Uint8Array(length);
  for (let strip = 0; strip + SAMPLES * STRIDE <= breadth; strip += SAMPLES * STRIDE) {
    fillProfile(profile, data, strip * over, along, STRIDE * over);
    for (const [g, gap] of GAPS.entries()) addPatterns(counts.subarray(g * PATTERNS), profile, gap);
  }
  return counts;
}

/** What the model sees of the image after each `Turn`: its patterns down, then across. */
export function edgePatterns(image: Grey): Float32Array[] {
  const [down, across] = [countPatterns(image, true), countPatterns(image, false)];
  const { length } = down;
  let total = 0;
  for (let i = 0; i < length; i++) total += down[i]! + across[i]!;
  const scale = 1 / Math.sqrt(total / GAPS.length + 50);
  // A quarter turn makes across down, and down across from the other end.
  const ring = new Float32Array(5 * length);
  for (let i = 0; i < length; i++) {
    ring[i] = ring[4 * length + i] = scale * down[i]!;
    ring[length + i] = scale * across[i]!;
    ring[2 * length + i] = scale * down[BACKWARDS[i]!]!;
    ring[3 * length + i] = scale * across[BACKWARDS[i]!]!;
  }
  return [0, 1, 2, 3].map((turn) => ring.subarray(turn * length, (turn + 2) * length));
}

export function scoreOf(patterns: Float32Array, weights: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < patterns.length; i++) sum += patterns[i]! * weights[i]!;
  return sum;
}

/** Whether an image at `inkSize` is upright beyond doubt. It says nothing of any other. */
export function looksUpright(image: Grey): boolean {
  weights ??= decodeTensors(readFileSync(WEIGHTS)).weights!.data as Float32Array;
  const [asItIs, ...turned] = edgePatterns(image).map((patterns) => scoreOf(patterns, weights!));
  return asItIs! - Math.max(...turned) > SURE;
}

/** Whether a file's own words show it to be upright: they are many, and run from left to right. */
export function runsRightwards(words: Word[]): boolean {
  const follows = (word: Word, before?: Word) =>
    word.line === before?.line &&
    word.left >= before.right &&
    word.top < before.bottom &&
    word.bottom > before.top;
  const count = words.filter((word, i) => follows(word, words[i - 1])).length;
  return count >= 20 && count > 0.5 * words.length;
}
