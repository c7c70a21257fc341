import { image } from "./image.js";
import { text } from "./text.js";

/** Every family of streams, under the name of its settings. A new one is one more line here. */
export const FAMILIES = {
  image,
  text,
};
