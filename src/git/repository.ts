import { OWNER } from "../base/caller.js";
import type { ChangeOptions, ChangeResult, Changes, Exclusive } from "../files/changes/changes.js";
import type { CheckedPath } from "../files/workspace/checked-path.js";
import { withAuthors } from "./authorship/authorship.js";
import { type Branch, createBranch, deleteBranch, listBranches } from "./branches/branches.js";
import { type MergeRequest, type PendingMerge, startMerge } from "./branches/merge.js";
import { type Arrival, switchBranch } from "./branches/switch.js";
import { Sync } from "./branches/sync.js";
import { Checkout } from "./checkout.js";
import { commit } from "./commits/commit.js";
import { composeMessage } from "./commits/message.js";
import { readAt } from "./content/read-at.js";
import { planRestore, type RestoreRequest } from "./content/restore.js";
import { snapshot } from "./content/snapshot.js";
import { type DiffRequest, fillDiff } from "./diffs/diff.js";
import type { DiffPage } from "./diffs/page.js";
import { blame, type BlamePage, type BlameRequest } from "./history/blame.js";
import { log, type LogPage, type LogRequest } from "./history/log.js";
import { existingCommits } from "./history/refs.js";
import { findByTrailer } from "./history/trailers.js";
import type { Finder } from "./repositories/finder.js";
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

export interface RepositoryParts {
  readonly finder: Finder;
  readonly changes: Changes;
  readonly remotes: readonly string[];
}

/**
 * One repository as one call may use it: with that caller's rights, name and deadline. Do not keep it. A method that
 * writes and takes no `held` takes the lock itself.
 */
export class Repository {
  constructor(
    private checkout: Checkout,
    private readonly parts: RepositoryParts,
  ) {}

  /** The workspace's name for its top, which is `.` for a subfolder too. */
  get folder(): string {
    return this.checkout.found.folder;
  }

  /** False until the root has been made a repository. It then reads as an empty one. */
  get exists(): boolean {
    return this.checkout.found.kind !== "none";
  }

  get sync(): Sync {
    this.checkWritable();
    return new Sync(this.checkout, this.parts.remotes);
  }

  status(): Promise<Status> {
    return status(this.checkout);
  }

  /** Also names what the caller may not read, so it must not reach a reply. */
  rawStatus(): Promise<RawStatus> {
    return readStatus(this.checkout);
  }

  /** Every path of a status, or those among these, with both ends of a rename. */
  withAuthors(files: readonly FileStatus[], among?: ReadonlySet<string>): Promise<UncommittedFile[]> {
    return withAuthors(this.checkout, files, among);
  }

  /**
   * Commits as the caller, making the repository first if need be. Whatever else is staged stays staged. Secrets and
   * what the role may not write are left out even when selected.
   */
  async commit(request: CommitRequest, held: Exclusive): Promise<Committed> {
    const { workspace, call, surroundings } = this.checkout;
    this.checkWritable();
    if (this.exists) return commit(this.checkout, request, held);

    // A refused message must not leave a repository behind.
    composeMessage(request);
    await this.parts.finder.ensureRoot();
    this.checkout = new Checkout(await this.parts.finder.find(workspace, {}), workspace, call, surroundings);
    const committed = await commit(this.checkout, { ...request, status: undefined }, held);
    return { ...committed, notes: ["The root is now a git repository.", ...committed.notes] };
  }

  /** Lets the refs of later calls use this name for a commit. */
  addAlias(name: string, commit: string): void {
    this.checkout.aliases.set(name, commit);
  }

  async isAncestor(commit: string, of: string): Promise<boolean> {
    return (await this.checkout.attempt(["merge-base", "--is-ancestor", commit, of])).exitCode === 0;
  }

  /** The full hash of each whole or shortened one that names a commit. Any text may be passed. */
  existing(hashes: readonly string[]): Promise<Map<string, string>> {
    return existingCommits(this.checkout, hashes);
  }

  /** Commits behind HEAD that carry a trailer, with this value if one is given. Newest first. */
  findByTrailer(key: string, value?: string, limit?: number): Promise<TrailedCommit[]> {
    return findByTrailer(this.checkout, key, value, limit);
  }

  /** A file at a ref. Throws NOT_FOUND, and TOO_LARGE past the limit of a file to edit. */
  readAt(ref: string, path: CheckedPath): ReturnType<typeof readAt> {
    return readAt(this.checkout, ref, path);
  }

  /** It leaves out what the caller may not read. */
  snapshot(): Promise<WorkTreeSnapshot> {
    return snapshot(this.checkout);
  }

  /** Makes files what they were at a commit, as one change that can be undone. */
  restore(request: RestoreRequest, options: ChangeOptions): Promise<ChangeResult> {
    return this.parts.changes.apply(this.checkout.call, options, (draft) => planRestore(this.checkout, draft, request));
  }

  diff(request: DiffRequest, page: DiffPage): Promise<void> {
    return fillDiff(this.checkout, request, page);
  }

  log(request: LogRequest): Promise<LogPage> {
    return log(this.checkout, request);
  }

  blame(request: BlameRequest): Promise<BlamePage> {
    return blame(this.checkout, request);
  }

  branches(): Promise<Branch[]> {
    return listBranches(this.checkout);
  }

  createBranch(name: string, from: string | undefined): Promise<string> {
    return this.locked(() => createBranch(this.checkout, name, from));
  }

  deleteBranch(name: string): Promise<string> {
    return this.locked(() => deleteBranch(this.checkout, name));
  }

  switchBranch(name: string, held: Exclusive): Promise<Arrival> {
    return switchBranch(this.checkout, held, name);
  }

  /** Call it under the lock. */
  startMerge(request: MergeRequest): Promise<PendingMerge> {
    return startMerge(this.checkout, request);
  }

  private async locked<T>(work: (held: Exclusive) => Promise<T>): Promise<T> {
    this.checkWritable();
    return this.parts.changes.exclusive(this.checkout.call, work);
  }

  /** Path limits are judged file by file. This is about a folder that is served read-only. */
  checkWritable(): void {
    this.checkout.workspace.as(OWNER).demand(this.folder, "write", "folder");
  }
}
