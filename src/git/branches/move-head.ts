import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { count, listSome, showName } from "../../base/wording.js";
import type { ChangeResult, Exclusive } from "../../files/changes/changes.js";
import { withIndex } from "../commits/index-lock.js";
import { formerFiles, isFile } from "../content/former-files.js";
import { MODES } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import { type Difference, rawDifferences } from "../diffs/raw.js";
import { headOf } from "../history/refs.js";
import { ALLOW_FILTER, describeUnfiltered, unfilteredAmong } from "../skipped.js";
import { checkNothingInProgress, readStatus } from "../status.js";
import type { RawStatus } from "../types.js";
import { checkWholeRepository } from "./branches.js";

export interface HeadMove {
  /** For messages and the reflog, such as `switch to main`. */
  readonly action: string;
  readonly status: RawStatus;
  readonly target: string;
  /** The arguments that make `git switch` go to `target`. */
  readonly switchArguments: readonly string[];
}

export interface HeadMoveResult {
  readonly change: ChangeResult | undefined;
  readonly notes: readonly string[];
}

/** The checks that need no target. Call it under the write lock. */
export async function prepareToMove(git: GitContext, action: string): Promise<RawStatus> {
  checkWholeRepository(git, action);

  const status = await readStatus(git);
  checkNothingInProgress(status, action);
  return status;
}

/** Takes HEAD and the files to another commit, inside a capture. Uncommitted work comes along, or stops the move. */
export async function moveHead(git: GitContext, held: Exclusive, move: HeadMove): Promise<HeadMoveResult> {
  const { action, status, target, switchArguments } = move;
  const raw = await rawDifferences(git, ["--no-renames", status.commit ?? git.emptyTree, target, "--"]);
  const differences = raw.map((difference) => ({
    ...difference,
    path: writableName(git, difference.path, action),
  }));
  await checkFilters(git, differences, move);

  const uncommitted = new Set(status.entries.map(({ path }) => path));
  const committed = differences.filter(({ path }) => !uncommitted.has(path));
  const capture = await held.capture(
    git.call,
    differences.map(({ path }) => path).filter((path) => uncommitted.has(path)),
  );
  // From here on the work is finished and journaled even if the caller leaves.
  const unstoppable = git.unstoppable();
  // Journaling a huge move would hold the lock for minutes, and git already has every file that is replaced.
  const isJournaled = differences.length <= LIMITS.journaledSwitchFiles;
  const finish = async (): Promise<ChangeResult | undefined> =>
    isJournaled ? capture.finish(formerFiles(unstoppable, committed)) : undefined;
  const warnings = await withIndex(unstoppable, held, async (draft) => {
    // A person may have committed before the index was locked, and moving their branch now would drop that commit.
    if ((await headOf(unstoppable)) !== status.commit) {
      throw new BatonError("CONFLICT", `Cannot ${action}: HEAD has just moved.`, "Try again.", { retryable: true });
    }
    await draft.expectHead(target);
    const args = ["switch", "--quiet", "--no-overwrite-ignore", "--no-guess", ...switchArguments];
    const completed = await unstoppable.attempt(args, {
      index: draft.file,
      environment: { GIT_REFLOG_ACTION: action },
    });
    if (completed.exitCode === 0) return completed.stderr;
    throw refusal(git, completed.stderr, action) ?? halfDone(git.failure(args, completed), await finish());
  });
  const tooMany = `${count(differences.length, "file")} changed, too many to journal. Git holds the earlier ones, at ${status.commit}.`;
  return { change: await finish(), notes: [...notesOn(differences, warnings), ...(isJournaled ? [] : [tooMany])] };
}

/** Git writes the files before it moves the branch, so it can fail between the two. */
function halfDone(failure: BatonError, change: ChangeResult | undefined): BatonError {
  const changeId = change?.changeId ?? null;
  if (changeId === null) return failure;
  return new BatonError(
    failure.code,
    `${failure.message} HEAD has not moved, but files were already written, as change ${changeId}.`,
    `Take that back with undo. ${failure.suggestion}`,
    { details: { changeId } },
  );
}

function writableName(git: GitContext, gitPath: string, action: string): string {
  const name = git.nameOf(gitPath);
  if (name !== undefined && git.workspace.allows(name, "write")) return name;
  throw new BatonError(
    "PROTECTED_PATH",
    `Cannot ${action}: it would change ${showName(name ?? gitPath)}, which is closed to agents.`,
    "Ask the owner to do it with git.",
  );
}

/** Git writes files by the attributes of the commit that it goes to. */
async function checkFilters(
  git: GitContext,
  differences: readonly Difference[],
  { action, target }: HeadMove,
): Promise<void> {
  const written = differences.filter(({ after }) => isFile(after));
  const unfiltered = differences.some(({ path }) => path.endsWith(".gitattributes"))
    ? await git.dependencies.tempFolders.use(async (folder) => {
        const index = join(folder, "index");
        await git.run(["read-tree", target], { index });
        return unfilteredAmong(git, written, index);
      })
    : await unfilteredAmong(git, written);
  if (unfiltered.size === 0) return;
  throw new BatonError(
    "GIT_FAILED",
    `Cannot ${action}: it would write ${describeUnfiltered(unfiltered)}.`,
    ALLOW_FILTER,
  );
}

function refusal({ workspace, location }: GitContext, stderr: string, action: string): BatonError | undefined {
  if (/already (checked out|used by worktree) at/.test(stderr)) {
    return new BatonError(
      "CONFLICT",
      `Cannot ${action}: it is checked out in another worktree.`,
      "Create a new branch from it.",
    );
  }
  if (!/would be (overwritten|removed)|would lose untracked/.test(stderr)) return undefined;
  const listed = stderr.split("\n").filter((line) => line.startsWith("\t"));
  const names = listed.map((line) => (location.folder === "." ? line.slice(1) : `${location.folder}/${line.slice(1)}`));
  const shown = listSome(names.filter((name) => workspace.allows(name, "read")).map(showName), 10) || "files";
  return new BatonError(
    "CONFLICT",
    `Cannot ${action}: it would overwrite uncommitted or ignored content in ${shown}. Nothing was changed.`,
    "Commit that work, or move those files aside, and try again.",
  );
}

function notesOn(differences: readonly Difference[], warnings: string): string[] {
  const submodules = differences
    .filter(({ after }) => after.mode === MODES.submodule)
    .map(({ path }) => showName(path));
  return [
    ...(submodules.length > 0
      ? [`Submodules were not updated: ${listSome(submodules)}. The owner can run git submodule update.`]
      : []),
    ...(/Error downloading/.test(warnings)
      ? ["Some Git LFS content is not downloaded, so those files hold pointers. The owner can run git lfs pull."]
      : []),
    ...(/^error: /m.test(warnings) ? ["Git could not write every file. git_status shows those that differ."] : []),
  ];
}
