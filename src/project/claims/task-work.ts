import type { Caller } from "../../base/caller.js";
import { durableFingerprintOf } from "../../base/fingerprint.js";
import { type Identity, isSameAgent, isWorkOf } from "../../base/identity.js";
import type { Matcher } from "../../files/workspace/globs.js";
import type { Exclusion, UncommittedFile } from "../../git/types.js";
import { ARTIFACT_FILES } from "../artifacts/record-files.js";
import type { Board, Task } from "../board.js";
import { statOf } from "../git/uncommitted.js";
import type { Project } from "../project.js";
import type { Claim, Holder } from "./claim-table.js";
import { covers } from "./overlap.js";

/** Whether a path is among the files of a live claim on any task but this one. */
export function isClaimedElsewhere(board: Board, taskId: string | undefined, path: string): boolean {
  return board.liveClaims.some((claim) => claim.taskId !== taskId && covers(board.filesOf(claim), path));
}

/** Those who hold or held a task. One who has moved on to another is left out, since its edits now serve that one. */
export function holdersOf(board: Board, taskId: string): Holder[] {
  const claim = board.lastClaimOn(taskId);
  const elsewhere = board.liveClaims.filter((other) => other !== claim);
  const holders = claim === undefined ? [] : [...claim.predecessors, claim];
  return holders.filter((holder) => !elsewhere.some((other) => isSameAgent(other, holder)));
}

/**
 * Which uncommitted files are the work of a party, or on a task: what they or its holders changed through Baton, and
 * what the task's `files` cover. A glob or a folder does not take in what was there before the task was claimed,
 * nor what another agent is known to have written.
 */
export async function workAmong(
  project: Project,
  board: Board,
  files: readonly UncommittedFile[],
  { task, identity }: { task?: Task; identity?: Identity },
): Promise<string[]> {
  const workers = [...(identity ? [identity] : []), ...(task ? holdersOf(board, task.id) : [])];

  const found = task ? project.claims.found(task.id) : new Map<string, string>();

  const work: string[] = [];
  for (const { path, author } of files) {
    if (ARTIFACT_FILES.includes(path) || isClaimedElsewhere(board, task?.id, path)) continue;
    if (workers.some((worker) => isWorkOf(author, worker))) work.push(path);
    else if (task !== undefined && covers(task.files, path)) {
      const wasThere =
        found.has(path) && found.get(path) === durableFingerprintOf(await statOf(project.workingCopy.workspace, path));
      if ((!wasThere && author === undefined) || task.files.includes(path)) work.push(path);
    }
  }
  return work;
}

/** Whether a claim keeps others from committing a path: it is among the task's files, or a holder signed a change to it. */
export function keptBy(board: Board, { taskId }: Claim, uncommitted: readonly UncommittedFile[]): Matcher {
  const { files } = board.demand(taskId);
  const holders = holdersOf(board, taskId);
  // A change with no label could be anyone's.
  const signed = uncommitted.filter(({ author }) => author && holders.some((holder) => isSameAgent(holder, author)));
  const theirs = new Set(signed.map(({ path }) => path));
  return (path) =>
    !ARTIFACT_FILES.includes(path) &&
    (covers(files, path) || (theirs.has(path) && !isClaimedElsewhere(board, taskId, path)));
}

/** The uncommitted files that other agents' claims keep out of a caller's commit. */
export function claimedByOthers(board: Board, caller: Caller, uncommitted: readonly UncommittedFile[]): Exclusion[] {
  return board.claimsAgainst(caller).map((claim) => ({
    paths: uncommitted.map(({ path }) => path).filter(keptBy(board, claim, uncommitted)),
    why: `as ${claim.agent} is working on them for ${claim.taskId}`,
  }));
}
