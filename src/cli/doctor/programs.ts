import { tmpdir } from "node:os";
import { SECOND } from "../../base/clock.js";
import { essentialEnvironment } from "../../base/process/environment.js";
import { findProgram } from "../../base/process/find-program.js";
import { runProgram } from "../../base/process/run-program.js";
import { checkLanguageServers } from "../../execution/code/languages/catalogue.js";
import type { Settings } from "../settings/settings.js";
import { howToInstallCloudflared } from "../tunnel/cloudflared.js";
import { type DoctorFinding, fail, note, ok, reasonOf } from "./finding.js";

const OLDEST_NODE = "20.19";
const OLDEST_GIT = "2.31";
/** The first with `merge-tree --write-tree`. */
const MERGING_GIT = "2.38";
const GET_GIT = "Install a current git from https://git-scm.com/downloads, and put it on the PATH.";

export async function checkPrograms(settings: Settings): Promise<DoctorFinding[]> {
  const checks = [checkGit, checkRipgrep, checkLfs, checkTunnel];
  return [
    checkNode(),
    ...(await Promise.all(checks.map((check) => check(settings)))),
    ...(await checkServers(settings)),
  ];
}

const isOlder = (version: string, than: string): boolean => version.localeCompare(than, "en", { numeric: true }) < 0;

async function versionOf(program: string, { hostEnvironment }: Settings): Promise<string> {
  const environment = essentialEnvironment(hostEnvironment);
  const options = { cwd: tmpdir(), environment, signal: AbortSignal.timeout(20 * SECOND) };
  const { stdout, stderr, exitCode } = await runProgram(program, ["--version"], options);
  const version = /\d+\.\d+(\.\d+)?/.exec(stdout.toString())?.[0];
  if (exitCode === 0 && version !== undefined) return version;
  throw new Error(stderr.trim().split("\n")[0] || `it ended with code ${exitCode}, and gave no version`);
}

function checkNode(): DoctorFinding {
  const { node } = process.versions;
  if (!isOlder(node, OLDEST_NODE)) return ok("Node", node);
  return fail("Node", `${node} is older than ${OLDEST_NODE}.`, "Install a current LTS from https://nodejs.org.");
}

async function checkGit(settings: Settings): Promise<DoctorFinding> {
  const usesGit = settings.toolsets.some((name) => ["git", "handoff", "sync", "basic"].includes(name));
  const problem = usesGit ? fail : note;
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
