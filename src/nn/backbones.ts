import { PagesortError } from "../errors.js";
import { type Bert, bert, type TextFeatures } from "./architectures/bert.js";
import { efficientnet, widen } from "./architectures/efficientnet.js";
import { IMAGENET, type ImageFeatures } from "./architectures/image.js";
import { resnet18 } from "./architectures/resnet.js";
import { SIGLIP, siglip } from "./architectures/siglip.js";
import type { Value } from "./graph.js";
import type { Part, Source } from "./hub.js";
import type { Net } from "./layers.js";

/** Raise it when any backbone's graph changes: it names what is built, and what that computed. */
export const BACKBONES_VERSION = 2;

interface Pretrained extends Source {
  licence: string;
  /** Of `model.safetensors`. Null where the hub's own word is taken for it. */
  sha256: string | null;
  /** The parts of that file that are needed, where they are much less than all of it. */
  parts?: Part[];
  /** The length of its feature vectors. */
  channels: number;
  /** Whether it has an int8 form. One that has none runs in fp32 whatever is asked for. */
  quantises: boolean;
}

export interface ImageBackbone extends Pretrained {
  /** `network` applies this to grey levels / 255, as each of three colours. */
  preprocessing: { mean: number[]; deviation: number[] };
  /** The side of the square that it was trained on. */
  size: number;
  /** The side, in pixels, of one cell of its grid. */
  stride: number;
  /** The sides of an input must be multiples of this. */
  multiple: number;
  /** How many blocks it has, if it can be stopped after any of them. */
  blocks?: number;
  /** On grey levels, 0 to 255, of [batch, 1, rows, columns]. */
  network(net: Net, grey: Value, depth?: number): ImageFeatures;
}

export interface TextBackbone extends Pretrained {
  /** The SHA-256 of `tokenizer.json`, which holds all of its preprocessing. */
  preprocessing: { tokenizer: string };
  /** On token ids of [batch, tokens], and a mask that is 0 for padding if there is any. */
  network(net: Net, ids: Value, mask?: Value): TextFeatures;
}

const TIMM = {
  licence: "Apache-2.0",
  revision: "main",
  sha256: null,
  preprocessing: IMAGENET,
  stride: 32,
  multiple: 1,
  quantises: false,
};

function scaled(name: string, wider: number, deeper: number, size: number): ImageBackbone {
  const scaling = { wider, deeper, tensorflow: name.startsWith("tf_") };
  const network = (net: Net, grey: Value) => efficientnet(net, grey, scaling);
  return { ...TIMM, repository: `timm/${name}`, channels: widen(1280, scaling), size, network };
}

export const IMAGE_BACKBONES = {
  "siglip-base": {
    repository: "google/siglip-base-patch16-224",
    revision: "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    sha256: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    // The header and the vision tower; the text tower lies between them.
    parts: [
      {
        start: 0,
        end: 48_440,
        sha256: "e5616e023b256b912f3fd3fb2bf6f62aba5edabd74f333f57e315b6af47aba05",
      },
      {
        start: 441_135_424,
        end: 812_672_320,
        sha256: "89850951e5b57d1446b847d41cc1bbb5290aa0cf75d58d6df26b9ad3245cb632",
      },
    ],
    licence: "Apache-2.0",
    preprocessing: { mean: [0.5, 0.5, 0.5], deviation: [0.5, 0.5, 0.5] },
    channels: SIGLIP.width,
    size: SIGLIP.side * SIGLIP.patch,
    stride: SIGLIP.patch,
    multiple: SIGLIP.patch,
    blocks: SIGLIP.blocks,
    quantises: true,
    network: siglip,
  } as ImageBackbone,
  "efficientnet-b0": {
    ...scaled("efficientnet_b0.ra_in1k", 1, 1, 224),
    revision: "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
    sha256: "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
  } as ImageBackbone,
  "efficientnet-b1": scaled("efficientnet_b1.ft_in1k", 1, 1.1, 240),
  "efficientnet-b2": scaled("efficientnet_b2.ra_in1k", 1.1, 1.2, 256),
  "efficientnet-b3": scaled("efficientnet_b3.ra2_in1k", 1.2, 1.4, 288),
  "efficientnet-b4": scaled("efficientnet_b4.ra2_in1k", 1.4, 1.8, 320),
  "efficientnet-b5": scaled("tf_efficientnet_b5.ra_in1k", 1.6, 2.2, 456),
  "efficientnet-b6": scaled("tf_efficientnet_b6.aa_in1k", 1.8, 2.6, 528),
  "efficientnet-b7": scaled("tf_efficientnet_b7.ra_in1k", 2, 3.1, 600),
  resnet18: {
    ...TIMM,
    repository: "timm/resnet18.a1_in1k",
    revision: "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    sha256: "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    channels: 512,
    size: 224,
    network: resnet18,
  } as ImageBackbone,
};

function bertOf(size: Bert) {
  const network = (net: Net, ids: Value, mask?: Value) => bert(net, size, ids, mask);
  return { licence: "Apache-2.0", channels: size.width, quantises: true, network };
}

export const TEXT_BACKBONES = {
  distilbert: {
    repository: "distilbert/distilbert-base-uncased",
    revision: "12040accade4e8a0f71eabdb258fecc2e7e948be",
    sha256: "5e3f1108e3cb34ee048634875d8482665b65ac713291a7e32396fb18f6ff0063",
    preprocessing: {
      tokenizer: "ce64fce797c24f68df90b40a3f74f579b336a493db14bd583fd520ea0d8c9a98",
    },
    ...bertOf({ family: "distilbert", width: 768, blocks: 6, vocabulary: 30_522 }),
  } as TextBackbone,
  minilm: {
    repository: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    preprocessing: {
      tokenizer: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
    ...bertOf({ family: "bert", width: 384, blocks: 6, vocabulary: 30_522 }),
  } as TextBackbone,
  "minilm-multilingual": {
    repository: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    sha256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    preprocessing: {
      tokenizer: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    },
    ...bertOf({ family: "bert", width: 384, blocks: 12, vocabulary: 250_037 }),
  } as TextBackbone,
};

export type ImageBackboneName = keyof typeof IMAGE_BACKBONES;
export type TextBackboneName = keyof typeof TEXT_BACKBONES;
export type BackboneName = ImageBackboneName | TextBackboneName;

export const BACKBONES = { ...IMAGE_BACKBONES, ...TEXT_BACKBONES };

/** The record for a name that a user or a model file gave. */
export function backboneOf<Backbone>(known: Record<string, Backbone>, name: string): Backbone {
  if (Object.hasOwn(known, name)) return known[name]!;
  const remedy = `choose one of ${Object.keys(known).join(", ")}`;
  throw new PagesortError("BAD_OPTION", `there is no backbone "${name}"`, { remedy });
}
