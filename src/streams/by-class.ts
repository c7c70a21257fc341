import { z } from "zod";

/** An object with an entry for each class. `z.record` would drop that of a class named `__proto__`. */
export function byClass<Value extends z.ZodType>(value: Value) {
  const entries = (given: unknown) =>
    typeof given === "object" && given && !Array.isArray(given)
      ? new Map(Object.entries(given))
      : given;
  const error = "it must be an object, with the name of a class for each key";
  return z
    .preprocess(entries, z.map(z.string(), value, { error }))
    .transform((map) => Object.fromEntries(map));
}
