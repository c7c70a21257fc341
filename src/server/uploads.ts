import type {} from "@fastify/multipart";
import type { FastifyReply, FastifyRequest } from "fastify";
import { asError, PagesortError } from "../errors.js";
import type { Place, Queue } from "./queue.js";

declare module "fastify" {
  interface FastifyRequest {
    /** Set on routes that wait in a queue. */
    place: Place;
  }
}

/** A file that a client sent. It is only ever in memory. */
export interface Upload {
  name: string;
  bytes: Uint8Array;
}

const MAX_PARTS = 1000;
/** What a form's boundaries and fields may add to its files. */
const WRAPPING = 1e6;

/** A route's `onRequest` hook, which gives it a place in the queue before any of its body is read. */
export const admitting = (queue: Queue) => async (request: FastifyRequest, reply: FastifyReply) => {
  request.place = queue.enter();
  reply.raw.once("close", request.place.leave);
};

/**
 * Route hooks that admit a request, and then turn its form into a body for the route's schema:
 * a field that is sent twice becomes a list.
 */
export function receiving(queue: Queue, maxBytes: number) {
  const admit = admitting(queue);
  const tooLarge = () =>
    new PagesortError("TOO_LARGE", `the upload is over the limit of ${maxBytes / 1e6} MB`, {
      remedy: "send less at once, or raise --max-upload",
    });

  async function readForm(request: FastifyRequest) {
    const fields = new Map<string, unknown[]>();
    const limits = { fileSize: maxBytes + WRAPPING, fieldSize: 4096, parts: MAX_PARTS };
    let size = 0;
    for await (const part of request.parts({ limits })) {
      let value: unknown;
      if (part.type === "file") {
        const chunks: Buffer[] = [];
        for await (const chunk of part.file) {
          size += chunk.length;
          if (size > maxBytes) throw tooLarge();
          request.place.hold(chunk.length);
          chunks.push(chunk);
        }
        value = { name: part.filename || "(upload)", bytes: Buffer.concat(chunks) };
      } else value = part.value;
      if (value !== "") fields.set(part.fieldname, [...(fields.get(part.fieldname) ?? []), value]);
    }
    return Object.fromEntries(
      [...fields].map(([name, values]) => [name, values.length > 1 ? values : values[0]]),
    );
  }

  return {
    async onRequest(request: FastifyRequest, reply: FastifyReply) {
      if (Number(request.headers["content-length"]) > maxBytes + WRAPPING) throw tooLarge();
      await admit(request, reply);
    },
    async preValidation(request: FastifyRequest) {
      request.body ??= {};
      if (!request.isMultipart()) return;
      request.body = await readForm(request).catch((error) => {
        if (error.code !== "FST_PARTS_LIMIT")
          throw asError(error, "BAD_REQUEST", "the form is broken");
        throw new PagesortError("TOO_LARGE", `the form has over ${MAX_PARTS} files and fields`, {
          remedy: "send fewer at once",
        });
      });
    },
  };
}
