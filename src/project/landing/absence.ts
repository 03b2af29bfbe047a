// Finds that the branch has lost all that a task had committed. Ask only where the task brings no new files.
import type { Repository } from "../../git/repository.js";
import type { Board, Task } from "../board.js";
import { isReverted, standingCommits, TAKE_OUT_TRAILER, type TaskCommit } from "../git/task-commits.js";
import type { Project } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import type { Checkpoint } from "../views.js";
import { shortCommit } from "../wording.js";

export interface Absence {
  readonly why: string;
  readonly isTakenOut: boolean;
}

/** @param hasNewCommits Whether commits of the task have been made on the branch since its claim. */
export async function absenceOfWork(
  project: Project,
  board: Board,
  repository: Repository,
  task: Task,
  hasNewCommits = false,
): Promise<Absence | undefined> {
  const absence = hasNewCommits ? undefined : await absenceOfCommits(board, repository, task.id);
  if (absence !== undefined) return absence;
  // Usually the work stands, and the latest commits are enough to show that.
  const start = await startOfWork(board, repository, task.id);
  const latest = start ? await standingCommits(project, board, repository, task, `${start}..HEAD`) : [];
  if (await haveEffect(repository, latest)) return undefined;
  return reversalOf(board, repository, await standingCommits(project, board, repository, task));
}

/** The commit at which a task was claimed, or the one below its first checkpoint if that was earlier. */
async function startOfWork(board: Board, repository: Repository, taskId: string): Promise<string | null | undefined> {
  const origin = repository.folder === "." ? board.lastClaimOn(taskId)?.origin : undefined;
  const [first] = rowsOf(board, repository, taskId);
  if (first === undefined || Date.parse(first.time) > (origin?.time ?? Infinity)) return origin?.commit;
  return (await repository.commitsIn(first.commit, "--max-count=1"))[0]?.parents[0];
}

/** A task's checkpoints that name a commit in this repository. */
function rowsOf(board: Board, { folder }: Repository, taskId: string): Checkpoint[] {
  return board
    .checkpointsOf(taskId)
    .filter(({ commit, repo = "." }) => /^[\da-f]{40,}$/.test(commit) && repo === folder);
}

/** Whether to revert these commits would change anything but the record. */
async function haveEffect(repository: Repository, commits: readonly TaskCommit[]): Promise<boolean> {
  const head = commits.length === 0 ? null : await repository.head();
  if (head === null) return false;
  const { tree, clashes } = await repository.revertedTree(head, commits, RECORD_FILES);
  if (clashes.length === 0) return (await repository.changedFiles(head, tree)).length > 0;
  // Later changes to the same lines hide whether the work stands, but git's message for a revert does not.
  const reverts = await repository.commitsIn(`${commits[0]?.commit}..HEAD`, "--grep=This reverts commit");
  const inForce = reverts.filter(({ commit }) => !isReverted(commit, reverts));
  const rest = commits.filter(({ commit }) => !isReverted(commit, inForce));
  return rest.length === commits.length || haveEffect(repository, rest);
}

/** The commits are there, and yet to revert them would change nothing. */
async function reversalOf(
  board: Board,
  repository: Repository,
  commits: readonly TaskCommit[],
): Promise<Absence | undefined> {
  if (await haveEffect(repository, commits)) return undefined;
  for (const { commit, parents } of commits) {
    const files = await repository.changedFiles(parents[0] ?? null, commit);
    if (files.some(({ path }) => !board.isRecordFile(path)))
      return {
        why: `Its work in ${shortCommit(commit)} has been reverted, so the branch holds none of it.`,
        isTakenOut: true,
      };
  }
  return undefined;
}

/** Why the branch holds none of the work that a task's checkpoints committed, if that is so. */
async function absenceOfCommits(board: Board, repository: Repository, taskId: string): Promise<Absence | undefined> {
  const rows = rowsOf(board, repository, taskId);
  const known = rows.length > 0 ? await repository.trailersOfCommits(rows.map(({ commit }) => commit)) : undefined;
  const last = rows.findLast(({ commit }) =>
    [known?.get(commit)?.Task, known?.get(commit)?.[TAKE_OUT_TRAILER]].includes(taskId),
  );
  if (last === undefined) return undefined;
  const name = shortCommit(last.commit);
  if (known?.get(last.commit)?.Task === undefined) {
    if (isReverted(last.commit, await repository.commitsIn(`${last.commit}..HEAD`))) return undefined;
    return {
      why: `Its work was taken out in ${name}, and nothing has been committed for it since. git revert ${name} brings it back.`,
      isTakenOut: true,
    };
  }
  // A rebase keeps the trailer.
  const isHere =
    (await repository.isAncestor(last.commit, "HEAD")) ||
    (await repository.findByTrailer("Task", { value: taskId, limit: 1 })).length > 0;
  return isHere ? undefined : { why: `Its work is in ${name}, which is not on the current branch.`, isTakenOut: false };
}
