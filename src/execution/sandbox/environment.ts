import { realpathSync } from "node:fs";
import { userInfo } from "node:os";
import { delimiter, dirname, isAbsolute } from "node:path";
import { type Environment, essentialEnvironment } from "../../base/process/environment.js";
import { segmentsBelow } from "../../files/workspace/locate.js";
import type { SandboxParts, SandboxSettings } from "./sandbox.js";

const TOOLCHAIN_VARIABLE = /^(JAVA_HOME|CONDA_PREFIX|VIRTUAL_ENV|PYENV_ROOT|PYENV_VERSION|GOROOT)$/;

/** What a program gets of the server's environment. */
export function programEnvironment({ hostEnvironment, passedVariables }: SandboxSettings): Record<string, string> {
  const kept = essentialEnvironment(hostEnvironment, TOOLCHAIN_VARIABLE);
  for (const name of passedVariables) {
    const value = hostEnvironment[name];
    if (value !== undefined) kept[name] = value;
  }
  return { TERM: "dumb", NO_COLOR: "1", ...kept };
}

/** `programEnvironment` without the variables that name folders which the sandbox does not have. */
export function confinedEnvironment(settings: SandboxSettings): Record<string, string> {
  const kept = Object.entries(programEnvironment(settings)).filter(([name]) => !/^(XDG_\w+|TMPDIR|TE?MP)$/.test(name));
  return Object.fromEntries(kept);
}

/** Most programs take the home folder from HOME, but a JVM reads the passwd database, and the two can differ. */
export function homeFolders({ hostEnvironment: { HOME = "" } }: SandboxSettings): string[] {
  let listed = "";
  try {
    listed = userInfo().homedir;
  } catch {
    // A container may run as a user with no passwd entry.
  }
  return [...new Set([HOME, listed])].filter((folder) => isAbsolute(folder));
}

/** Whether an agent could decide what lies at a host path, or where a link on the way to it leads. */
export function isAgentWritable({ workspace, settings }: SandboxParts, path: string): boolean {
  const writable = settings.writable.flatMap((folder) => [folder, realOrSame(folder)]);
  for (let step = path; ; step = dirname(step)) {
    const real = realOrSame(step);
    if (workspace.mounts.place(real) !== undefined) return true;
    if (writable.some((folder) => segmentsBelow(folder, real) !== undefined)) return true;
    if (step === dirname(step)) return false;
  }
}

function realOrSame(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path;
  }
}

/** A PATH on which no agent can have put a program. */
export function trustedPath(parts: SandboxParts): Environment {
  const folders = (parts.settings.hostEnvironment.PATH ?? "").split(delimiter);
  const trusted = [...folders, "/usr/bin", "/bin"].filter(
    (folder) => isAbsolute(folder) && !isAgentWritable(parts, folder),
  );
  return { PATH: trusted.join(delimiter) };
}
