export interface Size {
  width: number;
  height: number;
}

/** One byte a pixel, row by row; 0 is black and 255 is paper. */
export interface Grey extends Size {
  data: Uint8Array;
}

/** Pixels, and where the page lies in them: its edges need not fall between two pixels. */
export interface Raster extends Grey {
  frame: Size & { left: number; top: number };
}

/** An LL sub-band as a JPEG 2000 file holds it, at 1/2ˡᵉᵛᵉˡ of the page's width and height. */
export interface Band extends Raster {
  level: number;
  /** How many bytes of the file the decoder was given for it. */
  bytes: number;
  /** Whether it is of the 5/3 wavelet of lossless files, rather than the 9/7. */
  reversible: boolean;
}

/** The size of `Page.glance`. */
export const GLANCE: Size = { width: 224, height: 288 };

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
  /** Only JPEG 2000 has bands. A file with fewer levels gives its last. */
  band?(level: number): Promise<Band>;
  /** Throws if part of the sheet was lost. It is for decoders that draw damage as bare paper. */
  verify?(): Promise<void>;
  /** The file's own words in reading order, or null where it has none that can be trusted. */
  text(): Promise<Word[] | null>;
}

/** One page as streams see it. Each answer is worked out when first asked for, and remembered. */
export interface Page {
  /** Counted from 1. */
  number: number;
  /** False for plain text, which has only `words`. */
  pictured: boolean;
  /**
   * The page as it was scanned, at the size `GLANCE`. Unlike all that follows, it does not wait to
   * learn which way up the page is. Null for plain text.
   */
  glance(): Promise<Grey | null>;
  /** The upright page in square pixels. Null for plain text. */
  size(): Promise<Size | null>;
  /** The upright page stretched to `size`. */
  pixels(size: Size): Promise<Grey>;
  /** The file's own band. Null if it has none, or the page had to be turned. */
  band(level: number): Promise<Band | null>;
  /** Boxes around words, found in the ink without OCR. */
  boxes(): Promise<Box[]>;
  /** Whether the file has its own words, so that `words` needs no OCR. */
  hasText(): Promise<boolean>;
  /** The file's own words if it has them, else those that OCR reads. */
  words(): Promise<Word[]>;
  /** Whether there is nothing on it but paper, dust and scanner shadow. Never runs OCR. */
  blank(): Promise<boolean>;
}
