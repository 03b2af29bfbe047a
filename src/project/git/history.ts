// Checkpoints and tasks, put in git's terms: commits and lists of files.
import { count } from "../../base/wording.js";
import type { CommitSeries } from "../../git/diffs/diff.js";
import type { Repository } from "../../git/repository.js";
import type { RepositorySelector } from "../../git/types.js";
import { isOpen } from "../board.js";
import { workAmong } from "../claims/task-work.js";
import type { CallScope, Project } from "../project.js";
import { numberOf, serialId } from "../record/ids.js";
import { RECORD_FILES } from "../record/record-files.js";
import type { Checkpoint } from "../views.js";

/** No branch may have such a name, which a ref would read as a checkpoint. */
export const CHECKPOINT_NAME = /^CP-\d+$/;

/** An id at the start of a ref, or of a range's second end. */
const CHECKPOINT_IN_REF = /(?<=^|\.\.)CP-\d{1,9}(?=$|[~^]|\.\.)/gi;

/** Opens a repository in which these refs may name checkpoints. */
export async function openForRefs(
  { project, workingCopy, call }: CallScope,
  where: RepositorySelector,
  ...refs: (string | undefined)[]
): Promise<Repository> {
  const repository = await workingCopy.git.open(call, where);
  for (const name of refs.flatMap((ref) => ref?.match(CHECKPOINT_IN_REF)?.slice(0, 2) ?? [])) {
    const commit = await checkpointCommit(project, repository, serialId("CP", numberOf(name)));
    if (commit !== undefined) repository.addAlias(name, commit);
  }
  return repository;
}

/** A rebase changes a commit's hash and keeps its trailer, so the trailer is asked first. */
async function checkpointCommit(project: Project, repository: Repository, id: string): Promise<string | undefined> {
  const [trailed] = await repository.findByTrailer("Checkpoint", id, 1);
  if (trailed !== undefined) return trailed.commit;
  const row = (await project.recordFiles.read()).checkpoints.content.rows.find((candidate) => candidate.id === id);
  return recordedCommit(repository, row ?? { id, commit: "", repo: repository.folder });
}

/**
 * The commit that a checkpoint's row names. If a rebase has replaced that commit, the parent of the checkpoint's record
 * commit stands in, since a checkpoint with no work has no trailer to be found by.
 */
export async function recordedCommit(
  repository: Repository,
  { id, commit, repo = "." }: Pick<Checkpoint, "id" | "commit" | "repo">,
): Promise<string | undefined> {
  const named = (await repository.existing([commit])).get(commit);
  const [record] = repo === repository.folder ? await repository.findByTrailer("Checkpoint-Record", id, 1) : [];
  if (record === undefined || (named !== undefined && (await repository.isAncestor(named, record.commit))))
    return named;
  return record.parents[0] ?? named;
}

/** A task's commits and its uncommitted work, with a sentence that says what a diff of them shows. */
export async function workOnTask(
  project: Project,
  repository: Repository,
  taskId: string,
): Promise<{ series: CommitSeries; note: string }> {
  const board = await project.board();
  const task = board.demand(taskId);
  const commits = (await repository.findByTrailer("Task", task.id)).reverse();
  // Later edits to the files of a task that a checkpoint closed are someone else's.
  const isOver = !isOpen(task) && board.lastClaimOn(task.id) === undefined && board.checkpointsOf(task.id).length > 0;
  const authored = isOver ? [] : await repository.withAuthors((await repository.status()).files);
  const uncommitted = new Set(await workAmong(project, board, authored, { task }));
  const order = commits.length > 1 ? ", shown oldest first" : "";
  const note =
    commits.length === 0
      ? `${task.id} has no commits yet, so this is only its uncommitted work.`
      : `${task.id} has ${count(commits.length, "commit")}${order}. Any uncommitted work on it comes last.`;
  return { series: { commits, except: RECORD_FILES, uncommitted }, note };
}
