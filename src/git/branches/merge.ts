import { BatonError } from "../../base/errors.js";
import { listSome, showName } from "../../base/wording.js";
import type { Exclusive } from "../../files/changes/changes.js";
import { makeCommit } from "../commits/commit.js";
import type { GitContext } from "../context.js";
import { mergeBase, resolveRef } from "../history/refs.js";
import { gitUnavailable } from "../running/installation.js";
import { hookNotes, signingNotes } from "../skipped.js";
import { MergedTree } from "./conflicts.js";
import { moveHead, prepareToMove } from "./move-head.js";
import type { BranchUpdate } from "./switch.js";

export interface MergeRequest {
  readonly ref: string;
  /** How to name `ref` to people. */
  readonly label: string;
  /** The branch that has to be the current one. */
  readonly into?: string;
}

export type MergedCommits = Readonly<Record<"base" | "ours" | "theirs", string>>;

/** What the caller has made of the conflicts that git left. */
export interface Resolution {
  /** By file. */
  readonly texts: ReadonlyMap<string, string>;
  readonly notes: readonly string[];
  /** A conflict that needs advice of its own. It stops the merge even where git saw none in that file. */
  readonly obstacle?: Readonly<Record<"file" | "cause" | "advice", string>> | undefined;
}

/** A merge that has changed nothing yet. Finish it under the same hold of the lock. */
export interface PendingMerge {
  /** The commit that is being merged in. */
  readonly theirs: string;
  /** Absent when the branches have not diverged. */
  readonly diverged?: { readonly tree: MergedTree; readonly commits: MergedCommits };
  /** Throws CONFLICT unless the resolution has a text for each of the tree's conflicts. */
  finish(held: Exclusive, resolution?: Resolution): Promise<BranchUpdate>;
}

/**
 * Merges in memory, and only then moves to the result. So a conflict changes nothing, where git's own merge would leave
 * markers in files that other agents are using, and block their commits. Call it under the write lock.
 */
export async function startMerge(git: GitContext, { ref, label, into }: MergeRequest): Promise<PendingMerge> {
  const action = `merge ${showName(label)}`;
  const status = await prepareToMove(git, action);
  const { branch, commit: ours } = status;
  if (into !== undefined && into !== branch) {
    throw new BatonError("CONFLICT", "The branch was switched during the pull.", "Check git_status, and pull again.");
  }
  const theirs = await resolveRef(git, ref);
  const base = ours === null ? null : await mergeBase(git, ours, theirs);
  if (ours !== null && base === theirs) {
    return { theirs, finish: async () => ({ outcome: "up to date", branch, commit: ours, notes: [] }) };
  }
  if (git.info.config.isOn("merge.verifysignatures")) {
    const message = `Cannot ${action}: merge.verifySignatures is set, and signatures are not checked here.`;
    throw new BatonError("GIT_FAILED", message, "Ask the owner to merge with git.");
  }

  const moveTo = async (held: Exclusive, target: string): Promise<BranchUpdate> => {
    const isFastForward = target === theirs;
    const { change, notes } = await moveHead(git, held, { action, status, target });
    const hooks = isFastForward
      ? ["post-merge"]
      : ["pre-merge-commit", "prepare-commit-msg", "commit-msg", "post-merge"];
    const skipped = [...(await hookNotes(git, hooks)), ...(isFastForward ? [] : signingNotes(git))];
    return {
      outcome: isFastForward ? "fast-forward" : "merged",
      branch,
      commit: target,
      change,
      notes: [...notes, ...skipped],
    };
  };
  if (ours === null || base === null || base === ours) return { theirs, finish: (held) => moveTo(held, theirs) };

  const { tree, isClean } = await mergeTrees(git, ours, theirs);
  return {
    theirs,
    diverged: { tree, commits: { base, ours, theirs } },
    async finish(held, { texts, notes, obstacle } = { texts: new Map(), notes: [] }) {
      const unresolved = tree.conflicts.filter((path) => !texts.has(path));
      if (obstacle !== undefined && !unresolved.includes(obstacle.file)) unresolved.push(obstacle.file);
      // Some conflicts, as between renamed folders, name no file.
      if (unresolved.length > 0 || (!isClean && texts.size === 0))
        throw conflict(git, unresolved, theirs, action, obstacle);
      const message = `Merge ${label}${branch === null ? "" : ` into ${branch}`}\n`;
      const update = await moveTo(held, await makeCommit(git, await tree.write(texts), [ours, theirs], message));
      return { ...update, notes: [...notes, ...update.notes] };
    },
  };
}

export async function mergeTrees(
  git: GitContext,
  ours: string,
  theirs: string,
): Promise<{ tree: MergedTree; isClean: boolean }> {
  const args = ["merge-tree", "--write-tree", "--no-messages", "-z", ours, theirs];
  const completed = await git.attempt(args);
  const [tree = "", ...records] = completed.stdout.split("\0").filter(Boolean);
  const isClean = completed.exitCode === 0;
  if (/usage: git merge-tree|unknown rev --write-tree/.test(completed.stderr)) {
    throw gitUnavailable("Merging branches that have diverged needs git 2.38 or later.");
  }
  if (!isClean && (completed.exitCode !== 1 || tree === "")) throw git.failure(args, completed);

  const stages = records.map((record) => {
    const [, mode = "", id = "", stage = "", path = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(record) ?? [];
    return { mode, id, stage, path };
  });
  return { tree: new MergedTree(git, tree, stages), isClean };
}

function conflict(
  git: GitContext,
  paths: readonly string[],
  theirs: string,
  action: string,
  obstacle: Resolution["obstacle"],
): BatonError {
  const conflicts = paths
    .flatMap((path) => git.nameOf(path) ?? [])
    .filter((name) => git.workspace.allows(name, "read"));
  const { skippedMergeDrivers } = git.info.safeguards;
  const drivers = listSome(skippedMergeDrivers.map(showName));
  return new BatonError(
    "CONFLICT",
    `Cannot ${action}: both sides changed ${listSome(conflicts.map(showName), 20) || "files that are closed to agents"}. Nothing was changed.` +
      (obstacle === undefined ? "" : ` ${obstacle.cause}`) +
      (drivers === "" ? "" : ` Merge drivers not listed in GIT_FILTERS did not run: ${drivers}.`),
    obstacle?.advice ??
      `See the other side with git_diff from "HEAD...${theirs.slice(0, 12)}". Commit its version of the clashing lines here, merge again, and then put back what you need.`,
    { details: { conflicts: conflicts.slice(0, 100) } },
  );
}
