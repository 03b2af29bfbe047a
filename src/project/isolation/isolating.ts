// Giving a task a worktree, when it is claimed.

import type { Call } from "../../base/caller.js";
import { SECOND } from "../../base/clock.js";
import { BatonError } from "../../base/errors.js";
import { identityOf } from "../../base/identity.js";
import { LIMITS } from "../../base/limits.js";
import { isWithin } from "../../base/paths.js";
import { endsWithin } from "../../base/waiting.js";
import { listSome, showName } from "../../base/wording.js";
import type { Git } from "../../git/git.js";
import type { Repository } from "../../git/repository.js";
import { checkNothingInProgress, type StatusQuery } from "../../git/status.js";
import type { RawStatus } from "../../git/types.js";
import type { Board, Task } from "../board.js";
import { leftBehindOn } from "../claims/task-work.js";
import { statusIfAny } from "../git/uncommitted.js";
import type { Project } from "../project.js";
import type { Worktree } from "./worktree-table.js";

/**
 * The worktree in which a task is to be done, if any. One that exists passes to the next holder. Call it under the lock.
 * @param asked The caller's `isolated`.
 */
export async function worktreeFor(
  project: Project,
  board: Board,
  call: Call,
  task: Task,
  asked: boolean | undefined,
): Promise<{ worktree?: Worktree; notes: string[] }> {
  const { git } = project.workingCopy;
  const existing = board.worktrees.get(task.id);
  if (existing !== undefined || !(asked ?? project.settings.isolateTasks)) return { worktree: existing, notes: [] };

  const previous = board.lastClaimOn(task.id);
  const left = previous && (await leftBehindOn(project, board, task, previous, await statusIfAny(git, call), call));
  const reason =
    task.status === "review"
      ? "it is in review, and its work is on the branch"
      : left?.fileCount
        ? `its uncommitted work is in the project's own folder: ${listSome(left.files.map(showName))}`
        : undefined;
  if (reason === undefined) return { worktree: await newWorktree(git, call, task.id), notes: [] };
  if (asked) throw refusal(task.id, reason);
  return { notes: [`${task.id} is not isolated, because ${reason}.`] };
}

/** Makes the folder of a task that has just been claimed. Copying its packages may go on after the call. */
export async function makeFolder(
  project: Project,
  { caller }: Call,
  { taskId, branch, base, head }: Worktree,
  agent: string,
): Promise<{ folder?: string | undefined; notes: string[] }> {
  const where = `${taskId} is isolated on the branch ${branch}. With agent "${agent}", every tool acts in its worktree, by the same relative paths.`;
  const { worktrees } = project;
  const isNew = worktrees.table.find(taskId)?.folder === undefined && base === head;
  const making = worktrees.ensure(taskId).catch(async (error: unknown) => {
    project.claims.end(taskId);
    worktrees.table.removeUser({ ...identityOf(caller), agent }, taskId);
    if (isNew) worktrees.table.update(taskId, { state: "dropped" });
    await worktrees.tidy(taskId);
    throw error;
  });
  if (!(await endsWithin(making, (LIMITS.callSeconds - 10) * SECOND))) {
    return {
      folder: worktrees.table.find(taskId)?.folder,
      notes: [where, "Its files are still being copied, and your next call waits for them."],
    };
  }
  const { folder, loss, unlent = [] } = await making;
  const lacking = unlent.filter((name) => project.workingCopy.workspace.as(caller.principal).allows(name, "read"));
  return {
    folder,
    notes: [
      where,
      ...(loss ? [loss] : []),
      ...(lacking.length > 0 ? [`These ignored files were not copied to it: ${listSome(lacking.map(showName))}.`] : []),
    ],
  };
}

function refusal(taskId: string, why: string): BatonError {
  return new BatonError(
    "UNAVAILABLE",
    `${taskId} cannot be isolated, because ${why}.`,
    "Claim it with isolated false to work in the project's own folder.",
  );
}

async function newWorktree(git: Git, call: Call, taskId: string): Promise<Worktree> {
  const refuse = (why: string): BatonError => refusal(taskId, why);
  if (!(await git.isInstalled())) throw refuse("git is not installed");
  const kind = await git.rootKind();
  if (kind !== "repository") throw refuse(ROOTS[kind]);

  const repository = await git.open(call);
  const branch = `baton/${taskId}`;
  const [head, branches, submodules] = await Promise.all([
    repository.head(),
    repository.branches(),
    repository.submodules(),
  ]);
  if (head === null) throw refuse("nothing is committed yet");
  if (submodules.length > 0) throw refuse("the repository has submodules, which git's worktrees do not support");
  const taken = branches.find(({ name, remote }) => !remote && (isWithin(name, branch) || isWithin(branch, name)));
  if (taken !== undefined)
    throw refuse(`the branch ${taken.name}, which this state folder did not make, is in the way of ${branch}`);
  return {
    taskId,
    branch,
    onto: branches.find(({ current }) => current)?.name ?? null,
    base: head,
    head,
    state: "open",
  };
}

const ROOTS = {
  none: "the root is in no git repository",
  subfolder: "the root is only a subfolder of its repository",
  repositories: "the root is a folder of repositories",
};

/** The status of a worktree, which must be on its task's branch for a commit to be found again. */
export async function branchStatus(
  repository: Repository,
  { taskId, branch }: Worktree,
  query?: StatusQuery,
): Promise<RawStatus> {
  const status = await repository.rawStatus(query);
  checkNothingInProgress(status, "commit");
  if (status.branch === branch) return status;
  throw new BatonError(
    "CONFLICT",
    `The worktree of ${taskId} is on ${showName(status.branch ?? "no branch")}, and not on ${branch}.`,
    `Go back with git switch ${branch}, and merge any commits that you made elsewhere.`,
  );
}
