import { openSync, rmSync, writeFileSync } from "node:fs";
import { appendFile, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BatonError } from "../../base/errors.js";
import { exists } from "../../base/host-files.js";
import { explainSystemError, systemCode, unlessMissing } from "../../base/system-errors.js";
import type { Exclusive } from "../../files/changes/changes.js";
import { disk } from "../../files/changes/disk.js";
import { withOpen } from "../../files/workspace/open-file.js";
import { copyIndex } from "../content/index-files.js";
import { type GitContext, INDEX_INTENT } from "../context.js";
import { headOf } from "../history/refs.js";
import { wasKilled } from "../running/failures.js";
import { removeHeadLocks } from "./ref-locks.js";

const LOCK_WAIT_MS = 1_500;
const RETRY_MS = 50;

/** A copy of git's index to work on. It replaces the real one if HEAD ends up at the commit given to `expectHead`. */
export interface IndexDraft {
  readonly file: string;
  /** Call it before moving HEAD. */
  expectHead(commit: string): Promise<void>;
}

type Outcome = "succeeded" | "failed" | "killed";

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
  let outcome: Outcome = "failed";
  try {
    await acquire(git);
    await removeDraft(draft);
    await copyIndex(index, draft);
    const result = await work({ file: draft, expectHead: (commit) => appendFile(lock, commit) });
    outcome = "succeeded";
    return result;
  } catch (error) {
    if (wasKilled(error)) outcome = "killed";
    throw explainSystemError(error, "write to the repository");
  } finally {
    // The outcome stands even where another program holds the index open. Recovery then tries again.
    await releaseIndex(git, outcome).then(
      () => intent.done(),
      (error: unknown) => git.dependencies.log.warn({ err: error }, "Git's index could not be released yet"),
    );
  }
}

async function acquire(git: GitContext): Promise<void> {
  const { lock, mark } = filesOf(git);
  for (let waited = 0; waited <= LOCK_WAIT_MS; waited += RETRY_MS) {
    try {
      return createLock(lock, mark);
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
    { retryable: true, details: { inProgress: true } },
  );
}

/** In one synchronous step, so that a crash hardly ever leaves the lock without its mark. */
function createLock(lock: string, mark: string): void {
  const descriptor = openSync(lock, "wx");
  try {
    withOpen(descriptor, () => writeFileSync(descriptor, mark));
  } catch (error) {
    // A full disk has room for a name, but not for the mark.
    rmSync(lock);
    throw error;
  }
}

/**
 * Releases Baton's index.lock, even one left by a crash, and installs the draft if HEAD moved as expected. Anyone
 * else's lock stays. Call it under the write lock.
 */
export async function releaseIndex(git: GitContext, outcome: Outcome = "killed"): Promise<void> {
  const { index, lock, draft, mark } = filesOf(git);
  const content = await unlessMissing(readFile(lock, "latin1"));
  if (!content?.startsWith(mark)) return;
  const expected = content.slice(mark.length);
  const hasHeadMoved = expected !== "" && (outcome === "succeeded" || expected === (await headOf(git.unstoppable())));
  if (expected !== "" && outcome === "killed") await removeHeadLocks(git.info, (await stat(lock)).mtimeMs);
  if (hasHeadMoved) await unlessMissing(disk.rename(draft, index));
  await removeDraft(draft);
  await disk.remove(lock);
}

/** Whether a draft was left behind, as when a person removed the lock after a crash. */
export function hasDraft(git: GitContext): Promise<boolean> {
  return exists(filesOf(git).draft);
}

async function removeDraft(draft: string): Promise<void> {
  await Promise.all([draft, `${draft}.lock`].map((file) => rm(file, { force: true })));
}
