// BERT (Devlin et al., 2019) and DistilBERT (Sanh et al., 2019), with the names of transformers.
import { ANY, integers, op, scalar, type Value } from "../graph.js";
import { dropout, embedding, layerNorm, type Net } from "../layers.js";
import { add, gather, gelu, matmul, mean, reshape, scale, slice, sum } from "../ops.js";
import { block, type Transformer } from "./transformer.js";

export const MAX_TOKENS = 512;

export interface Bert {
  family: "bert" | "distilbert";
  width: number;
  blocks: number;
  vocabulary: number;
}

export type TextFeatures = {
  /** The first token's state, as [batch, width]. */
  first: Value;
  /** The mean state of the tokens that are not padding, as [batch, width]. */
  mean: Value;
};

const SHARED = { heads: 12, normFirst: false, epsilon: 1e-12, activation: gelu };
const FAMILIES: Record<Bert["family"], Transformer & { embeddings: string; layers: string }> = {
  bert: {
    ...SHARED,
    embeddings: "embeddings",
    layers: "encoder.layer",
    dropout: { attention: 0.1, mix: 0.1, down: 0.1 },
    names: {
      query: "attention.self.query",
      key: "attention.self.key",
      value: "attention.self.value",
      mix: "attention.output.dense",
      attentionNorm: "attention.output.LayerNorm",
      up: "intermediate.dense",
      down: "output.dense",
      feedNorm: "output.LayerNorm",
    },
  },
  distilbert: {
    ...SHARED,
    embeddings: "distilbert.embeddings",
    layers: "distilbert.transformer.layer",
    dropout: { attention: 0.1, mix: 0, down: 0.1 },
    names: {
      query: "attention.q_lin",
      key: "attention.k_lin",
      value: "attention.v_lin",
      mix: "attention.out_lin",
      attentionNorm: "sa_layer_norm",
      up: "ffn.lin1",
      down: "ffn.lin2",
      feedNorm: "output_layer_norm",
    },
  },
};

/** On token `ids` of [batch, tokens]. A `mask` of that shape is 1 for a token and 0 for padding. */
export function bert(net: Net, size: Bert, ids: Value, mask?: Value): TextFeatures {
  const { family, width, blocks, vocabulary } = size;
  const kind = FAMILIES[family];
  const batch = ids.shape[0]!;
  const table = (name: string, rows: number) =>
    net.weight(`${kind.embeddings}.${name}_embeddings.weight`, [rows, width], { bound: 0.035 });

  const length = reshape(op("Shape", [ids], { start: 1 }, [1]), []);
  const places = op(
    "Range",
    [integers([0], []), length, integers([1], [])],
    {},
    ids.shape.slice(1),
  );
  let x = embedding(net, `${kind.embeddings}.word_embeddings`, ids, [vocabulary, width]);
  x = add(x, gather(table("position", MAX_TOKENS), places));
  if (family === "bert") x = add(x, slice(table("token_type", 2), 0, 0, 1));
  x = dropout(net, layerNorm(net, `${kind.embeddings}.LayerNorm`, x, kind.epsilon), 0.1);

  const padding = mask && reshape(scale(add(mask, scalar(-1)), 1e9), [batch, 1, 1, ANY]);
  for (let index = 0; index < blocks; index++)
    x = block(net, `${kind.layers}.${index}`, x, kind, padding);

  const shares = mask && reshape(op("Div", [mask, sum(mask, [1])]), [batch, 1, ANY]);
  const vector = (y: Value) => reshape(y, [batch, width]);
  return {
    first: vector(slice(x, 1, 0, 1)),
    mean: vector(shares ? matmul(shares, x) : mean(x, [1])),
  };
}
