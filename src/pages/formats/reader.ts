import type { Sheet } from "../page.js";
import type { File } from "./file.js";

/** What each format provides. Pages are counted from 0, and any error means a damaged file. */
export interface Reader {
  pageCount: number;
  encrypted?: boolean;
  sheet(index: number): Promise<Sheet>;
  cut?(indices: number[], decrypt: boolean): Uint8Array;
  close?(): void;
}

export type Open = (file: File, password?: string) => Reader | Promise<Reader>;
