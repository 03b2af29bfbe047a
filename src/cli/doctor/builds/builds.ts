// Whether `run_tests` would find the project's own build and test tools, and its dependencies.
import { text } from "node:stream/consumers";
import { OWNER } from "../../../base/caller.js";
import { SECOND } from "../../../base/clock.js";
import { BatonError } from "../../../base/errors.js";
import type { Invocation } from "../../../base/process/environment.js";
import { findCodeProject, type FoundProject } from "../../../execution/run/tests/find-project.js";
import { javaReadable, type JavaSettings } from "../../../execution/run/tests/java/build.js";
import type { RunnerName } from "../../../execution/run/tests/runner.js";
import type { Sandbox } from "../../../execution/sandbox/sandbox.js";
import type { WorkingCopy } from "../../../project/working-copy.js";
import type { Settings } from "../../settings/settings.js";
import type { SetupLanguage } from "../../setup/installed.js";
import type { Build, Trial } from "./build.js";
import { checkJava } from "./java.js";
import { checkNodePackages } from "./node.js";
import { checkPython } from "./python.js";
import { type DoctorFinding, note, reasonOf } from "../finding.js";

interface BuildKind {
  readonly name: string;
  readonly language: SetupLanguage;
  readonly runners: readonly RunnerName[];
  readonly check: (build: Build) => Promise<DoctorFinding[]>;
}

const KINDS: readonly BuildKind[] = [
  { name: "Java", language: "java", runners: ["maven", "gradle", "junit"], check: checkJava },
  // Every runner is one of the project's packages, so which one it is does not matter.
  { name: "JavaScript", language: "typescript", runners: ["node"], check: checkNodePackages },
  { name: "Python", language: "python", runners: ["pytest"], check: checkPython },
];

const TRIAL_MS = 120 * SECOND;

export interface BuildParts {
  readonly settings: Settings;
  readonly workingCopy: WorkingCopy;
  readonly sandbox: Sandbox;
  /** A check runs the project's code, so it runs only where agents may do that. */
  readonly offersTests: boolean;
}

export async function checkBuilds(parts: BuildParts): Promise<DoctorFinding[]> {
  const findings: DoctorFinding[] = [];
  for (const kind of KINDS) {
    try {
      findings.push(...(await checkBuild(kind, parts)));
    } catch (error) {
      if (error instanceof BatonError && error.code === "NOT_FOUND") continue;
      const fix = "Try it with run_tests, of the toolset run.";
      findings.push(note(`${kind.name} project`, `Its build was not checked. ${reasonOf(error)}`, fix));
    }
  }
  return findings;
}

async function checkBuild({ name, language, runners, check }: BuildKind, parts: BuildParts): Promise<DoctorFinding[]> {
  const { settings, workingCopy, sandbox, offersTests } = parts;
  const { workspace, search, execution } = workingCopy;
  const call = { tool: "run_tests", caller: { principal: OWNER }, signal: AbortSignal.timeout(TRIAL_MS) };
  const found = await findCodeProject(
    { workspace, search, java: settings.config.java },
    call,
    await workspace.resolve(".", "read"),
    runners,
  );
  if (!offersTests || execution.tests === undefined) {
    const fix = `If agents are to run its tests, run \`baton setup ${language}\`. Give doctor the same TOOLSETS as the server.`;
    return [note(`${name} project`, "Its build was not checked, since run_tests is off.", fix)];
  }
  // A sandbox that does not work has a finding of its own.
  if ((await sandbox.obstacle()) !== undefined) return [];
  const { java } = execution.tests;
  return check({ ...found, settings, java, attempt: (invocation) => attempt(invocation, found, java, sandbox) });
}

async function attempt(
  { program, args, environment }: Invocation,
  { project }: FoundProject,
  java: JavaSettings,
  sandbox: Sandbox,
): Promise<Trial> {
  const signal = AbortSignal.timeout(TRIAL_MS);
  const confinement = {
    cwd: project.folder,
    environment,
    readable: javaReadable(java),
    readOnlyWorkspace: true,
    signal,
  };
  try {
    const { child, exited } = await sandbox.start(program, args, { ...confinement, oneOutput: true });
    child.stdin.end();
    const [stdout, stderr, { exitCode }] = await Promise.all([text(child.stdout), text(child.stderr), exited]);
    if (signal.aborted) throw new Error(`${program} did not end within ${TRIAL_MS / SECOND} seconds.`);
    return { exitCode, output: stdout + stderr };
  } catch (error) {
    if (error instanceof BatonError) return { exitCode: null, output: error.message };
    throw error;
  }
}
