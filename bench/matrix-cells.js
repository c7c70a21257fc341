// The cells of matrix.js. Each differs from 400 pages at 100 dpi in 2 classes by one factor, except that
// 600 dpi has 40 pages, beside 40 at 100 dpi, and that 4,000 pages get cheaper options, beside 400 with those.

/** The models have the streams that need no download. `folder.js` times the default ones. */
export const FOUR_STREAMS = "wavelet,layout,text,keywords";

const BASE = { through: "command", pages: 400, dpi: 100, classes: 2, options: {} };
const SHARP = [{ pages: 40 }, { pages: 40, dpi: 600 }];
const MANY = { classes: 200 };
const FAST = { effort: "fast" };

const growing = (options) => [400, 4000].map((pages) => ({ pages, options }));
const via = (through, ...changes) => changes.map((change) => ({ ...change, through }));
const cells = (command, usual, changes) =>
  changes.map((change) => ({ ...BASE, command, ...usual, ...change }));

/** The 4,000-page cells come last, so that a run that is cut short has all the others. */
export const CELLS = [
  ...cells("train", { options: { streams: FOUR_STREAMS } }, [
    { pages: 4 },
    { pages: 40, options: {} },
    ...SHARP,
    {},
    MANY,
    ...growing({ streams: "wavelet" }),
    { pages: 4000, ...MANY, options: { streams: "wavelet" } },
    ...via("library", { pages: 40 }),
    ...via("http", { pages: 40 }),
  ]),
  ...cells("classify", {}, [
    { pages: 1 },
    { pages: 1, dpi: 600 },
    { pages: 1, ...MANY },
    ...SHARP,
    {},
    MANY,
    ...growing(FAST),
    ...via("library", { pages: 1 }, SHARP[1], {}, growing(FAST)[1]),
    ...via("http", { pages: 1 }, SHARP[1], {}, growing(FAST)[1]),
  ]),
  ...["eval", "sort"].flatMap((command) =>
    cells(command, {}, [
      { pages: 1 },
      ...SHARP,
      {},
      MANY,
      ...growing(FAST),
      ...via("library", { pages: 1 }, {}),
    ]),
  ),
  ...cells("split", {}, [
    { pages: 1 },
    ...SHARP,
    { pages: 40, ...MANY },
    {},
    ...growing({ ...FAST, separator: "blank" }),
    ...via("library", { pages: 1 }, { pages: 40 }),
    ...via("http", { pages: 1 }, { pages: 40 }),
  ]),
  ...cells("transcode", { classes: undefined }, [{ pages: 1 }, ...SHARP, {}, { pages: 4000 }]),
  // Its pages are those of one document, of which it explains one.
  ...cells("explain", { pages: 1 }, [
    {},
    { dpi: 600 },
    MANY,
    { pages: 400 },
    { pages: 4000 },
    ...via("library", {}),
    ...via("http", {}),
  ]),
  ...cells("compare", {}, [
    { pages: 4 },
    ...SHARP,
    {},
    { ...MANY, options: { permutations: 99 } },
    { pages: 4000 },
  ]),
].sort((a, b) => Number(a.pages > 400) - Number(b.pages > 400));
