import { create, toBinary } from "@bufbuild/protobuf";
import {
  AttributeProto_AttributeType as AttributeType,
  TensorProto_DataType as DataType,
  ModelProtoSchema,
  TensorProto_DataLocation,
} from "onnx-buf";
import { type Attribute, ancestry, type Graph, type Node, op, type Value } from "./graph.js";
import { bytesOf } from "./tensor.js";

const TYPES: Record<string, DataType> = {
  float32: DataType.FLOAT,
  int32: DataType.INT32,
  uint8: DataType.UINT8,
  int8: DataType.INT8,
  int64: DataType.INT64,
  bool: DataType.BOOL,
  Float32Array: DataType.FLOAT,
  Int32Array: DataType.INT32,
  Uint8Array: DataType.UINT8,
  Buffer: DataType.UINT8,
  Int8Array: DataType.INT8,
  BigInt64Array: DataType.INT64,
};

/** Constants above this many bytes are weights; shape inference has to see the smaller ones. */
const INLINE_BYTES = 1024;

/** Puts a weight in a file beside the model, and says where. */
export type WeightSink = (bytes: Uint8Array) => { location: string; offset: number };

/** A graph as the bytes of an ONNX model, with its weights inside unless there is a `sink`. */
export function toOnnx(graph: Graph, sink?: WeightSink): Uint8Array {
  const outputs = new Map(Object.entries(graph).map(([name, x]) => [op("Identity", [x]), name]));
  const values = ancestry([...outputs.keys()], ({ source }) =>
    "node" in source ? source.node.inputs.filter((x) => x !== null) : [],
  );
  const names = new Map(outputs);
  const nameOf = (value: Value | null): string => {
    if (value === null) return "";
    if ("input" in value.source) return value.source.input;
    if (!names.has(value)) names.set(value, `%${names.size}`);
    return names.get(value)!;
  };

  const nodes = new Set<Node>();
  const input = [];
  const initializer = [];
  for (const value of values) {
    const { source, shape } = value;
    const name = nameOf(value);
    if ("node" in source) nodes.add(source.node);
    else if ("input" in source) input.push({ name, type: typeOf(TYPES[source.type]!, shape) });
    else {
      const dataType = TYPES[source.data.constructor.name]!;
      const storage = storageOf(bytesOf(source.data), sink);
      initializer.push({ name, dims: shape.map(BigInt), dataType, ...storage });
    }
  }
  const node = [...nodes].map(({ operator, inputs, attributes, outputs }) => ({
    name: nameOf(outputs[0]!),
    domain: operator.split(".").slice(0, -1).join("."),
    opType: operator.split(".").at(-1)!,
    // WebGPU's Conv crashes on a last input that is there but empty.
    input: inputs.slice(0, inputs.findLastIndex(Boolean) + 1).map(nameOf),
    output: outputs.map(nameOf),
    attribute: Object.entries(attributes).map(([name, x]) => ({ name, ...attributeOf(x) })),
  }));
  const output = [...outputs.values()].map((name) => ({ name }));
  const model = create(ModelProtoSchema, {
    irVersion: 9n,
    opsetImport: [
      { domain: "", version: 20n },
      { domain: "com.microsoft", version: 1n },
    ],
    graph: { name: "pagesort", node, input, initializer, output },
  });
  return toBinary(ModelProtoSchema, model);
}

function typeOf(elemType: DataType, shape: number[]) {
  const dim = shape.map((size) =>
    Number.isNaN(size) ? {} : { value: { case: "dimValue" as const, value: BigInt(size) } },
  );
  return { value: { case: "tensorType" as const, value: { elemType, shape: { dim } } } };
}

function storageOf(bytes: Uint8Array, sink: WeightSink | undefined) {
  if (!sink || bytes.length <= INLINE_BYTES) return { rawData: bytes as Uint8Array<ArrayBuffer> };
  const place = Object.entries({ ...sink(bytes), length: bytes.length });
  return {
    dataLocation: TensorProto_DataLocation.EXTERNAL,
    externalData: place.map(([key, value]) => ({ key, value: String(value) })),
  };
}

function attributeOf(value: Attribute) {
  const utf8 = (text: string) => new TextEncoder().encode(text) as Uint8Array<ArrayBuffer>;
  if (typeof value === "number") return { type: AttributeType.INT, i: BigInt(value) };
  if (typeof value === "string") return { type: AttributeType.STRING, s: utf8(value) };
  if (!Array.isArray(value)) return { type: AttributeType.FLOAT, f: value.float };
  if (value.every((x) => typeof x === "number"))
    return { type: AttributeType.INTS, ints: value.map(BigInt) };
  return { type: AttributeType.STRINGS, strings: value.map(utf8) };
}
