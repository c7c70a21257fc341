import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import type { FastifyReply, FastifyRequest } from "fastify";
import { PagesortError } from "../errors.js";

declare module "fastify" {
  interface FastifyContextConfig {
    /** The route tells nothing of any document, so it needs no token. */
    open?: boolean;
  }
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, "$1");
  const family = isIP(address);
  if (family === 0) return host.toLowerCase() === "localhost";
  return LOOPBACK.check(address, family === 6 ? "ipv6" : "ipv4");
}

/** What proxies add. One on this machine may call from loopback, and under that name, for anyone. */
const PROXIED = ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy":
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

/** The check that every request passes first. Throws if the service would be open to a network. */
export function guard(host: string, token?: string) {
  if (!token && !isLoopback(host)) {
    throw new PagesortError(
      "BAD_OPTION",
      `other machines can reach "${host}", so it needs a token`,
      {
        remedy: "set PAGESORT_TOKEN to a long random text, or leave out --host",
      },
    );
  }
  if (token && !/^[!-~]+$/.test(token)) {
    throw new PagesortError("BAD_OPTION", "the token cannot be sent in an HTTP header", {
      remedy: "use ASCII letters, digits and punctuation, without spaces",
    });
  }
  return async (request: FastifyRequest, reply: FastifyReply) => {
    reply.headers(HEADERS);
    if (!token) checkLocal(request);
    else if (!request.routeOptions.config.open) checkToken(request, token);
  };
}

/**
 * Any web page can make its visitor's browser call loopback. It then shows in `Origin` or, if its own
 * name has been pointed at this machine, in `Host`. With a token neither matters: no browser sends
 * that unasked.
 */
function checkLocal({ hostname, headers }: FastifyRequest) {
  const { host, origin } = headers;
  const remedy = "call it as localhost, or start it with a token";
  if (!isLoopback(hostname)) {
    throw new PagesortError("FORBIDDEN", "the Host header names another machine", { remedy });
  }
  if (PROXIED.some((name) => name in headers)) {
    throw new PagesortError("FORBIDDEN", "the request comes through a proxy", { remedy });
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new PagesortError("FORBIDDEN", "the request comes from another site's page");
  }
}

function checkToken({ headers }: FastifyRequest, token: string) {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  const sent = /^Bearer +(.*)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  if (!timingSafeEqual(digest(sent), digest(token))) {
    throw new PagesortError("UNAUTHORIZED", `the token is ${sent ? "wrong" : "missing"}`, {
      remedy: "send the header Authorization: Bearer TOKEN",
    });
  }
}
