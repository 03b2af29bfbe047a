import { userInfo } from "node:os";
import { delimiter, isAbsolute } from "node:path";
import { type Environment, essentialEnvironment } from "../../base/process/environment.js";
import { searchFolders } from "../../base/process/find-program.js";
import { isInReach, searchPathOutside } from "../../files/workspace/search-path.js";
import type { SandboxParts, SandboxSettings } from "./sandbox.js";
import { FROM_ANY_MIRROR } from "./toolchains.js";

const TOOLCHAIN_VARIABLE = /^(JAVA_HOME|CONDA_PREFIX|VIRTUAL_ENV|PYENV_ROOT|PYENV_VERSION|GOROOT)$/;

/** What a program gets of the server's environment. */
export function programEnvironment({
  hostEnvironment,
  passedVariables,
  mavenRepository,
}: SandboxSettings): Record<string, string> {
  const kept = essentialEnvironment(hostEnvironment, TOOLCHAIN_VARIABLE);
  for (const name of passedVariables) {
    const value = hostEnvironment[name];
    if (value !== undefined) kept[name] = value;
  }
  if (mavenRepository !== undefined) {
    const option = `-Dmaven.repo.local=${mavenRepository}`;
    // Maven's script splits its own variable at spaces. The JVM's takes quotes, but each JVM then prints it.
    const [name, value] = /\s/.test(option) ? ["JAVA_TOOL_OPTIONS", `"${option}"`] : ["MAVEN_OPTS", option];
    kept[name] = `${value} ${kept[name] ?? ""}`.trim();
  }
  return { TERM: "dumb", NO_COLOR: "1", ...kept };
}

/** `programEnvironment` without the variables that name folders which the sandbox does not have. */
export function confinedEnvironment(settings: SandboxSettings): Record<string, string> {
  const kept = Object.entries(programEnvironment(settings)).filter(([name]) => !/^(XDG_\w+|TMPDIR|TE?MP)$/.test(name));
  const environment = Object.fromEntries(kept);
  if (settings.mavenRepository === undefined || settings.network) return environment;
  return { ...environment, MAVEN_OPTS: `${FROM_ANY_MIRROR} ${environment.MAVEN_OPTS ?? ""}`.trim() };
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

export function isAgentWritable({ workspace, settings }: SandboxParts, path: string): boolean {
  return isInReach(workspace.mounts, path, [...settings.writable, ...(settings.neighbours?.() ?? [])]);
}

/** For the programs that Baton itself starts. It follows the server's PATH, which narrows when a project is added. */
export function trustedPath({ workspace, settings }: SandboxParts): Environment {
  return {
    get PATH() {
      const PATH = [...searchFolders(settings.hostEnvironment), "/usr/bin", "/bin"].join(delimiter);
      return searchPathOutside(workspace.mounts, { PATH }, settings.writable);
    },
  };
}
