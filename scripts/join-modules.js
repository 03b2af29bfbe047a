import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { build } from "esbuild";

const PROGRAM = "cli/program.js";

/**
 * Every start needs these, and they come as 200 files. Packages that share classes or symbols go together: the SDK's
 * parts, and pino's.
 */
const JOINED_PACKAGES = [
  ["@modelcontextprotocol/server", "@modelcontextprotocol/node", "zod"],
  ["pino", "pino-http"],
  ["commander", "dotenv", "fastest-levenshtein", "ignore", "lru-cache", "p-map"],
].flat();

/** The CommonJS packages among those require Node's own modules. */
const DEFINE_REQUIRE = `import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);`;

/** What a joined package imports is joined too: only Baton's own dependencies are sure to be found from dist/. */
function leaveOtherPackages(dist) {
  const isJoined = (path) => JOINED_PACKAGES.some((name) => `${path}/`.startsWith(`${name}/`));
  const judge = ({ path, importer }) => (importer.startsWith(dist) && !isJoined(path) ? { external: true } : undefined);
  return { name: "leave-other-packages", setup: (bundler) => bundler.onResolve({ filter: /^[^.]/ }, judge) };
}

/**
 * esbuild gives each set of entry points its own file for the modules that just those share, which cuts what every start
 * loads into over 100 files. It stays in one piece when each late import also imports the program, which is loaded by then.
 */
function keepStartTogether(dist) {
  const namespace = "late";
  const wrap = ({ kind, path, importer, resolveDir }) =>
    kind === "dynamic-import" && importer.startsWith(dist)
      ? { namespace, path: relative(dist, join(resolveDir, path)).replaceAll(sep, "/") }
      : undefined;
  const load = ({ path }) => ({ contents: `import "./${PROGRAM}"; export * from "./${path}";`, resolveDir: dist });
  const setup = (bundler) => {
    bundler.onResolve({ filter: /^\./ }, wrap);
    bundler.onLoad({ filter: /./, namespace }, load);
  };
  return { name: "keep-start-together", setup };
}

function licencesOf(inputs, root) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const licenceOf = (folder) => {
    const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    if (file === undefined) throw new Error(`${folder} has no licence file, and so cannot be joined.`);
    return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(join(root, folder, file), "utf8")}`;
  };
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
    entryPoints: [join(dist, PROGRAM)],
    outdir: join(dist, "joined"),
    // These maps continue the compiler's, so they lead to src/. A stack trace needs only the positions.
    sourcemap: true,
    sourcesContent: false,
    bundle: true,
    splitting: true,
    plugins: [leaveOtherPackages(dist), keepStartTogether(dist)],
    banner: { js: DEFINE_REQUIRE },
    conditions: ["module"],
    format: "esm",
    platform: "node",
    metafile: true,
    logLevel: "warning",
  });
  writeFileSync(join(dist, "joined/LICENSES.txt"), licencesOf(Object.keys(metafile.inputs), root));
}
