export interface Size {
  width: number;
  height: number;
}

/** One byte a pixel, row by row; 0 is black and 255 is paper. */
export interface Grey extends Size {
  data: Uint8Array;
}

/** A rectangle in fractions of the upright page's width and height, from its top left. */
export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export interface Word extends Box {
  text: string;
  /** Words of one line share this number, which rises in reading order. */
  line: number;
}

/** One page as its file holds it: all that a format has to provide. */
export interface Sheet {
  /** In square pixels, after any orientation tag; for a PDF, at 300 dpi. Null for plain text. */
  size: Size | null;
  /**
   * The whole sheet stretched to `size`, decoding no more than that needs. The result depends on
   * the file and `size` alone, never on what was asked for before.
   */
  render(size: Size): Promise<Grey>;
  /** The file's own words in reading order, or null where it has none that can be trusted. */
  text(): Promise<Word[] | null>;
}

/** One page as streams see it. Each answer is worked out when first asked for, and remembered. */
export interface Page {
  /** Counted from 1. */
  number: number;
  /** The upright page in square pixels. Null for plain text, which has only `words`. */
  size(): Promise<Size | null>;
  /** The upright page stretched to `size`. */
  pixels(size: Size): Promise<Grey>;
  /** Boxes around words, found in the ink without OCR. */
  boxes(): Promise<Box[]>;
  /** Whether the file has its own words, so that `words` needs no OCR. */
  hasText(): Promise<boolean>;
  /** The file's own words if it has them, else those that OCR reads. */
  words(): Promise<Word[]>;
  /** Whether there is nothing on it but paper, dust and scanner shadow. Never runs OCR. */
  blank(): Promise<boolean>;
}
