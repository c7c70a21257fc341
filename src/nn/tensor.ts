export type TensorData = Float32Array | Int32Array | Uint8Array | Int8Array;

/** Row-major numbers with a shape. Plain data, so it crosses between processes as it is. */
export interface Tensor<Data extends TensorData = TensorData> {
  shape: number[];
  data: Data;
}

/** Named tensors: a network's weights, a page's features, or what a stream has learned. */
export type Tensors = Record<string, Tensor>;

export function tensor<Data extends TensorData>(data: Data, shape = [data.length]): Tensor<Data> {
  return { shape, data };
}

/** The same memory, as bytes. */
export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}
