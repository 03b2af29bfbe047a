import { findProgram } from "../../base/process/find-program.js";
import { checkLanguageServers } from "../../execution/code/languages/catalogue.js";
import { Workspace } from "../../files/workspace/workspace.js";
import { locate } from "../projects/locate.js";
import type { Settings } from "../settings/settings.js";
import { howToInstallCloudflared } from "../tunnel/cloudflared.js";
import { type DoctorFinding, fail, note, ok, reasonOf } from "./finding.js";
import { checkGit, withPathOutside } from "./git.js";
import { isOlder, versionOf } from "./version.js";

const OLDEST_NODE = "20.19";

export async function checkPrograms(settings: Settings): Promise<DoctorFinding[]> {
  const checks = [checkGit, checkRipgrep, checkLfs, checkTunnel];
  const trusted = await withTrustedPath(settings);
  return [
    checkNode(),
    ...(await Promise.all(checks.map((check) => check(trusted)))),
    ...(await checkServers(settings)),
  ];
}

/** With a PATH that leaves out the projects, if there are any. */
export async function withTrustedPath(settings: Settings): Promise<Settings> {
  try {
    const { project, projects } = locate(settings);
    return withPathOutside(await Workspace.open({ ...settings, root: project.root }), settings, projects);
  } catch {
    // A workspace that does not open has a finding of its own.
    return settings;
  }
}

function checkNode(): DoctorFinding {
  const { node } = process.versions;
  if (!isOlder(node, OLDEST_NODE)) return ok("Node", node);
  return fail("Node", `${node} is older than ${OLDEST_NODE}.`, "Install a current LTS from https://nodejs.org.");
}

async function checkRipgrep(settings: Settings): Promise<DoctorFinding> {
  try {
    return ok("ripgrep", await versionOf((await import("@vscode/ripgrep")).rgPath, settings));
  } catch (error) {
    const fix = "Install Baton again on this machine, without --omit=optional.";
    return fail("ripgrep", `It does not run, so nothing can be searched: ${reasonOf(error)}`, fix);
  }
}

async function checkLfs({ hostEnvironment }: Settings): Promise<DoctorFinding> {
  const lfs = await findProgram("git-lfs", hostEnvironment);
  if (lfs !== undefined) return ok("Git LFS", lfs);
  return note("Git LFS", "It is not on the PATH. Only a repository that uses it needs it.", "See https://git-lfs.com.");
}

async function checkTunnel({ hostEnvironment, tunnelToken }: Settings): Promise<DoctorFinding> {
  const cloudflared = await findProgram("cloudflared", hostEnvironment);
  if (cloudflared !== undefined) return ok("cloudflared", cloudflared);
  const problem = tunnelToken === undefined ? note : fail;
  return problem("cloudflared", "It is not on the PATH, so --tunnel will not work.", howToInstallCloudflared());
}

/** Few projects need every language, so it is a failure only when there is no server at all. */
async function checkServers(settings: Settings): Promise<DoctorFinding[]> {
  if (!settings.toolsets.includes("code")) return [];
  const servers = await checkLanguageServers(settings);
  const problem = servers.some(({ found }) => found) ? note : fail;
  return servers.map(({ language, found, location = "", install }) => {
    const subject = `Language ${language}`;
    return found ? ok(subject, location) : problem(subject, "Its language server was not found.", install);
  });
}
