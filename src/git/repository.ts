import { OWNER } from "../base/caller.js";
import type { ChangeOptions, ChangeResult, Changes, Exclusive } from "../files/changes/changes.js";
import type { CheckedPath } from "../files/workspace/checked-path.js";
import { withAuthors } from "./authorship/authorship.js";
import { type Branch, checkWholeRepository, createBranch, deleteBranch, listBranches } from "./branches/branches.js";
import { type MergeRequest, type PendingMerge, startMerge } from "./branches/merge.js";
import { type BranchUpdate, switchBranch } from "./branches/switch.js";
import { Sync } from "./branches/sync.js";
import { commit } from "./commits/commit.js";
import { composeMessage } from "./commits/message.js";
import { snapshot } from "./content/former-files.js";
import { readAt } from "./content/read-at.js";
import { planRestore, type RestoreRequest } from "./content/restore.js";
import { GitContext } from "./context.js";
import { type DiffRequest, fillDiff } from "./diffs/diff.js";
import type { DiffPage } from "./diffs/page.js";
import { blame, type BlamePage, type BlameRequest } from "./history/blame.js";
import { findByTrailer, log, type LogPage, type LogRequest } from "./history/log.js";
import { existingCommits } from "./history/refs.js";
import type { RepositoryFinder } from "./repositories/finder.js";
import { readStatus, status } from "./status.js";
import type {
  CommitRequest,
  Committed,
  FileStatus,
  RawStatus,
  Status,
  TrailedCommit,
  UncommittedFile,
  WorkTreeSnapshot,
} from "./types.js";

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
  constructor(
    private git: GitContext,
    private readonly dependencies: RepositoryDependencies,
  ) {}

  /** The workspace's name for the repository's top folder, which is `.` for a subfolder too. */
  get folder(): string {
    return this.git.location.folder;
  }

  /** False until the root has been made a repository. It then reads as an empty one. */
  get exists(): boolean {
    return this.git.location.kind !== "none";
  }

  get sync(): Sync {
    this.checkWritable();
    return new Sync(this.git, this.dependencies.remotes);
  }

  status(): Promise<Status> {
    return status(this.git);
  }

  /** Also names what the caller may not read, so it must not reach a reply. */
  rawStatus(): Promise<RawStatus> {
    return readStatus(this.git);
  }

  /** Every path of a status, or those among these, with both ends of a rename. */
  withAuthors(files: readonly FileStatus[], among?: ReadonlySet<string>): Promise<UncommittedFile[]> {
    return withAuthors(this.git, files, among);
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
    const committed = await commit(this.git, { ...request, status: undefined }, held);
    return { ...committed, notes: ["The root is now a git repository.", ...committed.notes] };
  }

  /** Lets the refs of later calls use this name for a commit. */
  addAlias(name: string, commit: string): void {
    this.git.aliases.set(name, commit);
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return (await this.git.attempt(["merge-base", "--is-ancestor", commit, of])).exitCode === 0;
  }

  /** The full hash of each whole or shortened one that names a commit. Any text may be passed. */
  existing(hashes: readonly string[]): Promise<Map<string, string>> {
    return existingCommits(this.git, hashes);
  }

  /** Commits behind HEAD that carry a trailer, with this value if one is given. Newest first. */
  findByTrailer(key: string, value?: string, limit?: number): Promise<TrailedCommit[]> {
    return findByTrailer(this.git, key, value, limit);
  }

  /** A file at a ref. Throws NOT_FOUND, and TOO_LARGE past the limit of a file to edit. */
  readAt(ref: string, path: CheckedPath): ReturnType<typeof readAt> {
    return readAt(this.git, ref, path);
  }

  /** Leaves out what the caller may not read. */
  snapshot(): Promise<WorkTreeSnapshot> {
    return snapshot(this.git);
  }

  /** Makes files what they were at a commit, as one change that can be undone. */
  restore(request: RestoreRequest, options: ChangeOptions): Promise<ChangeResult> {
    return this.dependencies.changes.apply(this.git.call, options, (draft) => planRestore(this.git, draft, request));
  }

  diff(request: DiffRequest, page: DiffPage): Promise<void> {
    return fillDiff(this.git, request, page);
  }

  log(request: LogRequest): Promise<LogPage> {
    return log(this.git, request);
  }

  blame(request: BlameRequest): Promise<BlamePage> {
    return blame(this.git, request);
  }

  branches(): Promise<Branch[]> {
    return listBranches(this.git);
  }

  createBranch(name: string, reserved: RegExp, from: string | undefined): Promise<string> {
    return this.locked(() => createBranch(this.git, name, reserved, from));
  }

  deleteBranch(name: string): Promise<string> {
    return this.locked(() => deleteBranch(this.git, name));
  }

  switchBranch(name: string, held: Exclusive): Promise<BranchUpdate> {
    return switchBranch(this.git, held, name);
  }

  /** Call it under the lock. */
  startMerge(request: MergeRequest): Promise<PendingMerge> {
    return startMerge(this.git, request);
  }

  private async locked<T>(work: () => Promise<T>): Promise<T> {
    this.checkWritable();
    return this.dependencies.changes.exclusive(this.git.call, work);
  }

  /** Refuses an action that would reach beyond the root, or beyond the caller's paths. */
  checkWholeRepository(action: string): void {
    checkWholeRepository(this.git, action);
  }

  /** Refuses a folder that is served read-only. Path limits are checked later, file by file. */
  checkWritable(): void {
    this.git.workspace.as(OWNER).demand(this.folder, "write", "folder");
  }
}
