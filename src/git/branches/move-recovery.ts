// Git writes the files of a switch one by one, and then moves HEAD. So after a failure or a crash, HEAD says whether
// the move is to stand or to be taken back.
import type { Call } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { explainSystemError } from "../../base/system-errors.js";
import { count, listSome, showName } from "../../base/wording.js";
import { UnfinishedChange } from "../../files/changes/applying/recovery.js";
import type { Capture, ChangeResult, Exclusive } from "../../files/changes/types.js";
import { hasDraft, withIndex } from "../commits/index-lock.js";
import { differencesBetween } from "../commits/trees.js";
import { formerFiles } from "../content/former-files.js";
import type { GitContext } from "../context.js";
import type { Difference } from "../diffs/raw.js";
import { headOf } from "../history/refs.js";
import { outsideSparse } from "../sparse.js";
import { statusOfGit } from "../status.js";
import { type Baseline, repairFiles } from "./repair-files.js";

/** What is stored of a move of HEAD while it is under way. */
export interface MoveRecord extends Pick<Call, "caller" | "tool"> {
  readonly folder: string;
  readonly from: string | null;
  readonly target: string;
  /** The journal's position before the move. */
  readonly position: number;
  readonly baseline: Baseline;
}

export interface JournaledMove {
  readonly change?: ChangeResult;
  readonly notes: readonly string[];
}

/**
 * Journals a move that has happened. Git has every file that it replaced, so the move stands even where this fails.
 * @param kept The committed files whose earlier content the capture has.
 */
export async function journalMove(
  git: GitContext,
  capture: Capture,
  { from, baseline }: MoveRecord,
  differences: readonly Difference[],
  kept: readonly string[] = [],
): Promise<JournaledMove> {
  const without = (why: string): JournaledMove => ({
    notes: [`${count(differences.length, "file")} changed, ${why}. Git holds the earlier ones, at ${from}.`],
  });
  // Journaling a huge move would hold the lock for minutes.
  if (differences.length > LIMITS.journaledSwitchFiles) return without("too many to journal");
  const captured = new Set([...baseline.occupied, ...baseline.deleted, ...kept]);
  try {
    const leftOut = await outsideSparse(git, differences);
    const committed = differences.filter(({ path }) => !captured.has(path) && !leftOut.has(path));
    return { change: await capture.finish(formerFiles(git, committed)), notes: [] };
  } catch (error) {
    git.dependencies.log.error({ err: error }, "A move of HEAD could not be journaled");
    return without("and the journal could not be written");
  }
}

/**
 * Takes back a move that stopped before HEAD had moved, and journals one that got further. It gives a sentence about the
 * outcome. After a failure that will pass, no write goes ahead until it has been tried again.
 */
export async function recoverMove(git: GitContext, held: Exclusive, record: MoveRecord): Promise<string> {
  const { from, target, baseline } = record;
  try {
    const head = await headOf(git);
    const differences = (await differencesBetween(git, from, target)).flatMap((difference) => {
      const path = git.nameOf(difference.path);
      return path === undefined ? [] : { ...difference, path };
    });
    if (head === target && head !== from) {
      await finishLate(git, held, record, differences);
      return "HEAD has moved all the same, and git_status shows any file that git could not write.";
    }
    // A person may have committed since, and a server without git may have made changes.
    const committed = await differencesBetween(git, from, head ?? git.emptyTree);
    const journaled = await git.dependencies.pathHistory.lastChanges({ after: record.position });
    const settled = new Set([...committed.map(({ path }) => git.nameOf(path)), ...journaled.map(({ path }) => path)]);
    const lost = await repairFiles(
      git,
      held,
      differences.filter(({ path }) => !settled.has(path)),
      baseline,
    );
    if (lost.length === 0) return "Nothing was changed.";
    const outcome = `HEAD has not moved, but ${listSome(lost.map(showName))} could not be put back. The owner can do that with git restore --staged --worktree.`;
    git.dependencies.log.warn({ outcome }, "An interrupted switch or merge was not wholly taken back");
    return outcome;
  } catch (error) {
    const explained = explainSystemError(error, "repair the files");
    if (explained instanceof BatonError && explained.retryable) throw new UnfinishedChange(explained);
    git.dependencies.log.error({ err: error }, "The files of an interrupted switch or merge could not be repaired");
    return "Some files may have been written, which git_status shows.";
  }
}

async function finishLate(
  git: GitContext,
  held: Exclusive,
  record: MoveRecord,
  differences: readonly Difference[],
): Promise<void> {
  const { caller, tool, from, target, position } = record;
  if (await hasDraft(git)) {
    await withIndex(git, held, async (draft) => {
      await git.run(["read-tree", "-i", "-m", from ?? git.emptyTree, target], { index: draft.file });
      await draft.expectHead(target);
    });
  }
  if ((await git.dependencies.pathHistory.lastChanges({ after: position })).length > 0) return;
  const editedSince = new Set((await statusOfGit(git)).entries.map(({ path }) => path));
  const capture = await held.capture({ caller, tool, signal: git.call.signal }, []);
  await journalMove(
    git,
    capture,
    record,
    differences.filter(({ path }) => !editedSince.has(path)),
  );
}
