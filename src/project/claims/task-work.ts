import type { Call, Caller } from "../../base/caller.js";
import { durableFingerprintOf } from "../../base/fingerprint.js";
import { foldName, type Identity, isSameAgent, isWorkOf } from "../../base/identity.js";
import type { PathEntry } from "../../files/changes/history/types.js";
import type { Matcher } from "../../files/workspace/globs.js";
import type { Exclusion, UncommittedFile } from "../../git/types.js";
import { type Board, isOpen, type Task } from "../board.js";
import { authorsIn, type GitView, pathsOf, statOf, statusIfAny } from "../git/uncommitted.js";
import type { Project } from "../project.js";
import { type Claim, endedCommitted, type Holder } from "./claim-table.js";

/** Whether a path is among the files of a live claim on any task but this one. */
export function isClaimedElsewhere(board: Board, taskId: string | undefined, path: string): boolean {
  return board.liveClaims.some((claim) => claim.taskId !== taskId && board.covers(board.filesOf(claim), path));
}

/** A task's present and past holders. */
export function holdersOf(board: Board, taskId: string): Holder[] {
  const claim = board.lastClaimOn(taskId);
  const elsewhere = board.liveClaims.filter((other) => other !== claim);
  const holders = claim === undefined ? [] : [...claim.predecessors, claim];
  // A claim that a release stored does not say when its holder went on to another task.
  return holders.filter(
    (holder) => holder.until !== undefined || !elsewhere.some((other) => isSameAgent(other, holder)),
  );
}

/** Whether a change was made by one of these holders before it went on to another task. */
function isByHolder(holders: readonly Holder[], { author, position = 0 }: Omit<UncommittedFile, "path">): boolean {
  return holders.some((holder) => isWorkOf(author, holder) && position <= (holder.until ?? Infinity));
}

/** Whether an agent left a change behind on another task, which its next holder will commit. */
function isLeftOnOther(board: Board, taskId: string | undefined, change: Omit<UncommittedFile, "path">): boolean {
  return board.claims.some((claim) => {
    const other = board.find(claim.taskId);
    if (
      other === undefined ||
      other.id === taskId ||
      !isOpen(other) ||
      endedCommitted(claim) ||
      board.worktrees.has(other.id)
    )
      return false;
    const { author, position = 0 } = change;
    return [...claim.predecessors, claim].some(
      (holder) =>
        author !== undefined &&
        isSameAgent(holder, author) &&
        position > (claim.origin?.position ?? 0) &&
        position <= (holder.until ?? 0),
    );
  });
}

/**
 * The uncommitted files that are an agent's work, or work on a task: those that the agent or the task's holders changed
 * through Baton, and those that the task's `files` cover. A glob or a folder does not take in a file that is unchanged
 * since the task was claimed, nor one that another agent is known to have written.
 */
export async function workAmong(
  project: Project,
  board: Board,
  files: readonly UncommittedFile[],
  { task, identity }: { task?: Task; identity?: Identity },
): Promise<string[]> {
  const holders = task ? holdersOf(board, task.id) : [];
  const baseline = task ? project.claims.baselineOf(task.id) : new Map<string, string>();
  const { mounts } = board.record;
  const isNamed = (path: string): boolean =>
    task?.files.some((file) => mounts.keyOf(file) === mounts.keyOf(path)) ?? false;
  const work: string[] = [];
  for (const file of files) {
    const { path, author } = file;
    if (board.isRecordFile(path) || isClaimedElsewhere(board, task?.id, path)) continue;
    const isOwn = isByHolder(holders, file) || (identity !== undefined && isWorkOf(author, identity));
    if (isOwn && !(task && isLeftOnOther(board, task.id, file))) work.push(path);
    else if (task !== undefined && board.covers(task.files, path)) {
      const wasThere =
        baseline.has(path) &&
        baseline.get(path) === durableFingerprintOf(await statOf(project.workingCopy.workspace, path));
      if ((!wasThere && author === undefined) || isNamed(path)) work.push(path);
    }
  }
  return work;
}

/** The paths that a claim keeps others from committing: the task's files, and those that a holder changed. */
export function reservedBy(board: Board, { taskId }: Claim, uncommitted: readonly UncommittedFile[]): Matcher {
  const { files } = board.demand(taskId);
  const holders = holdersOf(board, taskId);
  // A change with no label could be anyone's.
  const signed = uncommitted.filter((file) => file.author?.agent !== undefined && isByHolder(holders, file));
  const theirs = new Set(signed.map(({ path }) => path));
  return (path) =>
    !board.isRecordFile(path) &&
    (board.covers(files, path) || (theirs.has(path) && !isClaimedElsewhere(board, taskId, path)));
}

/** The uncommitted files that other agents' claims keep out of a caller's commit. */
export function claimedByOthers(board: Board, caller: Caller, uncommitted: readonly UncommittedFile[]): Exclusion[] {
  return board.claimsAgainst(caller).map((claim) => ({
    paths: uncommitted.map(({ path }) => path).filter(reservedBy(board, claim, uncommitted)),
    why: `as ${claim.agent} is working on them for ${claim.taskId}`,
  }));
}

/** What an earlier holder of a task left half done. */
export interface LeftBehind {
  readonly by: string;
  readonly how: "lease expired" | "taken over" | "claim ended";
  /** The first of the task's uncommitted files. The next holder's checkpoint commits them all. */
  readonly files: readonly string[];
  readonly fileCount: number;
}

const MOST_FILES = 50;
const ENDINGS = { live: "taken over", lapsed: "lease expired", ended: "claim ended" } as const;

export async function leftBehindOn(
  project: Project,
  board: Board,
  task: Task,
  previous: Claim,
  view: GitView,
  call: Call,
): Promise<LeftBehind> {
  const files =
    (await project.worktrees.ifPresent(task.id, async ({ git }) => pathsOf((await statusIfAny(git, call)).status))) ??
    (await workAmong(project, board, await authorsIn(view), { task }));
  return {
    by: previous.agent,
    how: ENDINGS[previous.state],
    files: files.slice(0, MOST_FILES),
    fileCount: files.length,
  };
}

/** The last step of each of a task's holders on each path, since work on it began. */
export async function writtenFor(project: Project, board: Board, taskId: string): Promise<PathEntry[]> {
  const origin = board.lastClaimOn(taskId)?.origin;
  const holders = holdersOf(board, taskId);
  const entries = origin ? await project.workingCopy.changes.pathHistory.lastChanges({ after: origin.position }) : [];
  return entries.filter((entry) => isByHolder(holders, { author: entry, position: entry.position }));
}

/** Notes on what a label or a principal did in worktrees, which have journals of their own. */
export function workInWorktrees(board: Board, name: string): string[] {
  const isMeant = ({ agent, principal }: Holder): boolean => [agent, principal].map(foldName).includes(foldName(name));
  return board.claims
    .filter((claim) => board.hasUnlandedWork(claim.taskId) && [...claim.predecessors, claim].some(isMeant))
    .map(
      ({ taskId }) =>
        `Its work in the worktree of ${taskId} is left, and has not landed. To keep it from landing, drop ${taskId}.`,
    );
}
