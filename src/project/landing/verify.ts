// Running a candidate's checks, and putting a failure into words.

import { type Call, hasRole } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { lazy } from "../../base/lazy.js";
import { listSome, showName } from "../../base/wording.js";
import type { CheckOutcome, CheckTarget } from "../../execution/checks/checks.js";
import { routeOf } from "../isolation/routing.js";
import { mergeBranch } from "../git/branches.js";
import type { Project } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import type { Worktree } from "../isolation/worktree-table.js";
import { serverCall } from "../server-call.js";
import { shortCommit } from "../wording.js";
import type { CheckRun } from "./attempt-log.js";
import { FAILS_ON_TIP, failureOnTip, hasSameCode, MOST_SUSPECTS, noteResults, resultsOf } from "./check-results.js";
import type { Candidate, Check, Proof } from "./proposal.js";

const FIX =
  "Fix the cause and call again. To save unfinished work, call checkpoint with status in_progress or blocked.";
/** By tool, where the caller is usually not the builder. */
const ADVICE: Readonly<Record<string, string>> = {
  update_plan: "Send the task back, with status todo and a note. If it is your own, fix the cause and call again.",
  undo: "Later work may need what this would remove. Take that out first, or change it so that it does not.",
};

export interface Verification {
  /** A proof, or the error to answer with. */
  readonly verdict: Proof | BatonError;
  readonly checks: readonly CheckRun[];
}

export async function verify(project: Project, call: Call, candidate: Candidate): Promise<Verification> {
  const { taskId, checks, commits, missing } = candidate;
  const repository = commits && (await project.workingCopy.git.open(serverCall(call.tool, call.signal)));
  const isolation = project.worktrees.table.find(taskId);
  const beganAt = isolation ? undefined : project.claims.all().find((claim) => claim.taskId === taskId)?.origin?.time;
  const target = repository && { repository, ...commits, withheld: missing, beganAt };
  const runner = await project.services.checks();
  const isHolder = routeOf(project, call.caller, false).taskId === taskId;
  const { jobs } = project.workingCopy.execution;
  const outcome =
    (await project.worktrees.ifPresent(taskId, async (copy) => {
      const worktree = {
        repository: await copy.git.open(serverCall(call.tool, call.signal)),
        readyAt: isolation?.readyAt ?? Infinity,
      };
      return runner.run(call, checks, target && { ...target, worktree }, isHolder ? copy.execution.jobs : jobs);
    })) ?? (await runner.run(call, checks, target, jobs));
  const ran = [...outcome.passed, ...(outcome.failure ? [outcome.failure] : [])];
  return {
    verdict: await verdictOn(project, call, candidate, outcome, target),
    checks: ran.map(({ script, exitCode, output }) => ({
      command: script?.command ?? "PROJECT_SETUP",
      exitCode,
      output,
    })),
  };
}

async function verdictOn(
  project: Project,
  call: Call,
  candidate: Candidate,
  outcome: CheckOutcome,
  target: CheckTarget | undefined,
): Promise<Proof | BatonError> {
  const { taskId, checks } = candidate;
  const isolation = project.worktrees.table.find(taskId);
  const { failure, changed } = outcome;
  // A check runs builders' code, which could print anything that the project holds.
  const maySee = hasRole(call.caller.principal, "builder") && call.caller.principal.paths === undefined;
  const notes = lazy(() => notesOn(changed).then((all) => (maySee ? all : [])));

  if (failure === undefined) {
    const remarks: string[] = [];
    for (const check of target ? checks : []) {
      if (await hasSameCode(target, resultsOf(project, check).failed))
        remarks.push(
          `${describe(check, taskId)} is flaky: it passed on a second try, after it had failed on the same files.`,
        );
      noteResults(project, check, { passed: target?.commit, failed: undefined });
    }
    return { candidate, notes, remarks };
  }

  const changes = await notes();
  const check = checks.find((one) => one === failure.script);
  const { output } = failure;
  const exitCode = maySee ? failure.exitCode : null;
  if (check && target) noteResults(project, check, { failed: target.commit });
  const onTip = check && target && failure.exitCode !== null ? await failureOnTip(project, call, check, target) : [];
  const exit = exitCode === null ? "" : ` with exit code ${exitCode}`;
  const headline = `${check ? describe(check, taskId) : "The owner's PROJECT_SETUP"} failed${exit}, so nothing was recorded`;
  const lines = maySee
    ? [
        `${headline}: ${failure.script?.command ?? "it installs the packages of the changed lockfile"}`,
        output,
        ...onTip,
        ...differences(candidate, outcome),
        ...(target && isolation ? await catchUpWithTip(project, call, target, isolation) : []),
        ...changes,
      ]
    : [`${headline}. Only a builder without path limits is shown the output.`, ...onTip.map(() => `${FAILS_ON_TIP}.`)];
  return new BatonError("CHECK_FAILED", lines.join("\n"), ADVICE[call.tool] ?? FIX, { details: { taskId, exitCode } });
}

async function notesOn(changed: CheckOutcome["changed"]): Promise<string[]> {
  const names = await changed().catch(() => undefined);
  if (names === undefined) return ["Git could not tell whether the check changed tracked files in its own checkout."];
  return names.length === 0
    ? []
    : [
        `The check changed ${listSome(names.map(showName))} in its own checkout. That is in no commit: make those changes yourself if they are wanted.`,
      ];
}

/** Says what the check saw of the tip and the task's worktree lacks. For a run, it also merges that in. */
async function catchUpWithTip(
  project: Project,
  call: Call,
  { repository, tip }: CheckTarget,
  { taskId, branch, head }: Worktree,
): Promise<string[]> {
  const side = (await repository.branchTip(branch)) ?? head;
  const later = tip === null ? [] : await repository.commitsIn(`${side}..${tip}`, `--max-count=${MOST_SUSPECTS}`);
  const work = later.filter(({ files }) => files.some((path) => !RECORD_FILES.includes(path)));
  if (tip === null || work.length === 0) return [];
  const names = new Set(work.map(({ commit, trailers }) => trailers.Task ?? shortCommit(commit)));
  const lack = `It ran merged with the tip, which has work that the worktree lacks: ${listSome([...names])}.`;
  if (call.caller.isPerson) return [lack];
  if (call.caller.principal.run?.job !== "build")
    return [`${lack} To bring that in, the holder calls git_branch with action merge and name ${shortCommit(tip)}.`];
  // A run has no git_branch.
  const merging = project.worktrees.use(taskId, call.signal, async (workingCopy) =>
    mergeBranch({ project, workingCopy, call }, await workingCopy.git.open(call), {
      ref: tip,
      label: shortCommit(tip),
    }),
  );
  return merging.then(
    () => [`${lack} Baton has now merged that in.`],
    () => [lack],
  );
}

const describe = ({ owner }: Check, taskId: string): string =>
  owner === "task" ? `The check of ${taskId}` : "The project's check";

/** How the checkout differed from the folder in which the same command may pass. */
function differences({ absent }: Candidate, { unlent, isStale }: CheckOutcome): string[] {
  const list = (names: readonly string[]): string => listSome(names.map(showName), 10);
  return [
    absent.length > 0 &&
      `It ran on the commit that would land, from which these uncommitted files or changes are absent: ${list(absent)}. If some are yours, name them in paths. Otherwise wait until they have landed.`,
    unlent.length > 0 &&
      `These ignored files were not lent to it: ${list(unlent)}. The check can build them, or the owner can list them in LENT_PATHS.`,
    isStale &&
      "A lockfile has changed, so the packages that it borrowed may be stale. The owner can install them, or set PROJECT_SETUP (--setup for a further project).",
  ].filter((line) => line !== false);
}
