import { z } from "zod";
import type { Family } from "../stream.js";
import { pretrainedStream } from "./pretrained.js";
import { publishedSettings, publishedStream } from "./published.js";

/** docs/bisen.md describes each. */
const settings = publishedSettings
  .extend({ network: z.enum(["pretrained", "published"]).default("pretrained") })
  .refine(({ network, resolution }) => network === "published" || resolution === 1, {
    path: ["resolution"],
    error: "needs --recipe dwt-compcnn",
  });

/** The page at a coarse wavelet level, which a JPEG 2000 file gives without being fully decoded. */
export const wavelet: Family<typeof settings> = {
  settings,
  streams: (chosen) => [
    chosen.network === "published" ? publishedStream(chosen) : pretrainedStream,
  ],
};
