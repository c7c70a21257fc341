// The image streams where networks are trained: with Duhan and Sablatnig's heads, or fine-tuned.
import { z } from "zod";
import { SIGLIP, siglipBlocks } from "../nn/architectures/siglip.js";
import { IMAGE_BACKBONES } from "../nn/backbones.js";
import { multiply } from "../nn/ops.js";
import { type Tensors, tensor } from "../nn/tensor.js";
import type { Grey, Page, Size } from "../pages/page.js";
import { resample } from "../pages/resample.js";
import { toBytes } from "../stats/vectors.js";
import { type Trunk, withTrunk } from "./fine-tune.js";
import { costOf, image as frozen, inputSize, PAGE } from "./image.js";
import { provenance } from "./provenance.js";
import { Head, tuning } from "./regimen.js";
import type { Family, Shared, Stream } from "./stream.js";
import { withHead } from "./trained-head.js";

const block = z.int().min(2).max(SIGLIP.blocks);
const settings = frozen.settings.extend({
  /** Of the backbone's weights. Training fills it in where the backbone's record has none. */
  sha256: z.hash("sha256").nullable().default(null),
  /** Layers to train on each region, in place of the kernel head. */
  head: Head.nullable().default(null),
  tune: tuning(1e-4, 2)
    .extend({
      /** The first and last of SigLIP's blocks to train, counted from 1. Later ones are not run. */
      blocks: z
        .tuple([block, block])
        .refine(([first, last]) => first <= last)
        .default([9, 10]),
      /** Whether each region first trains a head of its own on the holistic network, frozen. */
      newHeads: z.boolean().default(false),
    })
    .prefault({}),
});
type Settings = z.output<typeof settings>;
type Region = Settings["regions"][string];

const WHOLE: Region = { box: [0, 0, 1, 1], area: 1 };
const LINEAR = Head.parse({ batchNorm: true, inputDropout: 0.3, epochs: 10 });

/**
 * With a `head`, each region has a network of its own, and fine-tuning trains them all, the others
 * starting from `holistic`. Without, the regions stay frozen and fine-tuning adds the stream `tuned`.
 */
export const image: Family<typeof settings> = {
  settings,
  streams(chosen, shared) {
    const { head } = chosen;
    const holdsNetworks = shared.fineTune || shared.inherited;
    const regions = head
      ? Object.entries(chosen.regions).map(([name, region]) =>
          holdsNetworks
            ? {
                ...tunedRegion(name, region, { ...chosen, head }, shared),
                startsFrom: name === "holistic" || shared.inherited ? undefined : "holistic",
              }
            : frozenRegion(name, region, { ...chosen, head }),
        )
      : frozen.streams(chosen, shared);
    if (holdsNetworks && !head)
      regions.push(tunedRegion("tuned", WHOLE, { ...chosen, head: LINEAR }, shared));
    return regions.map((stream) => pinned(stream, chosen.sha256));
  },
};

/** Makes a stream refuse any weights but these. */
function pinned(stream: Stream, sha256: string | null): Stream {
  if (!sha256) return stream;
  const prepare: Stream["prepare"] = async (options) => stream.prepare?.({ ...options, sha256 });
  return { ...stream, extractor: { ...stream.extractor, sha256 }, prepare };
}

/** What both kinds of region share. `look` turns the region's pixels into features. */
function regionStream(
  name: string,
  region: Region,
  chosen: Settings,
  gives: Record<string, unknown>,
  look: (grey: Grey) => Promise<Tensors>,
) {
  const input = inputSize(region, chosen);
  return {
    name,
    cost: costOf(input, chosen.backbone),
    readsWords: false,
    extractor: {
      region: 1,
      backbone: provenance(chosen.backbone),
      box: region.box,
      input,
      ...gives,
    },
    extract: async (page: Page) => (page.pictured ? look(await cut(page, region, input)) : null),
  };
}

async function cut(
  page: Page,
  { box: [left, top, right, bottom] }: Region,
  size: Size,
): Promise<Grey> {
  const frame = {
    left: left * PAGE.width,
    top: top * PAGE.height,
    width: (right - left) * PAGE.width,
    height: (bottom - top) * PAGE.height,
  };
  return resample({ ...(await page.pixels(PAGE)), frame }, size);
}

const encoders = () => import("../nn/encoders.js");
const weights = () => import("../nn/prepare.js");

function frozenRegion(name: string, region: Region, chosen: Settings & { head: Head }): Stream {
  const { backbone, precision } = chosen;
  return {
    ...regionStream(name, region, chosen, { gives: "pooled", precision }, async (grey) => {
      const { encode } = await (await encoders()).imageEncoder(backbone, { precision });
      return { vector: tensor((await encode(grey)).pooled) };
    }),
    prepare: async (options) =>
      (await weights()).prepareBackbone(backbone, { ...options, precision }),
    ...withHead(chosen.head),
  };
}

/** A convolutional network is trained whole, and SigLIP in a few blocks, on what the earlier ones give. */
function tunedRegion(
  name: string,
  region: Region,
  chosen: Settings & { head: Head },
  shared: Shared,
): Stream {
  const { backbone, precision } = chosen;
  const learning = (embed: Trunk["embed"]) =>
    withTrunk({ backbone, sha256: chosen.sha256 ?? undefined, embed }, chosen, shared);
  if (backbone !== "siglip-base") {
    return {
      ...regionStream(
        name,
        region,
        chosen,
        { gives: "pixels" },
        async ({ width, height, data }) => ({
          grey: tensor(data, [1, height, width]),
        }),
      ),
      prepare: async (options) => (await weights()).backboneWeights(backbone, options),
      ...learning((net, { grey }) => IMAGE_BACKBONES[backbone].network(net, grey!).pooled),
    };
  }

  const [first, last] = chosen.tune.blocks;
  const fixed = { precision, depth: first - 1 };
  return {
    ...regionStream(name, region, chosen, { gives: "states", ...fixed }, async (grey) => {
      const { states } = await (await (await encoders()).imageEncoder(backbone, fixed)).encode(
        grey,
      );
      const { bytes, scales } = toBytes(states!.data, SIGLIP.width);
      return { bytes: tensor(bytes, states!.shape), scales: tensor(scales, [scales.length, 1]) };
    }),
    prepare: async (options) =>
      (await weights()).prepareBackbone(backbone, { ...options, ...fixed }),
    ...learning((net, { bytes, scales }) =>
      siglipBlocks(net, multiply(bytes!, scales!), first - 1, last),
    ),
  };
}
