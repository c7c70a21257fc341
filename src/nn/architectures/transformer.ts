import { ANY, op, type Value } from "../graph.js";
import { dropout, layerNorm, linear, type Net } from "../layers.js";
import { add, flip, matmul, reshape, scale, softmax, transpose } from "../ops.js";

type Part = "query" | "key" | "value" | "mix" | "attentionNorm" | "up" | "down" | "feedNorm";

/** All that differs between the families of transformer. */
export interface Transformer {
  heads: number;
  /** Whether each half of a block normalises its input, or its sum with that input. */
  normFirst: boolean;
  epsilon: number;
  activation: (x: Value) => Value;
  dropout: { attention: number; mix: number; down: number };
  /** What the weights call each layer of a block. */
  names: Record<Part, string>;
}

/**
 * Multi-head scaled dot-product attention (Vaswani et al., 2017) on [batch, tokens, width].
 * `padding`, of [batch, 1, 1, tokens], is added to the scores.
 */
export function attend(
  net: Net,
  [query, key, value]: [Value, Value, Value],
  heads: number,
  rate = 0,
  padding?: Value,
): Value {
  if (!net.training && !padding)
    return op("com.microsoft.MultiHeadAttention", [query, key, value], { num_heads: heads });
  const [batch, , width] = query.shape as [number, number, number];
  const split = (x: Value) =>
    transpose(reshape(x, [batch, ANY, heads, width / heads]), [0, 2, 1, 3]);
  const scores = matmul(scale(split(query), (width / heads) ** -0.5), flip(split(key)));
  const shares = dropout(net, softmax(padding ? add(scores, padding) : scores), rate);
  return reshape(transpose(matmul(shares, split(value)), [0, 2, 1, 3]), query.shape);
}

/** Two layers with four times the width between them. */
export function feedForward(net: Net, prefix: string, x: Value, kind: Transformer): Value {
  const width = x.shape.at(-1)!;
  const hidden = kind.activation(linear(net, `${prefix}.${kind.names.up}`, x, 4 * width));
  return dropout(
    net,
    linear(net, `${prefix}.${kind.names.down}`, hidden, width),
    kind.dropout.down,
  );
}

/** One encoder block on [batch, tokens, width]. */
export function block(
  net: Net,
  prefix: string,
  tokens: Value,
  kind: Transformer,
  padding?: Value,
): Value {
  const residual = (x: Value, part: Part, branch: (x: Value) => Value) => {
    const norm = (y: Value) => layerNorm(net, `${prefix}.${kind.names[part]}`, y, kind.epsilon);
    return kind.normFirst ? add(x, branch(norm(x))) : norm(add(x, branch(x)));
  };
  const project = (part: Part, x: Value) =>
    linear(net, `${prefix}.${kind.names[part]}`, x, x.shape.at(-1)!);

  const attended = residual(tokens, "attentionNorm", (x) => {
    const [query, key, value] = [project("query", x), project("key", x), project("value", x)];
    const heads = attend(net, [query, key, value], kind.heads, kind.dropout.attention, padding);
    return dropout(net, project("mix", heads), kind.dropout.mix);
  });
  return residual(attended, "feedNorm", (x) => feedForward(net, prefix, x, kind));
}
