import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import { z } from "zod";
import type { Result } from "../model/classify.js";
import type { App } from "./app.js";
import type { Queue } from "./queue.js";

const Health = z.object({
  status: z.enum(["ok", "stopping"]),
  model: z.string().nullable().describe("The SHA-256 of the model in use."),
});

/** Adds `/health` and `/metrics`. The result counts a document. */
export function monitoringRoutes(app: App, queue: Queue, model: () => string | undefined) {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  const documents = new Counter({
    name: "pagesort_documents_total",
    help: "Documents classified: accepted, the reason for a doubt, or an error's code.",
    labelNames: ["outcome"],
    registers,
  });
  const requests = new Histogram({
    name: "pagesort_request_duration_seconds",
    help: "From a request's arrival to its answer.",
    labelNames: ["method", "route", "status"],
    buckets: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60],
    registers,
  });
  new Gauge({
    name: "pagesort_queue_length",
    help: "Requests that are uploading, waiting or being worked on.",
    registers,
    collect() {
      this.set(queue.length);
    },
  });

  app.addHook("onResponse", async ({ method, routeOptions }, { statusCode, elapsedTime }) => {
    const route = routeOptions.url ?? "none";
    requests.observe({ method, route, status: statusCode }, elapsedTime / 1000);
  });
  app.get(
    "/health",
    {
      config: { open: true },
      schema: {
        summary: "Whether it takes work",
        security: [],
        response: { 200: Health, 503: Health },
      },
    },
    async (_, reply) =>
      reply
        .code(queue.closed ? 503 : 200)
        .send({ status: queue.closed ? "stopping" : "ok", model: model() ?? null }),
  );
  app.get("/metrics", { schema: { summary: "Metrics for Prometheus" } }, async (_, reply) =>
    reply.type(registry.contentType).send(await registry.metrics()),
  );

  return (result: Result) =>
    documents.inc({
      outcome: "error" in result ? result.error.code : (result.reason ?? "accepted"),
    });
}
