import type { Model } from "../model/model.js";
import { BACKBONES, type BackboneName } from "../nn/backbones.js";
import { input } from "../nn/graph.js";
import type { Net } from "../nn/layers.js";
import { sum } from "../stats/metrics.js";

export interface Parameters {
  /** The numbers that each stream stores in the model's file. */
  streams: Record<string, number>;
  /** The weights of each pretrained network that the streams share. */
  backbones: Record<string, number>;
}

export function countParameters({ learned, streams }: Model): Parameters {
  const named = Object.values(streams)
    .flatMap(({ extractor }) => Object.values(extractor))
    .map((value) => (value as { name?: string } | null)?.name ?? "")
    .filter((name): name is BackboneName => Object.hasOwn(BACKBONES, name));
  return {
    streams: Object.fromEntries(
      Object.entries(learned).map(([name, { state }]) => [
        name,
        sum(Object.values(state).map(({ data }) => data.length)),
      ]),
    ),
    backbones: Object.fromEntries([...new Set(named)].map((name) => [name, weightsOf(name)])),
  };
}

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
