import type { Call } from "../../base/caller.js";
import { count, listSome } from "../../base/wording.js";
import type { CommitPart } from "../../git/commits/revert.js";
import type { DiffPage } from "../../git/diffs/page.js";
import type { TrailedCommit } from "../../git/types.js";
import type { Repository } from "../../git/repository.js";
import { type Board, isOpen, type Task } from "../board.js";
import { workAmong } from "../claims/task-work.js";
import type { Worktree } from "../isolation/worktree-table.js";
import type { CallScope, Project } from "../project.js";
import { RECORD_FILES } from "../record/record-files.js";
import type { Checkpoint } from "../views.js";
import { shortCommit } from "../wording.js";
import { adoptedCommits } from "./adoptions.js";
import { findAdoptions } from "./find-adoptions.js";
import { renumberingIn } from "./renumbering.js";
import { pathsOf, repositoryFor } from "./uncommitted.js";

export const TAKE_OUT_TRAILER = "Takes-Out";

export interface TaskCommit extends CommitPart {
  /** False if it is known only by its files. */
  readonly isSure: boolean;
}

/**
 * A task's commits on the current branch, oldest first. An isolated task's landing stands for all that it merged.
 * @param range Where to look, by default in the whole history.
 */
export async function commitsOfTask(
  project: Project,
  board: Board,
  repository: Repository,
  task: Task,
  range?: string,
): Promise<TaskCommit[]> {
  const [named, recorded, { adopted }, renumbered] = await Promise.all([
    repository.findByTrailer("Task", { value: task.id, range }),
    adoptedCommits(project, repository, range),
    repository.head().then((head) => findAdoptions(project, board, repository, task, head)),
    renumberingIn(repository, range),
  ]);
  const isOwn = (taskId: string | undefined, commit: string): boolean =>
    (renumbered?.(taskId, commit) ?? taskId) === task.id;
  const found = (renumbered ? await repository.findByTrailer("Task", { range }) : named).filter(
    ({ trailers, commit }) => isOwn(trailers.Task, commit),
  );
  // On a task's own branch, a merge only brings in the work of others.
  const trailed = found.filter(({ parents, trailers }) => !(parents.length > 1 && "Branch" in trailers));
  const merged = new Set<string>();
  for (const {
    commit,
    parents: [first, second],
  } of trailed) {
    if (second === undefined || merged.has(commit)) continue;
    for (const inner of await repository.commitsIn(`${first}..${second}`)) merged.add(inner.commit);
  }
  const own = trailed
    .filter(({ commit, trailers }) => !merged.has(commit) && !(TAKE_OUT_TRAILER in trailers))
    .reverse();
  const adoptions = new Map(
    [...recorded, ...adopted].filter(({ taskId, commit }) => isOwn(taskId, commit)).map((one) => [one.commit, one]),
  );
  const all =
    adoptions.size === 0
      ? own
      : await repository.inHistoryOrder(new Set([...own.map(({ commit }) => commit), ...adoptions.keys()]));
  return all.map((commit) => ({
    ...commit,
    paths: adoptions.get(commit.commit)?.paths,
    isSure: adoptions.get(commit.commit)?.isSure ?? true,
  }));
}

/** Those of a task's commits that have not been taken out. */
export async function standingCommits(
  project: Project,
  board: Board,
  repository: Repository,
  task: Task,
  range?: string,
): Promise<TaskCommit[]> {
  const [all, [last]] = await Promise.all([
    commitsOfTask(project, board, repository, task, range),
    repository.findByTrailer(TAKE_OUT_TRAILER, { value: task.id, limit: 1, range }),
  ]);
  const since = last && (await repository.commitsIn(`${last.commit}..HEAD`));
  if (last === undefined || since === undefined || isReverted(last.commit, since)) return all;
  const later = new Set(since.map(({ commit }) => commit));
  return all.filter(({ commit }) => later.has(commit));
}

/** Whether `git revert` has taken a commit back, by the words that git puts in the message. */
export function isReverted(commit: string, later: readonly TrailedCommit[]): boolean {
  return later.some(({ message }) => message.includes(`This reverts commit ${commit}`));
}

/** Shows a task's commits and its uncommitted work, in whichever working copy that is. */
export async function diffTask(
  { project, call }: CallScope,
  repository: Repository,
  taskId: string,
  path: string | undefined,
  page: DiffPage,
): Promise<void> {
  const board = await project.board();
  const task = board.demand(taskId);
  const commits = await commitsOfTask(project, board, repository, task);
  const doubtful = commits.filter(({ isSure }) => !isSure).map(({ commit }) => shortCommit(commit));
  if (doubtful.length > 0) page.note([`Known only by the files, and so perhaps a person's: ${listSome(doubtful)}.`]);
  const show = (where: Repository, shown: readonly CommitPart[], uncommitted: readonly string[]): Promise<void> =>
    where.diff({ path, series: { commits: shown, except: RECORD_FILES, uncommitted: new Set(uncommitted) } }, page);

  const worktree = board.worktrees.get(task.id);
  if (worktree !== undefined) {
    const all = [...commits, ...(await unlandedWork(repository, worktree))];
    page.note([
      `${task.id} is isolated. This is what ${worktree.branch} adds to the branch, and last what is uncommitted in its worktree.`,
    ]);
    const shown = await project.worktrees.ifPresent(task.id, async ({ git }) => {
      const own = await git.open(call);
      return show(own, all, pathsOf(await own.status())).then(() => true);
    });
    return shown ? undefined : show(repository, all, []);
  }

  // Later edits to the files of a task that a checkpoint closed are someone else's.
  const isOver = !isOpen(task) && board.lastClaimOn(task.id) === undefined && board.checkpointsOf(task.id).length > 0;
  const authored = isOver ? [] : await repository.withAuthors((await repository.status()).files);
  const order = commits.length > 1 ? ", shown oldest first" : "";
  page.note([
    commits.length === 0
      ? `${task.id} has no commits yet, so this is only its uncommitted work.`
      : `${task.id} has ${count(commits.length, "commit")}${order}. Any uncommitted work on it comes last.`,
  ]);
  return show(repository, commits, await workAmong(project, board, authored, { task }));
}

/** Shows the work that a checkpoint committed. The row of one that had none names a commit that is someone else's. */
export async function diffCheckpoint(project: Project, call: Call, row: Checkpoint, page: DiffPage): Promise<void> {
  const repository = await repositoryFor(project.workingCopy.git, call, row.repo);
  if (repository === undefined || !repository.exists || !/^[\da-f]{40,64}$/.test(row.commit)) return;
  const commits = await repository.findByTrailer("Checkpoint", { value: row.id, limit: 1, range: row.commit });
  await repository.diff({ series: { commits, except: RECORD_FILES, uncommitted: new Set() } }, page);
}

/** A task's branch as one commit on top of where it last met the current branch. */
async function unlandedWork(repository: Repository, { branch, base, head }: Worktree): Promise<CommitPart[]> {
  const tip = (await repository.branchTip(branch)) ?? head;
  const [last] = await repository.commitsIn(`HEAD..${tip}`, "--max-count=1");
  if (last === undefined) return [];
  return [
    {
      ...last,
      parents: [(await repository.isAncestor(base, "HEAD")) ? await repository.mergeBase("HEAD", tip) : base],
    },
  ];
}
