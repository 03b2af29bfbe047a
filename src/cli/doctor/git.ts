import { findProgram } from "../../base/process/find-program.js";
import type { ProjectEntry } from "../../base/project-rights.js";
import { searchPathOutside } from "../../files/workspace/search-path.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import type { Settings } from "../settings/settings.js";
import { type DoctorFinding, fail, note, ok, reasonOf } from "./finding.js";
import { isOlder, versionOf } from "./version.js";

const OLDEST_GIT = "2.31";
/** The first with `merge-tree --write-tree`. */
const MERGING_GIT = "2.38";
const GET_GIT = "Install a current git from https://git-scm.com/downloads, and put it on the PATH.";

const usesGit = ({ toolsets }: Settings): boolean =>
  toolsets.some((name) => ["git", "handoff", "sync", "basic"].includes(name));

/** So that a check finds the same program as the server, and never runs one that an agent wrote. */
export function withPathOutside(workspace: Workspace, settings: Settings, projects: readonly ProjectEntry[]): Settings {
  const { hostEnvironment } = settings;
  const PATH = searchPathOutside(
    workspace.mounts,
    hostEnvironment,
    projects.map(({ root }) => root),
  );
  return { ...settings, hostEnvironment: { ...hostEnvironment, PATH } };
}

/** For a server's start. */
export async function gitWarnings(
  settings: Settings,
  workspace: Workspace,
  projects: readonly ProjectEntry[] = [],
): Promise<string[]> {
  if (!usesGit(settings)) return [];
  const finding = await checkGit(withPathOutside(workspace, settings, projects));
  if (finding.status === "ok") return [];
  const effect = finding.status === "fail" ? " The git tools will fail, and no checkpoint will be committed." : "";
  return [`git: ${finding.detail}${effect} ${finding.fix} Then restart Baton.`];
}

export async function checkGit(settings: Settings): Promise<DoctorFinding> {
  const problem = usesGit(settings) ? fail : note;
  const git = await findProgram("git", settings.hostEnvironment);
  if (git === undefined) return problem("git", "It is not on the PATH.", GET_GIT);
  try {
    const version = await versionOf(git, settings);
    if (isOlder(version, OLDEST_GIT)) return problem("git", `${version} is older than ${OLDEST_GIT}.`, GET_GIT);
    if (isOlder(version, MERGING_GIT))
      return note("git", `${version} works, but merging needs ${MERGING_GIT}.`, GET_GIT);
    return ok("git", `${version} at ${git}`);
  } catch (error) {
    return problem("git", `${git} does not run: ${reasonOf(error)}`, GET_GIT);
  }
}
