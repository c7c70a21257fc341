import { z } from "zod";
import type { Family } from "../stream.js";

const settings = z.strictObject({});

export const wavelet: Family<typeof settings> = { settings, streams: () => [] };
