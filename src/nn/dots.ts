import { ANY, input, op } from "./graph.js";
import { openSession, type Session } from "./runtime.js";
import type { Tensor } from "./tensor.js";

type Rows = Tensor<Float32Array>;

let session: Promise<Session> | undefined;

/** Every row of `a` dotted with every row of `b`: A·Bᵀ, some fifty times as fast as a loop here. */
export async function dots(a: Rows, b: Rows): Promise<Rows> {
  session ??= openSession(
    { dots: op("Gemm", [input("a", [ANY, ANY]), input("b", [ANY, ANY])], { transB: 1 }) },
    { device: "cpu" },
  );
  return (await (await session).run({ a, b })).dots as Rows;
}
