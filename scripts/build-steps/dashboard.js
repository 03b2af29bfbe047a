import { copyFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

/** Bundles the dashboard's page with its libraries, so that it needs nothing from outside and they are not installed. */
export default async function bundleDashboard({ root, dist }) {
  const source = join(root, "src/server/dashboard/page");
  const outdir = join(dist, "server/dashboard/page");
  await build({
    entryPoints: [join(source, "main.tsx"), join(source, "styles/main.css")],
    entryNames: "[name]",
    outdir,
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome111", "firefox121", "safari16.4"],
    logLevel: "warning",
  });
  for (const name of ["index.html", "icon.svg"]) await copyFile(join(source, name), join(outdir, name));
  for (const library of ["preact", "uplot"]) {
    await copyFile(join(root, "node_modules", library, "LICENSE"), join(outdir, `${library}.LICENSE`));
  }
}
