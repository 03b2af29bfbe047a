// Programs for packaging and for the deployment tests. None is a dependency: each is installed on first use, outside the tree.
import { execFileSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const TOOLS = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "baton-deploy-tools");

/** Fills a folder of TOOLS unless that was completed before, and gives its path. */
export function installOnce(name, install) {
  const folder = join(TOOLS, name);
  if (existsSync(join(folder, ".complete"))) return folder;
  rmSync(folder, { recursive: true, force: true });
  install(folder);
  writeFileSync(join(folder, ".complete"), "");
  return folder;
}

/** Runs npm's own script where it is known, since on Windows `npm` is a batch file that only a shell can start. */
export function npm(args, cwd) {
  const script = process.env.npm_execpath;
  const [command, ...first] = script?.endsWith("npm-cli.js") ? [process.execPath, script] : ["npm"];
  const quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"];
  execFileSync(command, [...first, ...args, ...quiet], { cwd, stdio: ["ignore", 2, 2] });
}

/** The folder of an npm package. */
export function npmPackage(name, version) {
  const install = (folder) => npm(["install", "--prefix", folder, `${name}@${version}`]);
  return join(installOnce(`${name.split("/").at(-1)}-${version}`, install), "node_modules", name);
}

/** The folder that holds these packages of conda-forge. */
export function condaPackages(name, packages) {
  return installOnce(name, (folder) => {
    const args = ["create", "-q", "-y", "-p", folder, "--override-channels", "-c", "conda-forge", ...packages];
    try {
      execFileSync("micromamba", args, { stdio: ["ignore", 2, 2] });
    } catch (cause) {
      throw new Error(`micromamba is needed to get ${packages.join(", ")} from conda-forge.`, { cause });
    }
  });
}
