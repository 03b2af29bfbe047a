import { OWNER } from "../base/caller.js";
import type { ChangeOptions, ChangeResult, Changes, Exclusive } from "../files/changes/changes.js";
import { statusWithAuthors, withAuthors } from "./authorship/authorship.js";
import { checkWholeRepository, createBranch, deleteBranch, listBranches } from "./branches/branches.js";
import { combine, filesWithMarkers, mergeWithConflicts } from "./branches/combine.js";
import { branchesAheadIn, fileIn, otherBranches } from "./branches/file-on-branches.js";
import { startMerge } from "./branches/merge.js";
import { moveHead } from "./branches/move-head.js";
import { Rewriter } from "./branches/rewrite.js";
import { switchBranch } from "./branches/switch.js";
import { Sync } from "./branches/sync.js";
import { ScratchCheckout } from "./checkouts/scratch.js";
import {
  addWorktree,
  deleteIfMerged,
  forgetWorktree,
  keepBranch,
  repairWorktree,
  settleWorktree,
} from "./checkouts/worktrees.js";
import { commit, draftCommit, makeCommit } from "./commits/commit.js";
import { composeMessage } from "./commits/message.js";
import { revertedTree } from "./commits/revert.js";
import { selectFiles } from "./commits/selection.js";
import { changedFiles, checkMatches, matches } from "./commits/trees.js";
import { hideFromStatus, showInStatus } from "./content/hiding.js";
import { readAt } from "./content/read-at.js";
import { planRestore, type RestoreRequest } from "./content/restore.js";
import { changedSince, snapshot } from "./content/snapshot.js";
import { ignoredEntries, stashedSince, submodules, unseenAmong } from "./content/unseen.js";
import { GitContext } from "./context.js";
import { fillDiff } from "./diffs/diff.js";
import { blame } from "./history/blame.js";
import { ancestryOf, blobBefore, commitsIn, inHistoryOrder, madeHere, trailersOfCommits } from "./history/commits.js";
import { findByTrailer, log } from "./history/log.js";
import { branchTip, existingCommits, headOf, isAncestor, mergeBase } from "./history/refs.js";
import { otherHalves } from "./moves.js";
import type { RepositoryFinder } from "./repositories/finder.js";
import { readStatus, status } from "./status.js";
import type { CommitRequest, Committed } from "./types.js";

export interface RepositoryDependencies {
  readonly finder: RepositoryFinder;
  readonly changes: Changes;
  readonly remotes: readonly string[];
}

/**
 * One repository as one call may use it: with that caller's rights, name and deadline. Do not keep it. A method that
 * writes and takes no `held` takes the lock itself.
 */
export class Repository {
  readonly status = this.bind(status);
  readonly rawStatus = this.bind(readStatus);
  readonly withAuthors = this.bind(withAuthors);
  readonly statusWithAuthors = this.bind(statusWithAuthors);
  readonly otherHalves = this.bind(otherHalves);
  readonly existing = this.bind(existingCommits);
  readonly findByTrailer = this.bind(findByTrailer);
  readonly readAt = this.bind(readAt);
  readonly snapshot = this.bind(snapshot);
  readonly changedSince = this.bind(changedSince);
  readonly diff = this.bind(fillDiff);
  readonly log = this.bind(log);
  readonly blame = this.bind(blame);
  readonly branches = this.bind(listBranches);
  readonly otherBranches = this.bind(otherBranches);
  readonly branchesAheadIn = this.bind(branchesAheadIn);
  readonly fileIn = this.bind(fileIn);
  readonly switchBranch = this.bind(switchBranch);
  readonly startMerge = this.bind(startMerge);
  readonly checkWholeRepository = this.bind(checkWholeRepository);
  readonly selectFiles = this.bind(selectFiles);
  readonly draftCommit = this.bind(draftCommit);
  readonly makeCommit = this.bind(makeCommit);
  readonly changedFiles = this.bind(changedFiles);
  readonly matches = this.bind(matches);
  readonly checkMatches = this.bind(checkMatches);
  readonly revertedTree = this.bind(revertedTree);
  readonly combine = this.bind(combine);
  readonly mergeWithConflicts = this.bind(mergeWithConflicts);
  readonly filesWithMarkers = this.bind(filesWithMarkers);
  readonly moveHead = this.bind(moveHead);
  readonly isAncestor = this.bind(isAncestor);
  readonly head = this.bind(headOf);
  readonly branchTip = this.bind(branchTip);
  readonly mergeBase = this.bind(mergeBase);
  readonly commitsIn = this.bind(commitsIn);
  readonly ancestryOf = this.bind(ancestryOf);
  readonly inHistoryOrder = this.bind(inHistoryOrder);
  readonly trailersOfCommits = this.bind(trailersOfCommits);
  readonly madeHere = this.bind(madeHere);
  readonly blobBefore = this.bind(blobBefore);
  readonly readBlob = this.bind((git, id: string, mostBytes: number) => git.readBlob(id, mostBytes));
  readonly unseenAmong = this.bind(unseenAmong);
  readonly stashedSince = this.bind(stashedSince);
  readonly ignoredEntries = this.bind(ignoredEntries);
  readonly submodules = this.bind(submodules);
  readonly hideFromStatus = this.bind(hideFromStatus);
  readonly showInStatus = this.bind(showInStatus);
  readonly addWorktree = this.bind(addWorktree);
  readonly settleWorktree = this.bind(settleWorktree);
  readonly forgetWorktree = this.bind(forgetWorktree);
  readonly repairWorktree = this.bind(repairWorktree);
  readonly keepBranch = this.bind(keepBranch);
  readonly deleteIfMerged = this.bind(deleteIfMerged);
  readonly scratchCheckout = this.bind((git, folder: string) => new ScratchCheckout(git, folder));

  constructor(
    private git: GitContext,
    private readonly dependencies: RepositoryDependencies,
  ) {}

  /** The workspace's name for the repository's top folder, which is `.` for a subfolder too. */
  get folder(): string {
    return this.git.location.folder;
  }

  /** The top of the working tree on the host. */
  get top(): string {
    return this.git.info.top;
  }

  get gitDir(): string {
    return this.git.info.gitDir;
  }

  /** False until the root has been made a repository. It then reads as an empty one. */
  get exists(): boolean {
    return this.git.location.kind !== "none";
  }

  get rewriter(): Rewriter {
    this.checkWritable();
    return new Rewriter(this.git);
  }

  get sync(): Sync {
    this.checkWritable();
    return new Sync(this.git, this.dependencies.remotes);
  }

  /**
   * Commits as the caller, making the repository first if need be. Whatever else is staged stays staged. Secrets and
   * what the role may not write are left out even when selected.
   */
  async commit(request: CommitRequest, held: Exclusive): Promise<Committed> {
    const { workspace, call, dependencies } = this.git;
    this.checkWritable();
    if (this.exists) return commit(this.git, request, held);

    // A refused message must not leave a repository behind.
    composeMessage(request);
    await this.dependencies.finder.ensureRoot();
    this.git = new GitContext(await this.dependencies.finder.find(workspace, {}), workspace, call, dependencies);
    const committed = await commit(this.git, { ...request, status: undefined, selection: undefined }, held);
    return { ...committed, notes: ["The root is now a git repository.", ...committed.notes] };
  }

  /** Lets the refs of later calls use this name for a commit. */
  addAlias(name: string, commit: string): void {
    this.git.aliases.set(name, commit);
  }

  /** Makes files what they were at a commit, as one change that can be undone. */
  restore(request: RestoreRequest, options: ChangeOptions): Promise<ChangeResult> {
    return this.dependencies.changes.apply(this.git.call, options, (draft) => planRestore(this.git, draft, request));
  }

  createBranch(name: string, reserved: RegExp, from: string | undefined): Promise<string> {
    return this.locked(() => createBranch(this.git, name, reserved, from));
  }

  deleteBranch(name: string): Promise<string> {
    return this.locked(() => deleteBranch(this.git, name));
  }

  /** Refuses a folder that is served read-only. Path limits are checked later, file by file. */
  checkWritable(): void {
    this.git.workspace.as(OWNER).demand(this.folder, "write", "folder");
  }

  private async locked<T>(work: () => Promise<T>): Promise<T> {
    this.checkWritable();
    return this.dependencies.changes.exclusive(this.git.call, work);
  }

  /** Supplies an operation's first argument at each call, since the first commit replaces `git`. */
  private bind<Args extends unknown[], Result>(
    operation: (git: GitContext, ...args: Args) => Result,
  ): (...args: Args) => Result {
    return (...args) => operation(this.git, ...args);
  }
}
