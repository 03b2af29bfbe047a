import { join } from "node:path";
import { build } from "esbuild";

/**
 * Node takes a quarter of the start to find and load Baton's several hundred small modules, so the command line gets them
 * joined. What is imported on first use stays apart, and so do all dependencies. Every output is one folder deep, as
 * `PACKAGE_ROOT` expects.
 */
export default function joinModules({ dist }) {
  return build({
    entryPoints: [join(dist, "cli/program.js")],
    outdir: dist,
    outbase: dist,
    chunkNames: "joined/[name]-[hash]",
    allowOverwrite: true,
    bundle: true,
    splitting: true,
    packages: "external",
    format: "esm",
    platform: "node",
    logLevel: "warning",
  });
}
