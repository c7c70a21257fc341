import type { Classified } from "../src/model/classify.js";
import * as wording from "../src/study/report/wording.js";

export const { counted } = wording;
export const percent = (share: number, digits = 0) => wording.percent(share, digits);

export const fileName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** The service's messages are clauses. */
export const sentence = (message: string) =>
  `${message.replace(/^(the|there|no|none) /, (word) => word[0]!.toUpperCase() + word.slice(1))}.`;

export const REASONS = {
  "low-confidence": "Not sure",
  unfamiliar: "Unlike any known class",
  blank: "Blank",
};

/** Classes by their scores, best first. A blank page has none. */
export const ranked = (result?: Classified) =>
  result && result.reason !== "blank"
    ? Object.entries(result.scores).sort((a, b) => b[1] - a[1])
    : [];
