/** The published systems have none of what pagesort adds around its streams. */
export const AS_PUBLISHED = { calibrate: false, cascade: false, turn: false, ocr: "tesseract" };

/** A recipe is a set of overrides, with the keys of `--set`. It has no code of its own. */
export const RECIPES: Record<string, Record<string, unknown>> = {
  default: {},
  "dwt-compcnn": {
    ...AS_PUBLISHED,
    streams: ["wavelet"],
    maxPages: 1,
    "wavelet.network": "published",
  },
  "point-process": {
    ...AS_PUBLISHED,
    // The paper names no OCR engine, and takes only the words' places from it.
    ocr: "lines",
    streams: ["layout"],
    maxPages: 1,
    layout: { points: "words", function: "G", classifier: "knn" },
  },
};
