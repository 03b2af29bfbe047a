// Comparing and building trees, without the index or the files on disk.

import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { BatonError } from "../../base/errors.js";
import { type IndexEntry, setEntries } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import { type Difference, rawDifferences } from "../diffs/raw.js";
import type { ExpectedFiles, FileStatus } from "../types.js";

/** Says that files are no longer those of the commit that they were to match. */
export class Outdated extends BatonError {
  constructor() {
    super("CONFLICT", "The files have changed since they were checked.", "Call again.", { retryable: true });
  }
}

const FULL_HASH = /^[\da-f]{40,64}$/;
/** By commit, the trees of those that were made lately. */
const trees = new LRUCache<string, string>({ max: 100 });
/** A landing compares the same two trees at many steps. A hash stands for the same content in any repository. */
const compared = new LRUCache<string, readonly Difference[]>({
  maxSize: 5_000,
  sizeCalculation: ({ length }) => length + 1,
});

export function noteTreeOf(commit: string, tree: string): void {
  if (FULL_HASH.test(tree)) trees.set(commit, tree);
}

/** By git's names. Null stands for the time before the first commit. */
export async function differencesBetween(
  git: GitContext,
  from: string | null,
  target: string,
): Promise<readonly Difference[]> {
  const ends = [from ?? git.emptyTree, target].map((end) => trees.get(end) ?? end);
  if (ends[0] === ends[1]) return [];
  const differences = compared.get(ends.join()) ?? (await rawDifferences(git, ["--no-renames", ...ends, "--"]));
  if (ends.every((end) => FULL_HASH.test(end))) compared.set(ends.join(), differences);
  return differences;
}

/** The files in which two commits or trees differ. Beside a served subfolder, their names start with `../`. */
export async function changedFiles(git: GitContext, from: string | null, to: string): Promise<FileStatus[]> {
  const differences = await differencesBetween(git, from, to);
  return differences.map(({ path, status }) => ({ path: git.relativeName(path), status }));
}

export async function matches(git: GitContext, tree: string, { commit, except }: ExpectedFiles): Promise<boolean> {
  const { mounts } = git.workspace;
  const keys = except.map((path) => mounts.keyOf(path));
  return (await changedFiles(git, commit, tree)).every(({ path }) => keys.includes(mounts.keyOf(path)));
}

export async function checkMatches(git: GitContext, tree: string, expected: ExpectedFiles | undefined): Promise<void> {
  if (expected !== undefined && !(await matches(git, tree, expected))) throw new Outdated();
}

export async function writeBlob(git: GitContext, input: string | Buffer): Promise<string> {
  return git.dependencies.tempFolders.use(async (folder) => {
    await writeFile(join(folder, "blob"), input);
    return (await git.run(["hash-object", "-w", "--no-filters", "--", join(folder, "blob")])).trim();
  });
}

/** Writes a tree that differs from another in these entries. */
export async function treeWith(git: GitContext, base: string, entries: readonly IndexEntry[]): Promise<string> {
  if (entries.length === 0) return base;
  return git.dependencies.tempFolders.use(async (folder) => {
    const index = join(folder, "index");
    await git.run(["read-tree", base], { index });
    await setEntries(git, index, entries);
    return (await git.run(["write-tree"], { index })).trim();
  });
}

/** The entries that give a tree another's version of some files. */
export async function entriesFrom(
  git: GitContext,
  tree: string,
  source: string,
  names: readonly string[],
): Promise<IndexEntry[]> {
  const paths = new Set(names.map((name) => git.gitPath(name)));
  const differences = await differencesBetween(git, source, tree);
  return differences.filter(({ path }) => paths.has(path)).map(({ path, before }) => [path, before]);
}
