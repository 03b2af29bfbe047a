import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

/** Every start needs these, and they come as 150 files. The SDK's parts go together, since they share classes. */
const JOINED_PACKAGES = /^(?:zod|@modelcontextprotocol\/(?:server|node))(?:\/|$)/;

/** What a joined package imports is joined too: only Baton's own dependencies are sure to be found from dist/. */
function leaveOtherPackages(dist) {
  const judge = ({ path, importer }) =>
    importer.startsWith(dist) && !JOINED_PACKAGES.test(path) ? { external: true } : undefined;
  return { name: "leave-other-packages", setup: (bundler) => bundler.onResolve({ filter: /^[^.]/ }, judge) };
}

function licencesOf(inputs, root) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const licenceOf = (folder) =>
    `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(root, folder, "LICENSE"), "utf8")}`;
  return [...folders].map(licenceOf).join("\n\n");
}

/**
 * Finding and loading several hundred small modules would take Node half of the start, so the command line gets them
 * joined, in dist/joined/. What is imported on first use stays a separate file. That folder is as deep as dist/base/,
 * which `PACKAGE_ROOT` relies on.
 */
export async function joinModules(root, dist) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: [join(dist, "cli/program.js")],
    outdir: join(dist, "joined"),
    // These maps continue the compiler's, so they lead to src/. A stack trace needs only the positions.
    sourcemap: true,
    sourcesContent: false,
    bundle: true,
    splitting: true,
    plugins: [leaveOtherPackages(dist)],
    conditions: ["module"],
    format: "esm",
    platform: "node",
    metafile: true,
    logLevel: "warning",
  });
  writeFileSync(join(dist, "joined/LICENSES.txt"), licencesOf(Object.keys(metafile.inputs), root));
}
