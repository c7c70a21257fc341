import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import { asError, type ErrorCode, PagesortError } from "../errors.js";

const STATUS: Partial<Record<ErrorCode, number>> = {
  BAD_OPTION: 400,
  BAD_REQUEST: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  TOO_LARGE: 413,
  UNSUPPORTED: 415,
  BAD_DATA: 422,
  DAMAGED: 422,
  EMPTY: 422,
  ENCRYPTED: 422,
  NO_STREAM: 422,
  TRUNCATED: 422,
  BUSY: 429,
  ABORTED: 503,
  DOWNLOAD_FAILED: 503,
  UNAVAILABLE: 503,
};

/** Answers whatever was thrown as the command would: `{ file, error: { code, message, retryable } }`. */
export function answerFailure(onFault: (error: PagesortError) => void) {
  return (thrown: FastifyError | PagesortError, request: FastifyRequest, reply: FastifyReply) => {
    const error = thrown instanceof PagesortError ? thrown : fromFastify(thrown);
    const status = STATUS[error.code] ?? 500;
    if (status === 500) onFault(error);
    if (status === 401) reply.header("www-authenticate", "Bearer");
    if (status === 429 || status === 503) reply.header("retry-after", 1);
    // Many clients read no answer until they have sent everything, so the rest is taken and dropped.
    request.raw.unpipe().resume();
    const file = (request.body as { file?: { name?: unknown } } | undefined)?.file?.name;
    reply.code(status).send({ ...(typeof file === "string" && { file }), error: error.toJSON() });
  };
}

function fromFastify(error: FastifyError): PagesortError {
  const { statusCode = 500, message } = error;
  if (statusCode >= 500) return asError(error, "INTERNAL", "something went wrong");
  return new PagesortError(statusCode === 413 ? "TOO_LARGE" : "BAD_REQUEST", message, {
    remedy: "see docs/service.md",
  });
}
