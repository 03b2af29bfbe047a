import { mkdir, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SECOND } from "../../base/clock.js";
import type { GitContext } from "../context.js";
import { branchTip } from "../history/refs.js";
import { SPARSE } from "../running/safeguards.js";
import { linkedFoldersOf } from "./linked.js";

export interface WorktreeRequest {
  readonly folder: string;
  readonly branch: string;
  /** Where the branch starts, if it does not exist. */
  readonly start: string;
  /** Files at the top that are not checked out. */
  readonly without: readonly string[];
}

/** Call it, and `forgetWorktree`, for one worktree at a time: git trips over another that is half made. */
export async function addWorktree(git: GitContext, { folder, branch, start, without }: WorktreeRequest): Promise<void> {
  if ((await branchTip(git, branch)) === null)
    await git.run(["update-ref", "-m", "branch: Created", `refs/heads/${branch}`, start, ""]);
  await git.run(["worktree", "add", "--quiet", "--no-checkout", "--", folder, branch], { ownProcessGroup: true });
  const { gitDir = join(folder, ".git") } = (await linkedFoldersOf(folder)) ?? {};
  await mkdir(join(gitDir, "info"), { recursive: true });
  await writeFile(
    join(gitDir, "info", "sparse-checkout"),
    ["/*", ...without.map((name) => `!/${name}`), ""].join("\n"),
  );
  await git.elsewhere(folder, { GIT_DIR: gitDir }, SPARSE).run(["read-tree", "--reset", "-u", "HEAD"]);
}

/**
 * Every status hashes the files that are from the same second as the index, which in a new worktree may be all. Once they
 * are found unchanged after that second, a later date on the index ends this. Unlike a refresh, it holds up nobody's git.
 */
export async function settleWorktree(git: GitContext, folder: string): Promise<void> {
  const { gitDir = join(folder, ".git") } = (await linkedFoldersOf(folder)) ?? {};
  const date = new Date(Date.now() - SECOND);
  const { exitCode } = await git.elsewhere(folder, { GIT_DIR: gitDir }, SPARSE).attempt(["diff-files", "--quiet"]);
  if (exitCode === 0) await utimes(join(gitDir, "index"), date, date);
}

/** Has git forget a worktree whose folder is gone. */
export async function forgetWorktree(git: GitContext, folder: string): Promise<void> {
  // It fails for a worktree that git has forgotten. `worktree prune` would also take those of the user's that are away.
  await git.attempt(["worktree", "remove", "--force", "--force", "--", folder]);
}

/** Links a worktree to its repository again, if git still knows of it. */
export async function repairWorktree(git: GitContext, folder: string): Promise<void> {
  await git.attempt(["worktree", "repair", "--", folder]);
}

/** Gives a branch's commits a second name, before the branch leaves them behind. */
export async function keepBranch(git: GitContext, branch: string): Promise<string | undefined> {
  const tip = await branchTip(git, branch);
  if (tip === null) return undefined;
  const name = `${branch}-before-rebase-${tip.slice(0, 7)}`;
  await git.run(["update-ref", "-m", `branch: Created from ${branch}`, `refs/heads/${name}`, tip]);
  return name;
}

/** Deletes a branch whose commits another ref has, and says whether it is gone. */
export async function deleteIfMerged(git: GitContext, branch: string, into = "HEAD"): Promise<boolean> {
  const unmerged = await git.attempt(["for-each-ref", `--no-merged=${into}`, `refs/heads/${branch}`]);
  const isMerged = unmerged.exitCode === 0 && unmerged.stdout === "";
  if (isMerged && (await git.attempt(["branch", "--delete", "--force", "--", branch])).exitCode === 0) return true;
  return (await branchTip(git, branch)) === null;
}
