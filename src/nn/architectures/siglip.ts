// The vision tower of SigLIP base (Zhai et al., 2023): ViT-B/16 with attention pooling.
import { convolve } from "../convolution.js";
import { ANY, constant, integers, op, scalar, type Value } from "../graph.js";
import { layerNorm, linear, type Net } from "../layers.js";
import {
  add,
  affine,
  concat,
  expand,
  geluTanh,
  matmul,
  mean,
  normalise,
  reshape,
  scale,
  slice,
  sum,
} from "../ops.js";
import { tensor } from "../tensor.js";
import { type ImageFeatures, tokensOf } from "./image.js";
import { attend, block, feedForward, type Transformer } from "./transformer.js";

export const SIGLIP = { width: 768, blocks: 12, patch: 16, side: 14 };
const { width, blocks, patch, side } = SIGLIP;
/** The last blocks name what a picture shows; these still know its type and layout. */
const MIDDLE_BLOCKS = [6, 8, 10];
const LAYERS = "vision_model.encoder.layers";
const START = { bound: width ** -0.5 };

const VIT: Transformer = {
  heads: 12,
  normFirst: true,
  epsilon: 1e-6,
  activation: geluTanh,
  dropout: { attention: 0, mix: 0, down: 0 },
  names: {
    query: "self_attn.q_proj",
    key: "self_attn.k_proj",
    value: "self_attn.v_proj",
    mix: "self_attn.out_proj",
    attentionNorm: "layer_norm1",
    up: "mlp.fc1",
    down: "mlp.fc2",
    feedNorm: "layer_norm2",
  },
};

/** On grey levels of [batch, 1, rows, columns], stopping after `depth` blocks. */
export function siglip(net: Net, grey: Value, depth = blocks): ImageFeatures {
  let states = embed(net, grey);
  // Rounding in the first block would do more harm than in all the others together.
  const exact = { ...net, int8: undefined };
  const middles: Value[] = [];
  for (let index = 0; index < depth; index++) {
    states = block(index === 0 ? exact : net, `${LAYERS}.${index}`, states, VIT);
    if (MIDDLE_BLOCKS.includes(index + 1)) middles.push(meanToken(states));
  }
  const tokens = layerNorm(net, "vision_model.post_layernorm", states, VIT.epsilon);
  const middle = middles.length > 0 && { middle: middles.reduce((a, b) => add(a, b)) };
  return { pooled: pool(net, tokens), tokens, states, ...middle };
}

/** The mean token after some blocks alone, as [batch, width]: the least that is worth fine-tuning. */
export function siglipBlocks(net: Net, states: Value, done: number, depth: number): Value {
  for (let index = done; index < depth; index++)
    states = block(net, `${LAYERS}.${index}`, states, VIT);
  return meanToken(states);
}

/** Each token is standardised first, as a few of them are far larger than the rest. */
function meanToken(states: Value): Value {
  const all = (value: number) => constant(tensor(new Float32Array(width).fill(value)));
  const standard = normalise(states, all(1), all(0), VIT.epsilon);
  return reshape(mean(standard, [1]), [states.shape[0]!, width]);
}

function embed(net: Net, grey: Value): Value {
  const weight = (name: string, shape: number[]) =>
    net.weight(`vision_model.embeddings.${name}`, shape, START);
  // All three colours would hold the same numbers, so their kernels can be summed.
  const kernels = sum(weight("patch_embedding.weight", [width, 3, patch, patch]), [1]);
  const signed = add(scale(grey, 2 / 255), scalar(-1));
  const patches = convolve(signed, kernels, weight("patch_embedding.bias", [width]), {
    stride: patch,
    padding: 0,
  });

  const table = reshape(weight("position_embedding.weight", [side ** 2, width]), [side, ANY]);
  const rows = reshape(matmul(stretch(patches, 2), table), [ANY, side, width]);
  return add(tokensOf(patches), reshape(matmul(stretch(patches, 3), rows), [1, ANY, width]));
}

/** The matrix that stretches the trained grid's side to that of `patches`, as PyTorch's bicubic. */
function stretch(patches: Value, axis: number): Value {
  const identity = Float32Array.from({ length: side ** 2 }, (_, i) => Number(i % (side + 1) === 0));
  const size = op("Shape", [patches], { start: axis, end: axis + 1 }, [1]);
  const inputs = [
    constant(tensor(identity, [side, side])),
    null,
    null,
    concat([size, integers([side])], 0),
  ];
  return op("Resize", inputs, { mode: "cubic" }, [patches.shape[axis]!, side]);
}

/** One learned query attends to all tokens. */
function pool(net: Net, tokens: Value): Value {
  const batch = tokens.shape[0]!;
  const head = "vision_model.head";
  const weights = net.weight(`${head}.attention.in_proj_weight`, [3 * width, width], START);
  const biases = net.weight(`${head}.attention.in_proj_bias`, [3 * width], 0);
  const project = (x: Value, third: number) => {
    const part = (all: Value) => slice(all, 0, third * width, (third + 1) * width);
    return reshape(affine(reshape(x, [ANY, width]), part(weights), part(biases)), x.shape);
  };
  const query = expand(project(net.weight(`${head}.probe`, [1, 1, width], START), 0), [
    batch,
    1,
    width,
  ]);
  const heads = attend(net, [query, project(tokens, 1), project(tokens, 2)], VIT.heads);
  const mixed = linear(net, `${head}.attention.out_proj`, heads, width);
  const normed = layerNorm(net, `${head}.layernorm`, mixed, VIT.epsilon);
  return reshape(add(mixed, feedForward(net, head, normed, VIT)), [batch, width]);
}
