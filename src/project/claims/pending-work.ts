import type { Call } from "../../base/caller.js";
import { durableFingerprintOf } from "../../base/fingerprint.js";
import { digestOf } from "../../base/hash.js";
import { lazy } from "../../base/lazy.js";
import type { UncommittedFile } from "../../git/types.js";
import { type Board, isOpen, type Task } from "../board.js";
import { authorsIn, pathsOf, statOf, statusIfAny } from "../git/uncommitted.js";
import type { Project } from "../project.js";
import type { WorkingCopy } from "../working-copy.js";
import { isClaimedElsewhere, workAmong } from "./task-work.js";

/** What an open task has outside its commits. */
export interface PendingWork {
  /** The uncommitted files that are known to be its work. */
  readonly files: readonly string[];
  /** Those that changed after it was claimed and are nobody's as far as Baton knows, as when a builder uses its own tools. */
  readonly strays: readonly string[];
  /** Why git could not tell. */
  readonly notes: readonly string[];
  /** Differs once one of `files` does. */
  readonly version: string;
}

const NONE: PendingWork = { files: [], strays: [], notes: [], version: digestOf([]) };

const fingerprintOf = async ({ workspace }: WorkingCopy, path: string): Promise<string> =>
  durableFingerprintOf(await statOf(workspace, path));

async function versioned(copy: WorkingCopy, work: Omit<PendingWork, "version">): Promise<PendingWork> {
  const fingerprints: string[][] = [];
  for (const path of work.files) fingerprints.push([path, await fingerprintOf(copy, path)]);
  return { ...work, version: digestOf(fingerprints) };
}

/** Reads the pending work of any number of tasks with one look at the project's folder. */
export function pendingWorkReader(project: Project, board: Board, call: Call): (task: Task) => Promise<PendingWork> {
  const { workingCopy, worktrees, claims } = project;
  const readFolder = lazy(async () => {
    const view = await statusIfAny(workingCopy.git, call);
    return { uncommitted: await authorsIn(view), notes: view.notes };
  });

  async function straysAmong(others: readonly UncommittedFile[], taskId: string): Promise<string[]> {
    if (board.lastClaimOn(taskId) === undefined) return [];
    const baseline = claims.baselineOf(taskId);
    const strays: string[] = [];
    for (const { path, author } of others) {
      if (author !== undefined || board.isRecordFile(path) || isClaimedElsewhere(board, taskId, path)) continue;
      if (!baseline.has(path) || baseline.get(path) !== (await fingerprintOf(workingCopy, path))) strays.push(path);
    }
    return strays;
  }

  return async (task) => {
    if (!isOpen(task) || (task.status !== "review" && board.lastClaimOn(task.id) === undefined)) return NONE;
    if (board.worktrees.has(task.id)) {
      const inWorktree = await worktrees.ifPresent(task.id, async (copy) => {
        const { status, notes } = await statusIfAny(copy.git, call);
        return versioned(copy, { files: pathsOf(status), strays: [], notes });
      });
      return inWorktree ?? NONE;
    }
    const { uncommitted, notes } = await readFolder();
    const files = new Set(await workAmong(project, board, uncommitted, { task }));
    const others = uncommitted.filter(({ path }) => !files.has(path));
    return versioned(workingCopy, { files: [...files], strays: await straysAmong(others, task.id), notes });
  };
}
