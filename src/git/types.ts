import type { Call } from "../base/caller.js";
import type { Identity } from "../base/identity.js";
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
export interface RepositorySelector {
  /** The caller's `repo` argument. */
  readonly repo?: string | undefined;
  /** Without `repo`, the repository that holds this path. */
  readonly path?: CheckedPath | undefined;
}

export type StatusKind = "added" | "modified" | "deleted" | "renamed" | "untracked" | "conflicted";

export interface FileStatus {
  readonly path: string;
  readonly status: StatusKind;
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

export interface StatusEntry extends FileStatus {
  /** Whether the file on disk differs from git's index. */
  readonly unstaged: boolean;
}

/** All that git reports, including files that the caller may not read. */
export interface RawStatus extends Omit<Status, "files" | "notes"> {
  readonly entries: readonly StatusEntry[];
  /** The outermost files and folders that an ignore rule matches. */
  readonly ignored?: readonly string[];
  /** Set if there are folders that git may not look into. */
  readonly isPartial?: boolean;
}

export interface UncommittedFile {
  readonly path: string;
  /** Whose work it is. Absent when that was done outside Baton. */
  readonly author: Identity | undefined;
  /** Where the author's change is in the journal. */
  readonly position?: number | undefined;
}

/** Files that an operation is to leave alone. */
export interface Exclusion {
  readonly paths: readonly string[];
  /** Completes "Left out, …" in the reply. */
  readonly why: string;
}

export interface CommitMessage {
  readonly message: string;
  /** Undefined values are dropped, and a list repeats its key. */
  readonly trailers?: Readonly<Record<string, string | readonly string[] | undefined>>;
}

/** A commit that another has to match, in all files but some. */
export interface ExpectedFiles {
  readonly commit: string;
  readonly except: readonly string[];
}

export interface CommitRequest extends CommitMessage {
  /** The files to take, if they have changed. The rest is `not selected`. */
  readonly paths: ReadonlySet<string>;
  /** Files that stay out as `claimed`, even when they are among `paths`. */
  readonly claimed?: readonly Exclusion[];
  /** Spares reading the status again, if it was read under the same hold of the lock. */
  readonly status?: RawStatus;
  /** The same for what `selectFiles` made of that status. */
  readonly selection?: CommitSelection | undefined;
  /** False spares a look at every file, which only makes later statuses quicker. */
  readonly refreshesIndex?: boolean;
  /** False skips the `CommitHook`s. */
  readonly runHooks?: boolean;
  /** Commits although no file changed, so that the trailers are on record. */
  readonly allowEmpty?: boolean;
  /** Throws `Outdated`, and commits nothing, unless the commit would match this. */
  readonly expected?: ExpectedFiles | undefined;
}

export type LeftOutReason = "not selected" | "secret" | "role" | "claimed" | "filter" | "nested repository" | "name";

export interface LeftOut {
  readonly path: string;
  readonly reason: LeftOutReason;
}

export interface CommitSelection {
  readonly chosen: readonly StatusEntry[];
  readonly leftOut: readonly LeftOut[];
  readonly notes: readonly string[];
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
  readonly message: string;
}

/** The files as they stood at one moment, as far as git does not ignore them. */
export interface WorkTreeSnapshot {
  /** The files that were uncommitted then. Git does not hold their content, so a caller that needs it must copy it. */
  readonly uncommitted: readonly string[];
  /** The commit that holds all the others. Null before the first. */
  readonly commit: string | null;
}

export interface PendingCommit {
  readonly call: Call;
  readonly message: string;
  readonly files: readonly FileStatus[];
}

/** Refuses a commit by throwing, or returns notes for the reply. It runs under the write lock, so it must not write. */
export type CommitHook = (pending: PendingCommit) => Promise<readonly string[]>;
