import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import { isWithinReach } from "../../sandbox/environment.js";
import type { SandboxParts } from "../../sandbox/sandbox.js";

const WORD = /"([^"]*)"|'([^']*)'|([^\s;&|<>"']+)/g;
const HOME_FOLDER = /^(~|\$HOME|\$\{HOME\})(?=\/)/;

/**
 * The host files that a hook's command starts with, as in `~/hooks/check` or `node /opt/hooks/format.js`. A hook belongs
 * outside the workspace, where the sandbox would not otherwise find it.
 */
export function ownScriptsOf(command: string, parts: SandboxParts): string[] {
  const { HOME = "~" } = parts.settings.hostEnvironment;
  return [...command.matchAll(WORD)]
    .map(([, doubleQuoted, quoted, bare]) => doubleQuoted ?? quoted ?? bare ?? "")
    .filter((word) => !word.startsWith("-"))
    .slice(0, 2)
    .map((word) => word.replace(HOME_FOLDER, () => HOME))
    .filter((path) => isAbsolute(path) && isFile(path) && !isWithinReach(parts, path));
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
