import { z } from "zod";
import type { Family } from "../stream.js";
import { pretrainedStream } from "./pretrained.js";
import { publishedSettings, publishedStream } from "./published.js";

const UNCHANGED = publishedSettings.parse({});

/** docs/bisen.md describes each. */
const settings = publishedSettings
  .extend({ network: z.enum(["pretrained", "published"]).default("pretrained") })
  .superRefine((chosen, context) => {
    const keys = Object.keys(UNCHANGED) as (keyof typeof UNCHANGED)[];
    const changed = keys.find((key) => `${chosen[key]}` !== `${UNCHANGED[key]}`);
    if (changed && chosen.network !== "published")
      context.addIssue({ code: "custom", path: [changed], message: "needs --recipe dwt-compcnn" });
  });

/** The page at a coarse wavelet level, which a JPEG 2000 file gives without being fully decoded. */
export const wavelet: Family<typeof settings> = {
  settings,
  streams: (chosen) => [
    chosen.network === "published" ? publishedStream(chosen) : pretrainedStream,
  ],
};
