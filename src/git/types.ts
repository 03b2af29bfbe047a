import type { Call, Caller } from "../base/caller.js";
import type { Identity } from "../base/identity.js";
import type { Candidate, Exclusive } from "../files/changes/changes.js";
import type { CheckedPath } from "../files/workspace/checked-path.js";

// Every path in these types is a workspace name, whichever repository it lies in. Every hash is a full one.

export type RootKind =
  /** The root is the top of a repository. */
  | "repository"
  /** It is in none, or in one that ignores it. The first commit makes it one. */
  | "none"
  /** It is part of a repository that reaches beyond it. */
  | "subfolder"
  /** It holds repositories, and is never made one itself. */
  | "repositories";

/** Which repository a call means. With neither field, the root's. */
export interface Where {
  /** The caller's `repo` argument. */
  readonly repo?: string | undefined;
  /** Without `repo`, the repository that holds this path. */
  readonly path?: CheckedPath | undefined;
}

export type FileState = "added" | "modified" | "deleted" | "renamed" | "untracked" | "conflicted";

export interface FileStatus {
  readonly path: string;
  readonly status: FileState;
  /** The earlier name of a renamed file. */
  readonly from?: string;
  /** Present when some of the change is in git's index. */
  readonly staged?: true;
}

export interface Status {
  /** Null on a detached HEAD. */
  readonly branch: string | null;
  /** Null before the first commit. */
  readonly commit: string | null;
  readonly upstream?: { readonly name: string; readonly ahead: number; readonly behind: number };
  /** What a person has begun and not finished, such as `merge` or `rebase`. Commits are refused meanwhile. */
  readonly operation?: string;
  /** Only what the caller may read, by name. A nested repository is one untracked entry that ends in `/`. */
  readonly files: readonly FileStatus[];
  /** What was hidden or skipped, in sentences for the reply. */
  readonly notes: readonly string[];
}

export interface UncommittedFile {
  readonly path: string;
  /** Whose work it is. Absent when that was done outside Baton. */
  readonly author: Identity | undefined;
}

export interface CommitRequest {
  readonly message: string;
  /** Such as `{ Checkpoint: "CP-001", Task: "T1" }`. Undefined values are dropped. */
  readonly trailers?: Readonly<Record<string, string | undefined>>;
  /** Picks among the changed files, as `matcherFor(globs)` or a set's `has` does. The rest is `not selected`. */
  readonly select: (path: string) => boolean;
  /** False for a commit that only keeps Baton's own record. */
  readonly runHooks?: boolean;
  /** Says in the notes which files were the work of others. */
  readonly namesAuthors?: boolean;
  /** Commits although no file changed, so that the trailers are on record. */
  readonly allowEmpty?: boolean;
}

export type LeftOutReason = "not selected" | "secret" | "role" | "claimed" | "filter" | "nested repository" | "name";

export interface LeftOut {
  readonly path: string;
  readonly reason: LeftOutReason;
}

export interface Committed {
  /** Null when nothing that was selected had changed. */
  readonly commit: string | null;
  /** Where HEAD is now, with or without a new commit. */
  readonly head: string | null;
  readonly branch: string | null;
  readonly files: readonly FileStatus[];
  /** Changed files that stay uncommitted. Those that the caller may not know of are only counted, in `notes`. */
  readonly leftOut: readonly LeftOut[];
  /** For the reply: skipped hooks and signing, and whatever was left out although it was selected. */
  readonly notes: readonly string[];
}

export interface CommitSummary {
  readonly commit: string;
  readonly author: string;
  /** ISO 8601. */
  readonly time: string;
  readonly subject: string;
}

export interface TrailedCommit extends CommitSummary {
  readonly parents: readonly string[];
  readonly trailers: Readonly<Record<string, string>>;
}

/** The files as they stood at one moment, as far as git does not ignore them. */
export interface Snapshot {
  /** Those that were uncommitted then. Git does not hold their content, so whoever may need it must keep it. */
  readonly uncommitted: readonly string[];
  /** The other files that have changed since, with what they held, for `Capture.finish`. */
  candidates(): AsyncIterable<Candidate>;
}

/** One repository as one call may use it: with that caller's rights, name and deadline. Do not keep it. */
export interface Repository {
  /** The workspace's name for its top, which is `.` for a subfolder too. */
  readonly folder: string;
  /** False until the root has been made a repository. It then reads as an empty one. */
  readonly exists: boolean;
  status(): Promise<Status>;
  /** Every path of a status, with both ends of a rename. */
  withAuthors(status: Status): Promise<UncommittedFile[]>;
  /**
   * Commits as the caller, making the repository first if need be. Whatever else is staged stays staged. Secrets, what
   * the role may not write and the files of another agent's claim are left out even when selected.
   */
  commit(request: CommitRequest, held: Exclusive): Promise<Committed>;
  /** The commit of a branch, tag, hash or checkpoint id. Throws NOT_FOUND. */
  resolve(ref: string): Promise<string>;
  /** The full hash of each whole or shortened one that names a commit. Any text may be passed. */
  existing(hashes: readonly string[]): Promise<Map<string, string>>;
  /** Commits behind HEAD that carry a trailer, with this value if one is given. Newest first. */
  findByTrailer(key: string, value?: string, limit?: number): Promise<TrailedCommit[]>;
  /** A file at a ref. Throws NOT_FOUND, and TOO_LARGE past the limit of a file to edit. */
  readAt(ref: string, path: CheckedPath): Promise<{ commit: string; bytes: Buffer; notes: string[] }>;
  /** It leaves out what the caller may not read. */
  snapshot(): Promise<Snapshot>;
}

export interface Claim {
  readonly taskId: string;
  readonly agent: string;
  /** Whether a file belongs to that work. */
  covers(path: string): boolean;
}

/** A file's text where two branches parted, which is empty if it was not there, and on each of them. */
export type Versions = Readonly<Record<"base" | "ours" | "theirs", string>>;

export interface RecordClash {
  /** The files of the record that git could not merge. */
  readonly files: ReadonlyMap<string, Versions>;
  /** The merged text of one that it could. */
  read(file: string): Promise<string>;
}

/** What git needs to know of the handoff, which lies above it. */
export interface HandoffSource {
  /**
   * The live claims that block this caller.
   * @param uncommitted Called only if there are any. Without it, a claim covers just its task's `files`.
   */
  claimsAgainst(caller: Caller, uncommitted?: () => Promise<readonly UncommittedFile[]>): Promise<readonly Claim[]>;
  /** The task that the caller holds. git_commit names it in a `Task:` trailer. */
  taskOf(caller: Caller): Promise<string | undefined>;
  /** What the record gives for an id such as `CP-003`. */
  checkpointRow(id: string): Promise<{ readonly commit: string; readonly repo?: string } | undefined>;
  /** A task's id as trailers spell it, and which uncommitted files are its work. Throws NOT_FOUND. */
  task(id: string): Promise<{ readonly id: string; workAmong(files: readonly UncommittedFile[]): Promise<string[]> }>;
  /** The merged text of those clashing files that need no choice between the two sides. */
  mergeRecord(call: Call, clash: RecordClash): Promise<ReadonlyMap<string, string>>;
  /** The files of the record, which a task's diff leaves out. */
  readonly artifacts: readonly string[];
}

export interface PendingCommit {
  readonly call: Call;
  readonly message: string;
  readonly files: readonly FileStatus[];
}

/** Refuses a commit by throwing, or returns notes for the reply. It runs under the write lock, so it must not write. */
export type CommitHook = (pending: PendingCommit) => Promise<readonly string[]>;
