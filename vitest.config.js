import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.{js,ts}"],
    // A first run downloads and builds backbones inside whichever test needs them first.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
