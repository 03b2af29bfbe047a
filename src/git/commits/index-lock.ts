import { writeFileSync } from "node:fs";
import { appendFile, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BatonError } from "../../base/errors.js";
import { explainSystemError, systemCode, unlessMissing } from "../../base/system-errors.js";
import type { Exclusive } from "../../files/changes/changes.js";
import { copyIndex } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import { headOf } from "../history/refs.js";

export const INDEX_INTENT = "git-index";

const LOCK_WAIT_MS = 1_500;
const RETRY_MS = 50;

/** A copy of git's index to work on. It replaces the real one if HEAD ends up at the commit given to `expectHead`. */
export interface IndexDraft {
  readonly file: string;
  /** Call it before moving HEAD. */
  expectHead(commit: string): Promise<void>;
}

function filesOf({ info: { gitDir }, dependencies }: GitContext): Record<"index" | "lock" | "draft" | "mark", string> {
  const index = join(gitDir, "index");
  return { index, lock: `${index}.lock`, draft: join(gitDir, "baton-index"), mark: `baton ${dependencies.identity}\n` };
}

/**
 * Holds git's index.lock in Baton's name while `work` runs. A lock that git takes for itself has no name on it, so after
 * a crash nobody could tell it from that of a person's running command.
 */
export async function withIndex<T>(
  git: GitContext,
  held: Exclusive,
  work: (draft: IndexDraft) => Promise<T>,
): Promise<T> {
  const { index, lock, draft } = filesOf(git);
  const intent = await held.intend(INDEX_INTENT, { folder: git.location.folder });
  let hasSucceeded = false;
  try {
    await acquire(git);
    await removeDraft(draft);
    await copyIndex(index, draft);
    const result = await work({ file: draft, expectHead: (commit) => appendFile(lock, commit) });
    hasSucceeded = true;
    return result;
  } catch (error) {
    throw explainSystemError(error, "write to the repository");
  } finally {
    await releaseIndex(git, hasSucceeded);
    intent.done();
  }
}

async function acquire(git: GitContext): Promise<void> {
  const { lock, mark } = filesOf(git);
  for (let waited = 0; waited <= LOCK_WAIT_MS; waited += RETRY_MS) {
    try {
      // In one step, so that a crash hardly ever leaves the lock without its mark.
      return writeFileSync(lock, mark, { flag: "wx" });
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw error;
    }
    await releaseIndex(git);
    await sleep(RETRY_MS, undefined, { signal: git.call.signal });
  }
  throw new BatonError(
    "GIT_FAILED",
    "Git's index is locked: .git/index.lock belongs to another git command, or was left by one that crashed.",
    "Try again in a moment. If no git is running, ask the owner to delete that file.",
    { retryable: true },
  );
}

/**
 * Releases Baton's index.lock, even one left by a crash, and installs the draft if HEAD moved as expected. Anyone
 * else's lock stays. Call it under the write lock.
 */
export async function releaseIndex(git: GitContext, hasSucceeded = false): Promise<void> {
  const { index, lock, draft, mark } = filesOf(git);
  const content = await unlessMissing(readFile(lock, "latin1"));
  if (!content?.startsWith(mark)) return;
  const expected = content.slice(mark.length);
  const hasHeadMoved = expected !== "" && (hasSucceeded || expected === (await headOf(git.unstoppable())));
  if (hasHeadMoved) await unlessMissing(rename(draft, index));
  await removeDraft(draft);
  await rm(lock);
}

async function removeDraft(draft: string): Promise<void> {
  await Promise.all([draft, `${draft}.lock`].map((file) => rm(file, { force: true })));
}
