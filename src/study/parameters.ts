import type { Model } from "../model/model.js";
import { BACKBONES, type BackboneName } from "../nn/backbones.js";
import { input } from "../nn/graph.js";
import type { Net } from "../nn/layers.js";
import { mapValues } from "../nn/network.js";
import { sum } from "../stats/metrics.js";

export interface Parameters {
  /** All the numbers that each stream has learned, and a meta-classifier's under `meta`. */
  learned: Record<string, number>;
  /** The weights of each frozen network that the streams stand on. */
  pretrained: Record<string, number>;
  total: number;
}

export function countParameters(model: Pick<Model, "learned" | "streams" | "summary">): Parameters {
  const learned = mapValues(model.streams, (_, name) => {
    const { trainedOn, ...state } = model.learned[name]!.state;
    return sum(Object.values(state).map(({ data }) => data.length));
  });
  for (const { parameters } of model.summary.runs.meta ?? []) learned.meta = parameters.total;
  const backbones = Object.values(model.streams)
    // A stream whose features are a backbone's input holds that whole network among what it learned.
    .filter(({ extractor }) => extractor.gives !== "pixels" && extractor.gives !== "tokens")
    .flatMap(({ extractor }) => Object.values(extractor))
    .map((value) => (value as { name?: string } | null)?.name ?? "")
    .filter((name): name is BackboneName => Object.hasOwn(BACKBONES, name));
  for (const name of backbones) counts[name] ??= weightsOf(name);
  const pretrained = Object.fromEntries(backbones.map((name) => [name, counts[name]!]));
  return { learned, pretrained, total: sum([learned, pretrained].flatMap(Object.values)) };
}

const counts: Partial<Record<BackboneName, number>> = {};

/** Lays the network out with no weights in it, and counts those that it asks for. */
function weightsOf(name: BackboneName): number {
  const sizes = new Map<string, number>();
  const net: Net = {
    weight(key, shape) {
      if (!key.includes(".running_"))
        sizes.set(
          key,
          shape.reduce((a, b) => a * b),
        );
      return input(key, shape);
    },
  };
  const backbone = BACKBONES[name];
  if ("stride" in backbone)
    backbone.network(net, input("grey", [1, 1, backbone.size, backbone.size]));
  else backbone.network(net, input("ids", [1, 8], "int32"));
  return sum(sizes.values());
}
