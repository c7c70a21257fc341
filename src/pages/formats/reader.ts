import type { Sheet, Size } from "../page.js";
import type { File } from "./file.js";

/** Interleaved samples, row by row: grey (1 channel), RGB (3) or RGBA (4). */
export interface Samples extends Size {
  data: Uint8Array | Uint16Array;
  channels: number;
}

export interface Picture extends Sheet {
  samples(): Promise<Samples>;
}

/** What each format provides. Pages are counted from 0, and any error means a damaged file. */
export interface Reader {
  pageCount: number;
  encrypted?: boolean;
  sheet(index: number): Promise<Picture>;
  cut?(indices: number[], decrypt: boolean): Uint8Array;
  htj2k?(): Uint8Array;
  close?(): void;
}

export type Open = (file: File, password?: string) => Reader | Promise<Reader>;
