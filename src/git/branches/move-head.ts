import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { listSome, showName } from "../../base/wording.js";
import type { Exclusive } from "../../files/changes/changes.js";
import { withIndex } from "../commits/index-lock.js";
import { differencesBetween } from "../commits/trees.js";
import { isFile } from "../content/former-files.js";
import { MODES } from "../content/index-files.js";
import { type GitContext, MOVE_INTENT } from "../context.js";
import type { Difference } from "../diffs/raw.js";
import { headOf } from "../history/refs.js";
import { diskNames } from "../respellings.js";
import { ALLOW_FILTER, describeUnfiltered, unfilteredAmong } from "../skipped.js";
import { checkNothingInProgress, statusOfGit } from "../status.js";
import type { RawStatus } from "../types.js";
import { checkWholeRepository } from "./branches.js";
import { type JournaledMove, journalMove, type MoveRecord, recoverMove } from "./move-recovery.js";
import { takeBaseline } from "./repair-files.js";

export interface HeadMove {
  /** For messages and the reflog, such as `switch to main`. */
  readonly action: string;
  readonly status: RawStatus;
  readonly target: string;
  /** The arguments that make `git switch` go to `target`. Without them, the current branch moves there. */
  readonly switchArguments?: readonly string[];
  /** For a move that only brings a worktree up to date, and so may write what is closed to agents. */
  readonly writesAnyPath?: boolean;
}

/** Git complains of a file that it cannot write or remove, and then moves HEAD and succeeds all the same. */
const UNWRITTEN = /^(error: (unable|cannot|invalid)|warning: unable to unlink)/m;

/** The checks that need no target. Call it under the write lock. */
export async function prepareToMove(git: GitContext, action: string): Promise<RawStatus> {
  checkWholeRepository(git, action);

  const status = await statusOfGit(git);
  checkNothingInProgress(status, action);
  return status;
}

/** Takes HEAD and the files to another commit, wholly or not at all. Uncommitted work comes along, or stops the move. */
export async function moveHead(stoppable: GitContext, held: Exclusive, move: HeadMove): Promise<JournaledMove> {
  const { action, status, target, writesAnyPath } = move;
  const {
    switchArguments = status.branch === null
      ? ["--detach", target]
      : ["--no-track", "--force-create", status.branch, target],
  } = move;
  const differences = (await differencesBetween(stoppable, status.commit, target)).map((difference) => ({
    ...difference,
    path: writesAnyPath ? stoppable.relativeName(difference.path) : writableName(stoppable, difference.path, action),
  }));
  await checkFilters(stoppable, differences, move);
  const moved = new Set(differences.map(({ path }) => path));
  const uncommitted = status.entries.filter(({ path }) => moved.has(path));
  const kept = await capturedAhead(stoppable, differences);
  const capture = await held.capture(stoppable.call, [...uncommitted.map(({ path }) => path), ...kept]);

  // From here on the work is finished and journaled even if the caller leaves.
  const git = stoppable.unstoppable();
  const record: MoveRecord = {
    folder: git.location.folder,
    caller: git.call.caller,
    tool: git.call.tool,
    from: status.commit,
    target,
    position: git.dependencies.journalPosition(),
    baseline: await takeBaseline(git, differences, uncommitted),
  };
  const intent = await held.intend(MOVE_INTENT, record);
  let mayHaveWritten = false;
  const warnings = await withIndex(git, held, async (draft) => {
    // A person may have committed before the index was locked, and moving their branch now would drop that commit.
    if ((await headOf(git)) !== status.commit) {
      throw new BatonError("CONFLICT", `Cannot ${action}: HEAD has just moved.`, "Try again.", { retryable: true });
    }
    await draft.expectHead(target);
    const args = ["switch", "--quiet", "--no-overwrite-ignore", "--no-guess", ...switchArguments];
    mayHaveWritten = true;
    const completed = await git.attempt(args, { index: draft.file, environment: { GIT_REFLOG_ACTION: action } });
    if (completed.exitCode === 0 && !UNWRITTEN.test(completed.stderr)) return completed.stderr;
    const refused = refusal(git, completed.stderr, action);
    mayHaveWritten = refused === undefined;
    if (mayHaveWritten) await putHeadBack(git, move);
    throw refused ?? git.failure(args, completed);
  }).catch(async (error: unknown) => {
    const outcome = mayHaveWritten ? await recoverMove(git, held, record) : undefined;
    intent.done();
    if (outcome === undefined || !(error instanceof BatonError)) throw error;
    const { code, message, suggestion, retryable } = error;
    throw new BatonError(code, `Cannot ${action}. ${outcome} ${message}`, suggestion, { retryable });
  });
  const { change, notes } = await journalMove(git, capture, record, differences, kept);
  intent.done();
  return { change, notes: [...notesOn(differences, warnings), ...notes] };
}

/**
 * The files whose content is read from the disk before the move, which is quicker than having git write it out
 * afterwards. Not one that the disk spells differently, since git writes it under another name than was read.
 */
async function capturedAhead(git: GitContext, differences: readonly Difference[]): Promise<string[]> {
  if (differences.length > LIMITS.journaledSwitchFiles) return [];
  const modified = differences.filter(({ before, after }) => isFile(before) && isFile(after)).map(({ path }) => path);
  const onDisk = await diskNames(git, modified);
  return modified.filter((path) => onDisk(path) === path);
}

async function putHeadBack(git: GitContext, { action, status, target }: HeadMove): Promise<void> {
  if ((await headOf(git)) !== target) return;
  const { branch, commit } = status;
  const reason = ["-m", `${action}: taken back`];
  if (branch !== null) await git.run(["symbolic-ref", ...reason, "HEAD", `refs/heads/${branch}`]);
  const ref = branch === null ? ["--no-deref", "HEAD"] : ["HEAD"];
  await git.run(["update-ref", ...reason, ...(commit === null ? ["-d", ...ref] : [...ref, commit])]);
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
  const readable = names.filter((name) => workspace.allows(name, "read"));
  const shown = listSome(readable.map(showName), 10) || "files";
  return new BatonError(
    "CONFLICT",
    `Cannot ${action}: it would overwrite uncommitted or ignored content in ${shown}. Nothing was changed.`,
    "Commit that work, or move those files aside, and try again.",
    { retryable: true, details: { files: readable.slice(0, 100) } },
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
  ];
}
