// What checkpoints do in an isolated task's worktree.

import { signatureOf } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { listSome, showName } from "../../base/wording.js";
import type { Exclusive } from "../../files/changes/types.js";
import type { Repository } from "../../git/repository.js";
import type { CommitMessage, RawStatus } from "../../git/types.js";
import type { Board, Task } from "../board.js";
import { settleClaim } from "../claims/settling.js";
import { branchStatus } from "../isolation/isolating.js";
import { HandedBack, type Worktree } from "../isolation/worktree-table.js";
import { planWith } from "../operations/task-rules.js";
import { RECORD_FILES } from "../record/record-files.js";
import { serverCall } from "../server-call.js";
import { leftoversMessage, messageFrom, nameTask, oneLine, shortCommit } from "../wording.js";
import type { WorkingCopy } from "../working-copy.js";
import { missingWork, objectionsTo } from "./missing-work.js";
import type { Landed, LockedCall, Merge, Work } from "./proposal.js";

/** Runs work under the worktree's own lock. */
export function inWorktree<T>(
  { project, call }: LockedCall,
  worktree: Worktree,
  work: (repository: Repository, held: Exclusive, status: RawStatus, copy: WorkingCopy) => Promise<T>,
): Promise<T> {
  return project.worktrees.use(worktree.taskId, call.signal, (copy) =>
    copy.changes.exclusive(call, async (held) => {
      const repository = await copy.git.open(call);
      return work(repository, held, await branchStatus(repository, worktree), copy);
    }),
  );
}

/** All in a worktree is its task's work, but for the record and the files that still have markers. */
async function uncommittedWork(
  board: Board,
  repository: Repository,
  status: RawStatus,
  { conflict }: Worktree,
): Promise<{ paths: Set<string>; marked: string[]; record: string[] }> {
  const all = status.entries.map(({ path }) => path.replace(/\/$/, ""));
  const marked = conflict
    ? (await repository.filesWithMarkers("HEAD")).filter((path) => conflict.files.includes(path))
    : [];
  const record = all.filter((path) => board.isRecordFile(path));
  return { paths: new Set(all.filter((path) => !record.includes(path) && !marked.includes(path))), marked, record };
}

export function save(locked: LockedCall, worktree: Worktree, message: CommitMessage): Promise<Landed> {
  return inWorktree(locked, worktree, async (repository, held, status) => {
    const { paths, marked } = await uncommittedWork(locked.board, repository, status, worktree);
    const committed = await repository.commit({ ...message, paths, status }, held);
    const leftOut = committed.leftOut.filter(({ path }) => !marked.includes(path));
    const notes =
      marked.length > 0
        ? [`Left uncommitted, as they still have the markers of a conflict: ${listSome(marked.map(showName))}.`]
        : [];
    return { ...committed, leftOut, notes: [...committed.notes, ...notes] };
  });
}

/** Commits a task's work before it is finished, and finds what its branch still lacks. */
export function saveAll(
  locked: LockedCall,
  task: Task,
  worktree: Worktree,
  summary: string,
): Promise<Pick<Work, "head" | "missing" | "objections" | "notes">> {
  const { project, board, call } = locked;
  return inWorktree(locked, worktree, async (repository, held, status, copy) => {
    const { paths, marked, record } = await uncommittedWork(board, repository, status, worktree);
    const { conflict } = worktree;
    if (conflict && !conflict.isTold && status.commit !== conflict.side)
      throw new HandedBack(task.id, { ...conflict, files: readable(locked, conflict.files) });
    demandNoMarkers(locked, worktree, marked);
    const selection = await repository.selectFiles(status.entries, { paths });
    const trailers = { Task: task.id, Agent: signatureOf(call.caller) };
    const { head, notes } = await repository.commit(
      { message: messageFrom(summary), trailers, paths, status, selection, refreshesIndex: false },
      held,
    );
    project.worktrees.table.update(task.id, { head: head ?? worktree.head });

    const committed = async (): Promise<Set<string>> =>
      new Set(
        (await repository.commitsIn(`${worktree.base}..HEAD`, "--first-parent", "--no-merges")).flatMap(
          ({ files }) => files,
        ),
      );
    const written = await copy.changes.pathHistory.lastChanges({});
    const origin = { position: 0, time: board.lastClaimOn(task.id)?.origin?.time ?? Date.now() };
    const missing = await missingWork(board, task, { copy, repository, status, selection, written, origin, committed });
    // The worktree's journal, which could bring such an edit back, goes with the worktree.
    const objections = missing.some(({ isLost }) => isLost)
      ? ["Its commits would lack an edit that it made."]
      : await objectionsTo(missing, async () => (await committed()).size > 0);
    return { head, missing, objections, notes: [...notes, ...droppedNotes(record)] };
  });
}

export function droppedNotes(files: readonly string[]): string[] {
  return files.length === 0
    ? []
    : [`The worktree's edits of ${files.join(", ")} are dropped: the record has one copy, in the project's folder.`];
}

function readable({ project, call }: LockedCall, paths: readonly string[]): string[] {
  const visible = project.workingCopy.workspace.as(call.caller.principal);
  return paths.filter((path) => visible.allows(path, "read"));
}

export function demandNoMarkers(locked: LockedCall, { taskId, conflict }: Worktree, marked: readonly string[]): void {
  const unresolved = marked.filter((path) => conflict?.files.includes(path));
  if (conflict === undefined || unresolved.length === 0) return;
  const files = readable(locked, unresolved);
  const message = `${listSome(files.map(showName)) || "A file outside your paths"} still has markers. ${conflict.message}`;
  throw new HandedBack(taskId, { files, message });
}

/** The files of the last conflict that have no markers, and are still as the task had them. */
export async function untouchedSinceConflict(
  repository: Repository,
  { conflict }: Worktree,
  tree: string,
): Promise<string[]> {
  if (!conflict?.unmarked.length) return [];
  const touched = await repository.changedFiles(conflict.side, tree);
  return conflict.unmarked.filter((name) => !touched.some(({ path }) => path === name));
}

/** Brings a conflict into the task's worktree, and gives the error that says so. A task in review goes back to be done. */
export async function handBack(
  locked: LockedCall,
  task: Task,
  worktree: Worktree,
  { of: { side, tip }, conflicts, marked }: Merge,
  isAcceptance: boolean,
): Promise<BatonError> {
  const { project, board, held, call } = locked;
  const own = { ...locked, call: serverCall("checkpoint", call.signal) };
  const files = readable(locked, conflicts);
  const main = await project.workingCopy.git.open(call);
  const others = await whoChanged(board, main, `${side}..${tip}`, conflicts);
  const unmarked = conflicts.filter((path) => !marked.includes(path));
  const shown = unmarked.filter((path) => files.includes(path));
  const message = [
    `${task.id} conflicts with the branch in ${listSome(files.map(showName), 20) || "files that you cannot read"}, changed there by ${others}.`,
    "Nothing has landed. Its worktree now has the branch's work, with markers around both sides, this task's first.",
    ...(shown.length > 0
      ? [
          `There are no markers in ${listSome(shown.map(showName))}, as binary or deleted on one side: undo with ref ${shortCommit(tip)} and its path takes the branch's version.`,
        ]
      : []),
  ].join(" ");

  if (isAcceptance) {
    // First, so that after a crash the task is not left in review with nothing to accept.
    const old = board.demand(task.id);
    const notes = [...old.notes, { ...project.signature(call), text: message }];
    const plan = await planWith(board, [{ ...old, status: "todo", verification: null, notes }]);
    await project.recordFiles.save(held, { ...call, requestKey: undefined }, [plan], null);
    settleClaim(project, { id: task.id, status: "todo" });
    await project.worktrees.ensure(task.id);
    await save(own, worktree, leftoversMessage(task.id));
  }
  await inWorktree(own, worktree, async (repository, heldThere, status) => {
    const commit = status.commit ?? side;
    const combination = await repository.combine({ base: worktree.base, side: commit, tip }, RECORD_FILES);
    const unsettled = [...unmarked, ...(await untouchedSinceConflict(repository, worktree, commit))];
    const conflict = { files: conflicts, message, side: commit, unmarked: unsettled };
    project.worktrees.table.update(task.id, { conflict, submission: undefined });
    if (combination.isRebased) await repository.keepBranch(worktree.branch);
    await repository.mergeWithConflicts(heldThere, tip, combination, `Merge the branch into ${worktree.branch}\n`);
    project.worktrees.table.update(task.id, { base: tip });
  });
  if (!isAcceptance) return new HandedBack(task.id, { files, message });
  const sentBack = `${message} ${task.id} is to do again, with this as a note.`;
  return new HandedBack(
    task.id,
    { files, message: sentBack },
    "Leave it to its next holder, who will submit it again.",
  );
}

/** The tasks, with their titles and summaries, and the other commits in a range that changed some files. */
export async function whoChanged(
  board: Board,
  repository: Repository,
  range: string,
  files: readonly string[],
  except?: string,
): Promise<string> {
  const commits = (await repository.commitsIn(range, "--first-parent")).filter(
    (commit) =>
      (except === undefined || commit.trailers.Task !== except) && commit.files.some((path) => files.includes(path)),
  );
  const described = commits.map(({ commit, subject, trailers }) => {
    const other = board.find(trailers.Task ?? "");
    const summary = other && board.checkpointsOf(other.id).findLast(({ status }) => status !== "in_progress")?.summary;
    return `${other ? nameTask(other) : `commit ${shortCommit(commit)}`}: ${JSON.stringify(oneLine(summary ?? subject, 200))}`;
  });
  return listSome([...new Set(described)]) || "a rename";
}
