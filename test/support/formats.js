// One small page, saved in every format that is read.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { ImageMagick, initializeImageMagick } from "@imagemagick/magick-wasm";
import sharp from "sharp";
import { encodeHtj2k } from "../../dist/pages/formats/jpeg2000/encode.js";
import { pngPage, scanPdf, tiff } from "./pages.js";
import { fixture, withScan } from "./reading.js";

await initializeImageMagick(
  readFileSync(createRequire(import.meta.url).resolve("@imagemagick/magick-wasm/magick.wasm")),
);

export const png = await pngPage("invoice", 1, { dpi: 24 });
const from = () => sharp(png);
const jpeg = await from().toColourspace("b-w").jpeg({ quality: 95 }).toBuffer();
const htj2k = await encodeHtj2k(await withScan(png, (scan) => scan.samples(1)));
const ink = await from().extractChannel(0).negate().toBuffer();
const black = await from().linear(0, 0).png().toBuffer();
const scanStart = jpeg.indexOf("\xff\xda", 0, "latin1");
const oldStyleJpeg = async () => {
  const fields = (at) => ({ 259: 6, 513: at, 514: jpeg.length });
  const { length } = await tiff([png], fields(0));
  const wrapper = await tiff([png], fields(length));
  return Buffer.concat([wrapper, jpeg]);
};

const SAVED = {
  "grey PNG": ["png", png],
  "16-bit PNG": ["png", await from().toColourspace("rgb16").png().toBuffer()],
  "palette PNG": ["png", await from().png({ colours: 256 }).toBuffer()],
  "PNG with its ink in alpha": ["png", await sharp(black).joinChannel(ink).png().toBuffer()],
  "PNG with a coloured palette": [
    "png",
    await sharp(await from().tint("#8080a0").toBuffer())
      .png({ colours: 256 })
      .toBuffer(),
    4,
  ],
  JPEG: ["jpeg", jpeg],
  "CMYK JPEG": ["jpeg", await from().toColourspace("cmyk").jpeg({ quality: 95 }).toBuffer(), 4],
  "JPEG with stray bytes": [
    "jpeg",
    Buffer.concat([jpeg.subarray(0, scanStart), Buffer.alloc(2), jpeg.subarray(scanStart)]),
  ],
  "sideways JPEG with a tag": [
    "jpeg",
    await sharp(await from().rotate(-90).toBuffer())
      .withMetadata({ orientation: 6 })
      .jpeg({ quality: 95 })
      .toBuffer(),
  ],
  WebP: ["webp", await from().webp({ lossless: true }).toBuffer()],
  TIFF: ["tiff", await tiff([png])],
  "TIFF with slips in its fields": ["tiff", await tiff([png], { 274: 0, 296: 0, 65000: 1 })],
  "tiled BigTIFF": [
    "tiff",
    await from().tiff({ bigtiff: true, tile: true, compression: "lzw" }).toBuffer(),
  ],
  "TIFF where zero is white": ["tiff", await tiff([ink], { 262: 0 })],
  "sideways TIFF with a tag": [
    "tiff",
    await tiff([await from().rotate(-90).toBuffer()], { 274: 6 }),
  ],
  "JPEG in TIFF": ["tiff", await from().tiff({ quality: 95 }).toBuffer()],
  "old-style JPEG in TIFF": ["tiff", await oldStyleJpeg()],
  BMP: ["bmp", ImageMagick.read(png, (image) => image.write("BMP", (data) => Buffer.from(data)))],
  HEIC: ["heif", fixture("page.heic")],
  HTJ2K: ["jpeg2000", Buffer.from(htj2k)],
  "tiled, layered JP2": ["jpeg2000", fixture("archival.jp2")],
  "JPEG 2000 in CPRL order": ["jpeg2000", fixture("components-first.j2c")],
  "16-bit JP2": ["jpeg2000", fixture("grey16.jp2")],
  "JP2 that changes its order": ["jpeg2000", fixture("reordered.jp2")],
  "PDF of a scan": ["pdf", await scanPdf([png], { dpi: 300 })],
};

/** `tolerance` is how far each may lie from the PNG, in mean grey levels. */
export const FILES = Object.entries(SAVED).map(([name, [format, bytes, tolerance = 1.5]]) => ({
  name,
  format,
  bytes,
  tolerance,
}));
