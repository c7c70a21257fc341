import { image } from "./image-networks.js";
import { keywords } from "./keywords/index.js";
import { layout } from "./layout/index.js";
import { text } from "./text.js";
import { wavelet } from "./wavelet/index.js";

/** Every family of streams, under the name of its settings. A new one is one more line here. */
export const FAMILIES = {
  wavelet,
  layout,
  image,
  text,
  keywords,
};
