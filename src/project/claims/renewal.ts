import { SECOND } from "../../base/clock.js";
import type { Board } from "../board.js";
import { pathsOf, statOf, statusIfAny } from "../git/uncommitted.js";
import type { Project } from "../project.js";
import { serverCall } from "../server-call.js";
import type { WorkingCopy } from "../working-copy.js";
import type { Claim } from "./claim-table.js";
import { isGlob } from "./overlap.js";

/**
 * A builder that edits on disk makes no calls, so an expired lease is renewed if its task's files, or any in its
 * worktree, were written lately. A lease also waits for the answer to a question about its task.
 */
export async function renewOrLapse(project: Project, board: Board, due: readonly Claim[]): Promise<void> {
  const { clock, claims, workingCopy, worktrees } = project;
  const changedIn = async ({ git }: WorkingCopy): Promise<string[]> =>
    pathsOf((await statusIfAny(git, serverCall("resume"))).status);
  const lastWrite = async ({ workspace }: WorkingCopy, paths: readonly string[]): Promise<number> => {
    let latest = 0;
    for (const path of new Set(paths)) {
      const written = board.isRecordFile(path) ? 0 : ((await statOf(workspace, path))?.mtimeMs ?? 0);
      if (written <= clock.now() + SECOND) latest = Math.max(latest, written);
    }
    return latest;
  };

  const changed = due.some((claim) => board.filesOf(claim).length > 0) ? await changedIn(workingCopy) : [];
  for (const claim of due) {
    const isWaiting = board.openQuestionOn(claim.taskId) !== undefined;
    if (isWaiting || claim.isWaiting) {
      project.store.ifRoom(() => claims.noteWaiting(claim, isWaiting));
      continue;
    }
    const taskFiles = board.filesOf(claim);
    const paths = [
      ...taskFiles.filter((entry) => !isGlob(entry)),
      ...changed.filter((path) => board.covers(taskFiles, path)),
    ];
    // A worktree that cannot be opened must not stop everyone who reads the board.
    const inWorktree = await worktrees
      .ifPresent(claim.taskId, async (copy) => lastWrite(copy, await changedIn(copy)))
      .catch(() => 0);
    const activeAt = inWorktree ?? (await lastWrite(workingCopy, paths));
    const isAtWork = activeAt + claims.leaseMs > clock.now();
    project.store.ifRoom(() => (isAtWork ? claims.renew(claim, activeAt) : claims.lapse(claim)));
  }
}
