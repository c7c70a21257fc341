/** The published systems have none of what pagesort adds around its streams. */
export const AS_PUBLISHED = { calibrate: false, cascade: false, turn: false, ocr: "tesseract" };

const BRIEFLY = { epochs: 100, patience: 3, keep: "last" };

/** Duhan's thesis, at its rates and sizes for small sets. docs/duhan.md lists the departures. */
const DUHAN = {
  ...AS_PUBLISHED,
  streams: ["image", "text"],
  maxPages: 1,
  "image.backbone": "efficientnet-b0",
  "image.size": 384,
  "image.square": true,
  "image.head": { batchNorm: true, inputDropout: 0.3, hidden: [50], rate: 1e-3, epochs: 33 },
  "image.tune": { rate: 1e-4, schedule: "constant", epochs: 15 },
  "text.tokens": 256,
  "text.head": { hidden: [512], dropout: 0.3, rate: 5e-4, epochs: 60 },
  "text.tune": { rate: 1e-5, schedule: "constant", epochs: 8 },
  meta: { ...BRIEFLY, hidden: [256, 256], dropout: 0.5, rate: 1e-3 },
};

/** A recipe is a set of overrides, with the keys of `--set`. It has no code of its own. */
export const RECIPES: Record<string, Record<string, unknown>> = {
  default: {},
  duhan: DUHAN,
  // Section 4.4 of the thesis.
  "duhan-tobacco": {
    ...DUHAN,
    "image.head": { ...BRIEFLY, inputDropout: 0.3, hidden: [50], rate: 1e-3 },
    "text.head": { ...BRIEFLY, hidden: [512], dropout: 0.5, rate: 5e-4 },
    meta: { ...BRIEFLY, hidden: [256, 256], dropout: 0.3, rate: 1e-3, on: "training" },
  },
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
    layout: { points: "words", function: "G", classifier: "knn" },
  },
};
