import { OWNER } from "../base/caller.js";
import type { Changes, ChangeOptions, ChangeResult, Exclusive } from "../files/changes/changes.js";
import type { CheckedPath } from "../files/workspace/checked-path.js";
import { withAuthors } from "./authorship/authorship.js";
import { type Branch, createBranch, deleteBranch, listBranches } from "./branches/branches.js";
import { merge } from "./branches/merge.js";
import { type Arrival, switchBranch } from "./branches/switch.js";
import { Sync } from "./branches/sync.js";
import { Checkout } from "./checkout.js";
import { commit } from "./commits/commit.js";
import { commitFiles } from "./commits/commit-files.js";
import { composeMessage } from "./commits/message.js";
import { readAt } from "./content/read-at.js";
import { planRestore } from "./content/restore.js";
import { snapshot } from "./content/snapshot.js";
import { type DiffRequest, fillDiff } from "./diffs/diff.js";
import type { DiffPage } from "./diffs/page.js";
import { blame, type BlamePage, type BlameRequest } from "./history/blame.js";
import { log, type LogPage, type LogRequest } from "./history/log.js";
import { existingCommits, resolveRef } from "./history/refs.js";
import { findByTrailer } from "./history/trailers.js";
import type { Finder } from "./repositories/finder.js";
import { status } from "./status.js";
import type {
  CommitRequest,
  Committed,
  Repository,
  Snapshot,
  Status,
  TrailedCommit,
  UncommittedFile,
} from "./types.js";

export interface RepositoryParts {
  readonly finder: Finder;
  readonly changes: Changes;
  readonly remotes: readonly string[];
}

/** A repository with all that the git tools do to it. A method that writes and takes no `held` takes the lock itself. */
export class OpenRepository implements Repository {
  constructor(
    private checkout: Checkout,
    private readonly parts: RepositoryParts,
  ) {}

  get folder(): string {
    return this.checkout.found.folder;
  }

  get exists(): boolean {
    return this.checkout.found.kind !== "none";
  }

  get sync(): Sync {
    this.checkWritable();
    return new Sync(this.checkout, this.parts.changes, this.parts.remotes);
  }

  status(): Promise<Status> {
    return status(this.checkout);
  }

  withAuthors({ files }: Status): Promise<UncommittedFile[]> {
    return withAuthors(this.checkout, files);
  }

  async commit(request: CommitRequest, held: Exclusive): Promise<Committed> {
    const { workspace, call, surroundings } = this.checkout;
    this.checkWritable();
    if (this.exists) return commit(this.checkout, request, held);

    // A refused message must not leave a repository behind.
    composeMessage(request);
    await this.parts.finder.ensureRoot();
    this.checkout = new Checkout(await this.parts.finder.find(workspace, {}), workspace, call, surroundings);
    const committed = await commit(this.checkout, request, held);
    return { ...committed, notes: ["The root is now a git repository.", ...committed.notes] };
  }

  commitFiles(message: string, paths: readonly CheckedPath[] | undefined): Promise<Committed> {
    return commitFiles(this.checkout, this, this.parts.changes, { message, paths });
  }

  resolve(ref: string): Promise<string> {
    return resolveRef(this.checkout, ref);
  }

  existing(hashes: readonly string[]): Promise<Map<string, string>> {
    return existingCommits(this.checkout, hashes);
  }

  findByTrailer(key: string, value?: string, limit?: number): Promise<TrailedCommit[]> {
    return findByTrailer(this.checkout, key, value, limit);
  }

  readAt(ref: string, path: CheckedPath): ReturnType<Repository["readAt"]> {
    return readAt(this.checkout, ref, path);
  }

  snapshot(): Promise<Snapshot> {
    return snapshot(this.checkout);
  }

  restore(ref: string, path: CheckedPath | undefined, options: ChangeOptions): Promise<ChangeResult> {
    return this.parts.changes.apply(this.checkout.call, options, (draft) =>
      planRestore(this.checkout, draft, ref, path),
    );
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

  switchBranch(name: string): Promise<Arrival> {
    return this.locked((held) => switchBranch(this.checkout, held, name));
  }

  merge(ref: string): Promise<Arrival> {
    return this.locked((held) => merge(this.checkout, held, ref));
  }

  private async locked<T>(work: (held: Exclusive) => Promise<T>): Promise<T> {
    this.checkWritable();
    return this.parts.changes.exclusive(this.checkout.call, work);
  }

  /** Path limits are judged file by file. This is about a folder that is served read-only. */
  private checkWritable(): void {
    this.checkout.workspace.as(OWNER).demand(this.folder, "write", "folder");
  }
}
