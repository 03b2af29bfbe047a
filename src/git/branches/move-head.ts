import { join } from "node:path";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { count, listSome, showName } from "../../base/wording.js";
import type { ChangeResult, Exclusive } from "../../files/changes/changes.js";
import { Checkout } from "../checkout.js";
import { withIndex } from "../commits/index-lock.js";
import { formerFiles, isFile } from "../content/former-files.js";
import { MODES } from "../content/index-files.js";
import { type Difference, rawDifferences } from "../diffs/raw.js";
import { headOf } from "../history/refs.js";
import { ALLOW_FILTER, describeUnfiltered, unfilteredAmong } from "../skipped.js";
import { checkSettled, readStatus } from "../status.js";
import type { RawStatus } from "../types.js";
import { checkWholeRepository } from "./branches.js";

export interface Move {
  /** For messages and the reflog, such as `switch to main`. */
  readonly action: string;
  readonly status: RawStatus;
  readonly target: string;
  /** What tells `git switch` to go there. */
  readonly switchArguments: readonly string[];
}

export interface Moved {
  readonly change: ChangeResult | undefined;
  readonly notes: readonly string[];
}

/** The checks that need no target. Call it under the write lock. */
export async function prepareToMove(checkout: Checkout, action: string): Promise<RawStatus> {
  checkWholeRepository(checkout, action);

  const status = await readStatus(checkout);
  checkSettled(status, action);
  return status;
}

/** Takes HEAD and the files to another commit, inside a capture. Uncommitted work comes along, or stops the move. */
export async function moveHead(checkout: Checkout, held: Exclusive, move: Move): Promise<Moved> {
  const { action, status, target, switchArguments } = move;
  const raw = await rawDifferences(checkout, ["--no-renames", status.commit ?? checkout.emptyTree, target, "--"]);
  const differences = raw.map((difference) => ({
    ...difference,
    path: writableName(checkout, difference.path, action),
  }));
  await checkFilters(checkout, differences, move);

  const uncommitted = new Set(status.entries.map(({ path }) => path));
  const committed = differences.filter(({ path }) => !uncommitted.has(path));
  const capture = await held.capture(
    checkout.call,
    differences.map(({ path }) => path).filter((path) => uncommitted.has(path)),
  );
  // From here on the work is finished and journaled even if the caller leaves.
  const call = { ...checkout.call, signal: new AbortController().signal };
  const steady = new Checkout(checkout.found, checkout.workspace, call, checkout.surroundings);
  // Git holds all that is replaced, so a move that would keep the lock for minutes can do without a second copy.
  const isJournaled = differences.length <= LIMITS.journaledSwitchFiles;
  const finish = async (): Promise<ChangeResult | undefined> =>
    isJournaled ? capture.finish(formerFiles(steady, committed)) : undefined;
  const warnings = await withIndex(steady, held, async (draft) => {
    // A person may have committed before the index was locked, and moving their branch now would drop that commit.
    if ((await headOf(steady)) !== status.commit) {
      throw new BatonError("CONFLICT", `Cannot ${action}: HEAD has just moved.`, "Try again.", { retryable: true });
    }
    await draft.aimAt(target);
    const args = ["switch", "--quiet", "--no-overwrite-ignore", "--no-guess", ...switchArguments];
    const completed = await steady.attempt(args, { index: draft.file, environment: { GIT_REFLOG_ACTION: action } });
    if (completed.exitCode === 0) return completed.stderr;
    throw refusal(checkout, completed.stderr, action) ?? halfDone(checkout.failure(args, completed), await finish());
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

function writableName(checkout: Checkout, gitPath: string, action: string): string {
  const name = checkout.nameOf(gitPath);
  if (name !== undefined && checkout.workspace.allows(name, "write")) return name;
  throw new BatonError(
    "PROTECTED_PATH",
    `Cannot ${action}: it would change ${showName(name ?? gitPath)}, which is closed to agents.`,
    "Ask the owner to do it with git.",
  );
}

/** Git writes files by the attributes of the commit that it goes to. */
async function checkFilters(
  checkout: Checkout,
  differences: readonly Difference[],
  { action, target }: Move,
): Promise<void> {
  const written = differences.filter(({ after }) => isFile(after)).map(({ path }) => path);
  const unfiltered = differences.some(({ path }) => path.endsWith(".gitattributes"))
    ? await checkout.surroundings.scratch.use(async (folder) => {
        const index = join(folder, "index");
        await checkout.run(["read-tree", target], { index });
        return unfilteredAmong(checkout, written, index);
      })
    : await unfilteredAmong(checkout, written);
  if (unfiltered.size === 0) return;
  throw new BatonError(
    "GIT_FAILED",
    `Cannot ${action}: it would write ${describeUnfiltered(unfiltered)}.`,
    ALLOW_FILTER,
  );
}

function refusal({ workspace, found }: Checkout, stderr: string, action: string): BatonError | undefined {
  if (/already (checked out|used by worktree) at/.test(stderr)) {
    return new BatonError(
      "CONFLICT",
      `Cannot ${action}: it is checked out in another worktree.`,
      "Create a new branch from it.",
    );
  }
  if (!/would be (overwritten|removed)|would lose untracked/.test(stderr)) return undefined;
  const listed = stderr.split("\n").filter((line) => line.startsWith("\t"));
  const names = listed.map((line) => (found.folder === "." ? line.slice(1) : `${found.folder}/${line.slice(1)}`));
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
