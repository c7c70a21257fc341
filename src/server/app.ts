// Fastify, set up with the access check, the error answers and OpenAPI, and with no other route.
import { createRequire } from "node:module";
import multipart from "@fastify/multipart";
import swagger from "@fastify/swagger";
import fastify, {
  type FastifyBaseLogger,
  type FastifyInstance,
  type RawReplyDefaultExpression,
  type RawRequestDefaultExpression,
  type RawServerDefault,
} from "fastify";
import {
  jsonSchemaTransform,
  serializerCompiler,
  validatorCompiler,
  type ZodTypeProvider,
} from "fastify-type-provider-zod";
import { PagesortError } from "../errors.js";
import type { guard } from "./access.js";
import type { Context } from "./context.js";
import { answerFailure } from "./failures.js";

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;

const UPLOAD_TIME = 600_000;

export async function createApp(check: ReturnType<typeof guard>, onFault: Context["onFault"]) {
  const { version, description } = createRequire(import.meta.url)("../../package.json");
  const fail = answerFailure(onFault);
  const app: App = fastify({
    requestTimeout: UPLOAD_TIME,
    frameworkErrors: fail,
    // By the time it closes, every request that was let in has had its answer.
    forceCloseConnections: true,
  }).withTypeProvider();
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.addHook("onRequest", check).setErrorHandler(fail);
  app.setNotFoundHandler(({ method, url }) => {
    throw new PagesortError("NOT_FOUND", `there is no ${method} ${url.split("?")[0]}`, {
      remedy: "see /openapi.json",
    });
  });
  await app.register(multipart);
  await app.register(swagger, {
    transform: jsonSchemaTransform,
    openapi: {
      openapi: "3.1.0",
      info: { title: "pagesort", version, description },
      components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
      security: [{ token: [] }, {}],
    },
  });
  app.get("/openapi.json", { config: { open: true }, schema: { hide: true } }, async () =>
    app.swagger(),
  );
  return app;
}
