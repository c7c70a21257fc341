// Pretrained backbones as they are, loaded once in a process.
import { PagesortError } from "../errors.js";
import {
  backboneOf,
  IMAGE_BACKBONES,
  type ImageBackboneName,
  TEXT_BACKBONES,
  type TextBackboneName,
} from "./backbones.js";
import { type BackboneOptions, prepareBackbone } from "./prepare.js";
import { deviceOf, openSession } from "./runtime.js";
import { type Tensor, tensor } from "./tensor.js";
import { openTokenizer, type Tokenize } from "./tokenizer.js";

export interface ImageEncoding {
  pooled: Float32Array;
  /** For SigLIP, a summary of its middle blocks. */
  middle?: Float32Array;
  /** The last feature map, as [rows, columns, channels]. */
  grid: Tensor<Float32Array>;
  /** For SigLIP, what its next block would take, as [tokens, channels]: see `siglipBlocks`. */
  states?: Tensor<Float32Array>;
}

export interface ImageEncoder {
  sha256: string;
  encode(grey: { width: number; height: number; data: Uint8Array }): Promise<ImageEncoding>;
}

export interface TextEncoder {
  sha256: string;
  tokenize: Tokenize;
  /** The first token's state and the mean of all. `maxTokens` above 512 counts as 512. */
  encode(text: string, maxTokens: number): Promise<{ first: Float32Array; mean: Float32Array }>;
}

const loaded = new Map<string, Promise<unknown>>();

/** A failure is not remembered, so that a long-lived process can try again. */
function once<T>(name: string, options: BackboneOptions, load: () => Promise<T>): Promise<T> {
  const key = [name, options.precision ?? "int8", options.depth, options.sha256, deviceOf()].join();
  if (!loaded.has(key)) {
    loaded.set(key, load());
    loaded.get(key)!.catch(() => loaded.delete(key));
  }
  return loaded.get(key) as Promise<T>;
}

/** @example const { pooled } = await (await imageEncoder("siglip-base")).encode(grey); */
export function imageEncoder(name: ImageBackboneName, options: BackboneOptions = {}) {
  return once(name, options, async (): Promise<ImageEncoder> => {
    const { stride, multiple, channels } = backboneOf(IMAGE_BACKBONES, name);
    const { sha256, path } = await prepareBackbone(name, options);
    const session = await openSession(path);
    return {
      sha256,
      async encode({ width, height, data }) {
        if (![width, height].every((side) => side > 0 && side % multiple === 0)) {
          const problem = `${name} needs sides that are multiples of ${multiple}, not ${width} × ${height}`;
          throw new PagesortError("BAD_OPTION", problem);
        }
        const grey = tensor(new Float32Array(data), [1, 1, height, width]);
        const { pooled, middle, tokens, states } = (await session.run({ grey })) as Record<
          string,
          Tensor<Float32Array>
        >;
        const cells = [height, width].map((side) => Math.ceil(side / stride));
        return {
          pooled: pooled!.data,
          ...(middle && { middle: middle.data }),
          grid: tensor(tokens!.data, [...cells, channels]),
          ...(states && { states: tensor(states.data, states.shape.slice(1)) }),
        };
      },
    };
  });
}

/** @example const { mean } = await (await textEncoder("distilbert")).encode("Dear Sir", 256); */
export function textEncoder(name: TextBackboneName, options: BackboneOptions = {}) {
  return once(name, options, async (): Promise<TextEncoder> => {
    backboneOf(TEXT_BACKBONES, name);
    const { sha256, path } = await prepareBackbone(name, options);
    const tokenize = await openTokenizer(`${path}.tokenizer`);
    const session = await openSession(path);
    return {
      sha256,
      tokenize,
      async encode(text, maxTokens) {
        const ids = tokenize(text, maxTokens);
        const { first, mean } = await session.run({ ids: tensor(ids, [1, ids.length]) });
        return { first: first!.data as Float32Array, mean: mean!.data as Float32Array };
      },
    };
  });
}
