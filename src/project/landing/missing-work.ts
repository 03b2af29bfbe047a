import { lstat } from "node:fs/promises";
import type { Caller } from "../../base/caller.js";
import { TICK_MS } from "../../base/fingerprint.js";
import { isWithin } from "../../base/paths.js";
import { listSome, showName } from "../../base/wording.js";
import { isAsLeft, MOVING_HEAD } from "../../files/changes/history/authorship.js";
import type { PathEntry } from "../../files/changes/history/types.js";
import type { Workspace } from "../../files/workspace/workspace.js";
import { readDiskState } from "../../git/authorship/authorship.js";
import type { UnseenReason } from "../../git/content/unseen.js";
import type { Repository } from "../../git/repository.js";
import type { CommitSelection, LeftOutReason, RawStatus } from "../../git/types.js";
import type { Board, Task } from "../board.js";
import type { Origin } from "../claims/claim-table.js";
import { isGlob } from "../claims/overlap.js";
import { isClaimedElsewhere } from "../claims/task-work.js";
import { serverCall } from "../server-call.js";
import type { WorkingCopy } from "../working-copy.js";

/** Work on a task that its commits lack. */
export interface MissingFile {
  readonly path: string;
  /** Completes the file's name. */
  readonly why: string;
  /** Whether the task's `files` name it, and it may have been written since the task was claimed. */
  readonly isNamed: boolean;
  /** Whether only the journal or a stash still has it. */
  readonly isLost: boolean;
}

export interface WorkInView {
  readonly copy: WorkingCopy;
  readonly repository: Repository;
  readonly status: RawStatus;
  /** What the coming commit takes, and what it leaves out. */
  readonly selection: CommitSelection;
  /** The last step of each of the task's holders on each path, since work began. */
  readonly written: readonly PathEntry[];
  readonly origin: Pick<Origin, "position" | "time">;
  /** The files in the task's commits so far. */
  readonly committed: () => Promise<ReadonlySet<string>>;
}

const LEFT_OUT: Readonly<Record<LeftOutReason, string>> = {
  "not selected": "was changed since by someone else, or belongs to another claim (name it in paths to commit it)",
  secret: "may hold secrets, and is never committed",
  role: "is not one that this credential may change",
  claimed: "belongs to another agent's claim",
  filter: "needs a git filter that does not run here",
  "nested repository": "is a repository of its own",
  name: "has a name that is not UTF-8",
};

/** The reasons that only a file which the checkpoint meant to commit can have. */
const OF_SELECTED: readonly LeftOutReason[] = ["role", "claimed", "filter", "name"];

const UNSEEN: Readonly<Record<UnseenReason, string>> = {
  ignored: "is ignored by git (change .gitignore to commit it)",
  "assume-unchanged": "is marked assume-unchanged in git (git update-index --no-assume-unchanged ends that)",
  "skip-worktree": "is marked skip-worktree in git (git update-index --no-skip-worktree ends that)",
};

/** All that Baton knows to be a task's work, from the journal and the task's `files`, and that will be in no commit. */
export async function missingWork(board: Board, task: Task, view: WorkInView): Promise<MissingFile[]> {
  const { copy, repository, status, selection, origin } = view;
  const taken = new Set(selection.chosen.map(({ path }) => path));
  const uncommitted = new Set(status.entries.map(({ path }) => path));
  const leftOut = new Map(selection.leftOut.map(({ path, reason }) => [path, reason]));
  const named = task.files.filter((entry) => !isGlob(entry));
  // What was only put back, or came with another commit, is nobody's work.
  const isWork = ({ kind, isUndo, tool }: PathEntry): boolean =>
    kind !== "folder" && !isUndo && !MOVING_HEAD.includes(tool) && tool !== "checkpoint";
  const written = new Map(view.written.map((entry) => [entry.path, entry]));

  const missing = new Map<string, string>();
  for (const [path, reason] of leftOut) if (OF_SELECTED.includes(reason)) missing.set(path, LEFT_OUT[reason]);
  const onDisk: string[] = [];
  const lost = new Map<string, PathEntry>();
  for (const path of new Set([...written.keys(), ...named])) {
    const entry = written.get(path);
    if (taken.has(path) || board.isRecordFile(path) || !(named.includes(path) || (entry && isWork(entry)))) continue;
    const { state } = await readDiskState(copy.workspace, path, entry !== undefined);
    const isChanged = entry !== undefined && !isAsLeft(entry, state);
    if (uncommitted.has(path)) {
      const reason = leftOut.get(path) ?? "role";
      if (reason !== "not selected" || isChanged || isClaimedElsewhere(board, task.id, path))
        missing.set(path, LEFT_OUT[reason]);
    } else if (await isInRepository(copy, repository, path)) {
      const edits = copy.changes.pathHistory
        .entries(path)
        .filter(({ position, action }) => position > origin.position && action === "replaced");
      const isAsAtStart = edits.at(-1)?.hashBefore === state?.hash && !named.includes(path);
      if (state !== undefined && !isAsAtStart) onDisk.push(path);
      if (isChanged && edits.some(({ hashBefore }) => hashBefore === state?.hash)) lost.set(path, entry);
    }
  }

  const moved = view.written.filter(({ kind, action }) => kind === "folder" && action === "arrived");
  const mayBeStashed = lost.size > 0 || task.files.some((entry) => !taken.has(entry));
  const [unseen, ignored, stashed] = await Promise.all([
    repository.unseenAmong(onDisk),
    moved.length === 0 ? [] : repository.ignoredEntries(),
    mayBeStashed ? repository.stashedSince(origin.time) : new Map<string, string>(),
  ]);
  for (const [path, reason] of unseen) missing.set(path, UNSEEN[reason]);
  for (const { path } of moved) if (ignored.some((entry) => isWithin(entry, path))) missing.set(path, UNSEEN.ignored);
  for (const [path, { changeId }] of lost)
    missing.set(
      path,
      `is back at an earlier version (undo with putBack and changeId ${changeId} brings the edit back)`,
    );
  for (const [path, stash] of stashed) {
    const isUnwritten = board.covers(task.files, path) && !uncommitted.has(path) && !board.isRecordFile(path);
    if (lost.has(path) || (isUnwritten && !(await view.committed()).has(path)))
      missing.set(path, `was stashed (git stash apply ${stash} brings it back)`);
  }
  // A task may name a file that it turns out not to need, such as `.env`.
  const claimedAt = (board.lastClaimOn(task.id)?.origin?.time ?? 0) - TICK_MS;
  const isLeftAlone = async (path: string): Promise<boolean> => {
    if (written.has(path) || (unseen.get(path) !== "ignored" && leftOut.get(path) !== "secret")) return false;
    const stats = await lstat(copy.workspace.mounts.hostPathOf(path)).catch(() => undefined);
    return stats !== undefined && stats.mtimeMs < claimedAt;
  };
  return Promise.all(
    Array.from(missing, async ([path, why]) => ({
      path,
      why,
      isLost: lost.has(path),
      isNamed: named.includes(path) ? !(await isLeftAlone(path)) : stashed.has(path) && board.covers(task.files, path),
    })),
  );
}

/** A mount and a repository within this one are not this one's to commit. */
async function isInRepository({ git, workspace }: WorkingCopy, repository: Repository, name: string): Promise<boolean> {
  const opening = workspace
    .resolve(name, "read", { followLink: false })
    .then((path) => git.open(serverCall("checkpoint"), { path }));
  return (await opening.catch(() => undefined))?.folder === repository.folder;
}

export function describeMissing(missing: readonly MissingFile[], { principal }: Caller, workspace: Workspace): string {
  const visible = workspace.as(principal);
  const sentences = missing.map(
    ({ path, why, isNamed }) =>
      `${isNamed || visible.allows(path, "read") ? showName(path) : "A file outside your paths"} ${why}`,
  );
  return listSome(sentences, 10);
}

/** @param hasWork Whether any commit of the task holds work, the coming one included. */
export async function objectionsTo(
  missing: readonly MissingFile[],
  hasWork: () => Promise<boolean>,
): Promise<string[]> {
  if (missing.some(({ isNamed }) => isNamed)) return ["Its commits would lack a file that it names."];
  return missing.length > 0 && !(await hasWork()) ? ["Its commits would hold none of its work."] : [];
}
