import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { LIMITS } from "../../base/limits.js";
import { formatBytes, listSome, showName } from "../../base/wording.js";
import type { GitContext } from "../context.js";
import type { Difference } from "../diffs/raw.js";

/** A note that names the large files which a commit brings in. One that was large already, or has only moved, is not new. */
export async function largeFileNotes(git: GitContext, differences: readonly Difference[]): Promise<string[]> {
  const known = new Set(differences.map(({ before }) => before.id));
  const candidates: Difference[] = [];
  // Looking at the disk first spares most commits a git process.
  for (const difference of differences) {
    if (difference.status === "deleted" || known.has(difference.after.id)) continue;
    const stats = await lstat(join(git.info.top, difference.path)).catch(() => undefined);
    if (stats !== undefined && stats.size > LIMITS.largeFileBytes) candidates.push(difference);
  }
  if (candidates.length === 0) return [];

  // Git's own sizes decide, since LFS commits only a pointer.
  const input = candidates.map(({ before, after }) => `${before.id}\n${after.id}\n`).join("");
  const answers = (await git.run(["cat-file", "--batch-check=%(objectsize)"], { input })).split("\n");
  const large = candidates.flatMap(({ path }, position) => {
    const [before = 0, after = 0] = answers.slice(position * 2, position * 2 + 2).map((size) => Number(size) || 0);
    const isNew = before <= LIMITS.largeFileBytes && after > LIMITS.largeFileBytes;
    return isNew ? `${showName(git.nameOf(path) ?? path)} (${formatBytes(after)})` : [];
  });
  if (large.length === 0) return [];
  return [
    `Large, and now in git's history even if deleted later: ${listSome(large)}. If that was not meant, tell the owner before anything is pushed. .gitignore keeps such files out.`,
  ];
}
