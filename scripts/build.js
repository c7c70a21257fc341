// Brings a clone to a runnable state with nothing but Node: dependencies, ONNX Runtime, `dist/`.
import { execSync } from "node:child_process";
import { chmodSync, cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const run = (command, cwd) => execSync(command, { cwd, stdio: ["ignore", 2, 2] });
const manifest = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
// Variables that npm sets for `install -g` and `pack` would otherwise reach the installs below.
const LOCAL = "--ignore-scripts --no-audit --no-fund --global=false --dry-run=false";

// As a dependency, onnxruntime-node would download CUDA libraries on every Linux x64 install and
// fail where it cannot. So its runtime, for every platform, is copied into this package instead.
function vendorRuntime() {
  const version = manifest(".").dependencies["onnxruntime-common"];
  const target = "vendor/onnxruntime";
  if (existsSync(`${target}/package.json`) && manifest(target).version === version) return;
  const scratch = mkdtempSync(join(tmpdir(), "pagesort-"));
  try {
    run(`npm install --prefix . --no-save ${LOCAL} onnxruntime-node@${version}`, scratch);
    rmSync(target, { recursive: true, force: true });
    for (const part of ["bin", "dist", "package.json"]) {
      const source = join(scratch, "node_modules/onnxruntime-node", part);
      cpSync(source, join(target, part), { recursive: true });
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

const { dependencies, devDependencies } = manifest(".");
const needed = Object.keys({ ...dependencies, ...devDependencies });
if (!needed.every((name) => existsSync(`node_modules/${name}`)))
  run(`npm ci --include=dev ${LOCAL}`);
vendorRuntime();
rmSync("dist", { recursive: true, force: true });
run("node node_modules/typescript/bin/tsc");
chmodSync("dist/cli/main.js", 0o755);

const { build } = await import("esbuild");
await build({
  entryPoints: ["main.tsx", "style.css", "index.html", "icon.svg"].map((name) => `web/${name}`),
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist/web",
  bundle: true,
  minify: true,
  format: "esm",
  banner: { js: `/*! Includes Preact.\n${readFileSync("node_modules/preact/LICENSE", "utf8")}*/` },
});
