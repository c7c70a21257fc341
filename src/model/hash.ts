import { createHash } from "node:crypto";

/** The SHA-256, in hexadecimal, by which models, documents and jobs are known. */
export const hashBytes = (data: string | Uint8Array) =>
  createHash("sha256").update(data).digest("hex");
