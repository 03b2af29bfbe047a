import { LIMITS } from "../../base/limits.js";
import { mergeBytes } from "../../base/text/merge.js";
import { isFile } from "../content/former-files.js";
import { type BlobRef, MODES } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import { rawDifferences } from "../diffs/raw.js";
import type { TrailedCommit } from "../types.js";
import { differencesBetween, treeWith, writeBlob } from "./trees.js";

/** A commit, or the part of it that changed some files. A merge counts against its first parent. */
export interface CommitPart extends TrailedCommit {
  readonly paths?: readonly string[] | undefined;
}

export interface Reverted {
  readonly tree: string;
  /** The files in which later commits changed the same lines. The tree is of no use unless there are none. */
  readonly clashes: readonly string[];
}

const isSame = (a: BlobRef, b: BlobRef): boolean => a.id === b.id && a.mode === b.mode;

/**
 * The tip's tree without what these commits did, worked out in memory. Unlike `git revert`, it follows a file that was
 * renamed since, and takes a change to the neighbouring line for no clash.
 * @param parts Oldest first.
 */
export async function revertedTree(
  git: GitContext,
  tip: string,
  parts: readonly CommitPart[],
  except: readonly string[],
): Promise<Reverted> {
  const entries = new Map<string, BlobRef>();
  const clashes = new Set<string>();
  for (const { commit, parents, paths } of parts.toReversed()) {
    const later = await rawDifferences(git, ["--find-renames", commit, tip, "--"]);
    const fates = new Map(later.map((difference) => [difference.from ?? difference.path, difference]));
    for (const { path: former, before, after } of await differencesBetween(git, parents[0] ?? null, commit)) {
      const name = git.relativeName(former);
      if (except.includes(name) || paths?.includes(name) === false) continue;
      const fate = entries.has(former) ? undefined : fates.get(former);
      const path = fate?.path ?? former;
      const reverted = await revertFile(git, before, after, entries.get(path) ?? fate?.after ?? after);
      if (reverted === undefined) clashes.add(git.relativeName(path));
      else entries.set(path, reverted);
    }
  }
  const tree = await treeWith(git, `${tip}^{tree}`, [...entries]);
  // Git silently drops a folder in whose place a file comes back, and the other way round.
  for (const { path } of await differencesBetween(git, tip, tree)) {
    if (!entries.has(path)) clashes.add(git.relativeName(path));
  }
  return { tree, clashes: [...clashes] };
}

async function revertFile(
  git: GitContext,
  before: BlobRef,
  after: BlobRef,
  now: BlobRef,
): Promise<BlobRef | undefined> {
  if (isSame(now, after) || isSame(now, before)) return before;
  if (![before, after, now].every((blob) => isFile(blob) && blob.mode !== MODES.link)) return undefined;
  const [base, older, newer] = await Promise.all(
    [after, before, now].map(({ id }) => git.readBlob(id, LIMITS.editableBytes)),
  );
  const merged = base && older && newer && mergeBytes(base, older, newer, { lenient: true });
  return merged && { mode: now.mode === after.mode ? before.mode : now.mode, id: await writeBlob(git, merged) };
}
