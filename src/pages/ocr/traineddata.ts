// Reads the line recogniser out of a `.traineddata` file. The layout is that of Tesseract 4 and 5:
// the `DeSerialize` methods in its src/lstm, and src/ccutil/unicharcompress.cpp.

/** One row an output; the last column is the bias. */
export interface Matrix {
  rows: number;
  columns: number;
  weights: Float32Array;
}

export interface Lstm {
  /** Cell input, then the input, forget and output gates; each over the input, then the state. */
  gates: [Matrix, Matrix, Matrix, Matrix];
  backwards: boolean;
}

/** The shape that all of Tesseract's published networks have. */
export interface LineNetwork {
  /** Of a line's image, in pixels. */
  height: number;
  /** 3 by 3, column by column, then tanh. */
  convolution: Matrix;
  /** The side of the max-pool, and so the pixels in a time step. */
  stride: number;
  /** The first runs down each column and keeps its last state; the rest run along the line. */
  lstms: Lstm[];
  softmax: Matrix;
  /** The output that stands for no character. */
  blank: number;
  /** The character of each output. */
  symbols: string[];
}

const COMPONENT = { lstm: 17, unicharset: 21, recoder: 22 };
const KNOWN_SHAPE =
  /^Input Convolve Tanh Maxpool XYTranspose SummLSTM( (RTLReversed )?LSTM)+ Softmax$/;
/** Letters that may join, stack, or run in another direction, which our line finder cannot follow. */
const OTHER_SCRIPT = /(?![\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}])\p{L}/u;
const HAS_LEARNING_RATES = 64;
const HAS_INT8_WEIGHTS = 1;

function reader(bytes: Buffer) {
  let at = 0;
  const take = (length: number): Buffer => {
    if (length < 0 || at + length > bytes.length) throw new Error("it is cut short");
    at += length;
    return bytes.subarray(at - length, at);
  };
  const int = () => take(4).readInt32LE();
  return { take, int, text: () => take(int()).toString() };
}
type Reader = ReturnType<typeof reader>;

function readMatrix({ take, int }: Reader): Matrix {
  const packed = take(1)[0]! & HAS_INT8_WEIGHTS;
  const [rows, columns] = [int(), int()];
  const size = packed ? 1 : 8;
  const values = take((1 + rows * columns) * size).subarray(size);
  const scales = packed ? take(8 * int()) : undefined;
  const weights = new Float32Array(rows * columns);
  for (let row = 0, i = 0; row < rows; row++) {
    const scale = scales?.readDoubleLE(8 * row) ?? 1;
    for (const end = i + columns; i < end; i++) {
      weights[i] = scales ? ((values[i]! << 24) >> 24) * scale : values.readDoubleLE(8 * i);
    }
  }
  return { rows, columns, weights };
}

interface Layer {
  type: string;
  sizes: number[];
  matrices: Matrix[];
}

/** A layer and those inside it, in the order in which they run. Undefined at an unknown kind. */
function readLayers(file: Reader): Layer[] | undefined {
  const { take, int, text } = file;
  take(1);
  const type = text();
  const flags = take(18).readInt32LE(2);
  text();
  const layer = (sizes: number, matrices: number): Layer => ({
    type,
    sizes: Array.from({ length: sizes }, int),
    matrices: Array.from({ length: matrices }, () => readMatrix(file)),
  });
  if (type === "Input") return [layer(5, 0)];
  if (type === "Convolve" || type === "Maxpool") return [layer(2, 0)];
  if (type === "Tanh" || type === "Softmax") return [layer(0, 1)];
  if (type === "LSTM" || type === "SummLSTM") return [layer(1, 4)];
  if (!["Series", "XYTranspose", "RTLReversed"].includes(type)) return undefined;
  const layers = type === "Series" ? [] : [layer(0, 0)];
  for (let count = int(); count > 0; count--) {
    const inner = readLayers(file);
    if (!inner) return undefined;
    layers.push(...inner);
  }
  if (flags & HAS_LEARNING_RATES) take(4 * int());
  return layers;
}

/** Undefined unless each character is one output, and nearly all are of a plain alphabet. */
function readSymbols(unicharset: Buffer, { take, int }: Reader): string[] | undefined {
  const count = int();
  const rows = unicharset
    .toString()
    .split("\n", 1 + count)
    .slice(1);
  // The first three are a space, and two marks of Tesseract's own that stand for no text.
  const characters = rows.map((row, id) => [" ", "", ""][id] ?? row.split(" ")[0]!);
  if (characters.filter((text) => OTHER_SCRIPT.test(text)).length > 0.05 * count) return undefined;
  const symbols: string[] = [];
  for (const character of characters) {
    take(1);
    if (int() !== 1) return undefined;
    symbols[int()] ??= character;
  }
  return symbols;
}

/** Undefined if only Tesseract itself can use this data. Throws if it is damaged. */
export function readLineNetwork(bytes: Buffer): LineNetwork | undefined {
  const count = bytes.readInt32LE();
  const [lstm, unicharset, recoder] = Object.values(COMPONENT).map((index) => {
    const offset = index < count ? Number(bytes.readBigInt64LE(4 + 8 * index)) : -1;
    if (offset > bytes.length) throw new Error("it is cut short");
    return offset < 0 ? undefined : bytes.subarray(offset);
  });
  if (!lstm) throw new Error("it has no LSTM model");
  const file = reader(lstm);
  const layers = readLayers(file);
  if (!layers || !unicharset || !recoder) return undefined;
  if (!KNOWN_SHAPE.test(layers.map(({ type }) => type).join(" "))) return undefined;
  const [input, , tanh, pool] = layers as [Layer, Layer, Layer, Layer];
  const symbols = readSymbols(unicharset, reader(recoder));
  if (!symbols || tanh.matrices[0]!.columns !== 10) return undefined;
  file.text();
  return {
    height: input.sizes[1]!,
    convolution: tanh.matrices[0]!,
    stride: pool.sizes[0]!,
    lstms: layers.flatMap(({ type, matrices }, i) =>
      type.endsWith("LSTM")
        ? { gates: matrices as Lstm["gates"], backwards: layers[i - 1]!.type === "RTLReversed" }
        : [],
    ),
    softmax: layers.at(-1)!.matrices[0]!,
    blank: file.take(16).readInt32LE(12),
    symbols,
  };
}
