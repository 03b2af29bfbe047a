// Bringing a side branch and the branch that it is to land on together.

import type { Exclusive } from "../../files/changes/types.js";
import { makeCommit } from "../commits/commit.js";
import { withIndex } from "../commits/index-lock.js";
import { entriesFrom, treeWith } from "../commits/trees.js";
import { setEntries } from "../content/index-files.js";
import type { GitContext } from "../context.js";
import { rawDifferences } from "../diffs/raw.js";
import { isAncestor } from "../history/refs.js";
import { mergeTrees } from "./merge.js";
import { moveHead, prepareToMove } from "./move-head.js";

export interface Combination {
  /** A file in conflict has markers. A binary one is the side branch's, and one that a side deleted is the other's. */
  readonly tree: string;
  readonly conflicts: readonly string[];
  /** Some conflicts, as between renamed folders, name no file. */
  readonly isClean: boolean;
  /** Those of `fromTip` that the side branch had changed. */
  readonly dropped: readonly string[];
  /** Whether the tip has lost the commit that the side branch began at. A merge commit would bring that back. */
  readonly isRebased: boolean;
}

const MARKER_SIZE = 7;
/** @param size A number, or a range as in a regular expression. */
const markerOf = (size: number | string): string => `^(<{${size}}|>{${size}}) `;

/**
 * Merges in memory what a side branch did after `base`, and nothing that it merely started from.
 * @param fromTip Files that come from the tip, whatever the side branch did to them.
 */
export async function combine(
  git: GitContext,
  { base, side, tip }: Record<"base" | "side" | "tip", string>,
  fromTip: readonly string[],
): Promise<Combination> {
  const isRebased = !(await isAncestor(git, base, tip));
  // Before git 2.40, merge-tree cannot be given a base.
  const other = isRebased ? await makeCommit(git, `${tip}^{tree}`, [base], "Draft\n") : tip;
  const { tree: merged, isClean } = await mergeTrees(git, side, other);
  const conflicts = merged.conflicts.filter((path) => !fromTip.includes(path));
  const restored = await entriesFrom(git, merged.tree, tip, fromTip);
  return {
    tree: await treeWith(git, merged.tree, restored),
    dropped: restored.map(([path]) => path),
    conflicts,
    isRebased,
    isClean: isClean || (merged.conflicts.length > 0 && conflicts.length === 0),
  };
}

/**
 * Commits on the checked-out side branch its merge with the tip, and leaves the files in conflict uncommitted, so that
 * no commit holds their markers. A crash half way leaves the markers committed, and so never loses a side.
 * A rebased branch starts anew from the tip.
 */
export async function mergeWithConflicts(
  git: GitContext,
  held: Exclusive,
  tip: string,
  { tree, conflicts, isRebased }: Combination,
  message: string,
): Promise<void> {
  const action = "bring in the conflicts";
  const status = await prepareToMove(git, action);
  const parents = isRebased || status.commit === null ? [tip] : [status.commit, tip];
  const marked = await makeCommit(git, tree, parents, message);
  const entries = await entriesFrom(git, tree, tip, conflicts);
  const unmarked = await makeCommit(git, await treeWith(git, tree, entries), parents, message);
  await moveHead(git, held, { action, status, target: marked, writesAnyPath: true });
  await withIndex(git, held, async (draft) => {
    await setEntries(git, draft.file, entries);
    await draft.expectHead(unmarked);
    await git.run(["update-ref", "-m", action, "HEAD", unmarked, marked]);
  });
}

/** The files to which `to` adds the markers of a conflict. With no `to`, that is the tracked files on disk. */
export async function filesWithMarkers(git: GitContext, from: string, to?: string): Promise<string[]> {
  const revision = to === undefined ? [] : [to];
  // Without --text, -G skips a file with the attribute -diff, which git still merges as text.
  const changed = await rawDifferences(git, [
    "--find-renames",
    "--text",
    `-G${markerOf(`${MARKER_SIZE},`)}`,
    from,
    ...revision,
    "--",
  ]);
  const found: string[] = [];
  for (const { path } of changed) {
    const input = git.inputOf([path]);
    const [, , size] = await git.fields(["check-attr", "-z", "--stdin", "conflict-marker-size"], { input });
    const args = [
      "grep",
      "--quiet",
      "--extended-regexp",
      "-e",
      markerOf(Number(size) || MARKER_SIZE),
      ...revision,
      ...git.only(path),
    ];
    if ((await git.attempt(args)).exitCode === 0) found.push(path);
  }
  return found;
}
