import { readFile } from "node:fs/promises";
import type { App } from "./app.js";

const FILES = {
  "/": ["index.html", "text/html"],
  "/main.js": ["main.js", "text/javascript"],
  "/style.css": ["style.css", "text/css"],
  "/icon.svg": ["icon.svg", "image/svg+xml"],
};

/** The page itself, as `scripts/build.js` bundles it. It asks for the token if there is one. */
export function pageRoutes(app: App): void {
  for (const [url, [name, type]] of Object.entries(FILES)) {
    app.get(url, { config: { open: true }, schema: { hide: true } }, async (_, reply) =>
      reply
        .type(`${type}; charset=utf-8`)
        .send(await readFile(new URL(`../web/${name}`, import.meta.url))),
    );
  }
}
