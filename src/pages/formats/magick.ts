// The rare formats that libvips is built without. ImageMagick is slow to start, so it only unpacks.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import {
  CompressionMethod,
  ImageMagick,
  initializeImageMagick,
  MagickImageInfo,
  MagickReadSettings,
} from "@imagemagick/magick-wasm";
import { checkLimit } from "../limits.js";
import type { Picture } from "./reader.js";
import { sharpPicture } from "./sharp.js";

let loading: Promise<void> | undefined;

/** `format` is always named, so that no other of ImageMagick's many readers sees the bytes. */
export async function magickPicture(
  name: string,
  bytes: Uint8Array,
  format: "BMP" | "HEIC" | "J2K" | "JP2" | "TIFF",
  aspect?: number,
): Promise<Picture> {
  loading ??= initializeImageMagick(
    readFileSync(createRequire(import.meta.url).resolve("@imagemagick/magick-wasm/magick.wasm")),
  );
  await loading;
  const settings = new MagickReadSettings({ format });
  const { width, height } = MagickImageInfo.create(bytes, settings);
  checkLimit(name, width * height, "pixels decoded at once");
  const unpacked = ImageMagick.read(bytes, settings, (image) => {
    image.depth = 8;
    image.settings.compression = CompressionMethod.NoCompression;
    return image.write("TIFF", (data) => Buffer.from(data));
  });
  return sharpPicture(name, unpacked, aspect);
}
