import { delimiter } from "node:path";
import { builtFile } from "../../base/installation.js";
import type { Environment } from "../../base/process/environment.js";
import { isLiving } from "../../base/process/start-program.js";
import { resourceOf } from "../../server/auth/oauth/addresses.js";
import { npxPackage } from "../npx.js";
import type { Settings } from "../settings/settings.js";
import type { LastAddress } from "../wiring/last-address.js";
import type { Endpoints } from "./recipes.js";

/** @param code Completes "give …" with where the reader gets a pairing code. */
export function endpointsOf(
  settings: Settings,
  root: string,
  address: LastAddress | undefined,
  code: string,
): Endpoints {
  const { local = `http://127.0.0.1:${settings.port}`, outside = settings.publicUrl, tunnel } = address ?? {};
  // A quick tunnel's address will change, so a client that can do without it should.
  const isFixed = outside !== undefined && !outside.endsWith(".trycloudflare.com");
  const isGone = !isFixed && tunnel !== undefined && (tunnel.status === "dropped" || !isLiving(tunnel.pid));
  return {
    localUrl: resourceOf(isFixed ? outside : local),
    publicUrl: isGone ? undefined : outside && resourceOf(outside),
    stdio: stdioCommand(settings, root),
    approve:
      settings.oidcIssuer === undefined
        ? `On Baton's page, give ${code}, pick a name and role, and approve.`
        : `Sign in at ${settings.oidcIssuer}.`,
  };
}

const RESTRICTIONS = [
  "READ_ONLY",
  "TOOLSETS",
  "PROTECTED_PATHS",
  "RUN_ONLY_SCRIPTS",
  "STRICT_EDITS",
  "FILES_PER_HOUR",
  "GIT_REMOTES",
  "ISOLATE_TASKS",
];

/** What restricts agents, and where the state is. A desktop app does not get the terminal's environment. */
function inheritedVariables({ provenance, hostEnvironment, stateFolder, worktreeFolder }: Settings): Environment {
  const given = RESTRICTIONS.filter((name) => provenance[name]?.origin === "environment");
  return {
    STATE_DIR: stateFolder,
    WORKTREE_DIR: worktreeFolder,
    XDG_STATE_HOME: hostEnvironment.XDG_STATE_HOME,
    XDG_DATA_HOME: hostEnvironment.XDG_DATA_HOME,
    ...Object.fromEntries(given.map((name) => [name, provenance[name]?.text])),
  };
}

/** Every path is absolute, because a desktop app has neither the terminal's PATH nor its folder. */
function stdioCommand(settings: Settings, root: string): Endpoints["stdio"] {
  const { start, PATH } = launcher(settings);
  const variables = Object.entries({ PATH, ...inheritedVariables(settings) }).filter(([, text]) => text);
  return {
    command: process.execPath,
    args: [...start, root, "--stdio", ...settings.fileOptions],
    ...(variables.length > 0 && { env: Object.fromEntries(variables) as Record<string, string> }),
  };
}

/** The arguments that make Node start Baton, and the PATH if they need one. */
function launcher({ hostEnvironment }: Settings): { start: string[]; PATH?: string } {
  const { npm_execpath: npm, PATH = "" } = hostEnvironment;
  const fromNpx = npxPackage();
  if (fromNpx === undefined || npm === undefined) return { start: [builtFile("main.js")] };
  // npm looks for Node and git on the PATH. What npx has added to it lies in some node_modules.
  const lasting = PATH.split(delimiter).filter((folder) => !folder.includes("node_modules"));
  return { start: [npm, "exec", "--yes", "--", fromNpx], PATH: lasting.join(delimiter) };
}
