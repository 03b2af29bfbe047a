import type { Access, CheckedPath } from "../../workspace/checked-path.js";
import type { ResolveOptions } from "../../workspace/workspace.js";

/** A caller's spelling of a path, or one that is resolved already. Resolving before `apply` keeps the lock short. */
export type Target = string | CheckedPath;

export interface DraftEntry {
  readonly kind: "file" | "folder" | "link";
  readonly size: number;
  /** The permission bits. */
  readonly mode: number;
}

export interface DraftFile {
  readonly path: CheckedPath;
  /** Shared with the draft, so never change it in place. */
  readonly bytes: Buffer;
  /** In the short form that callers know. */
  readonly hash: string;
}

/**
 * What an operation rests on. `whole` replaces all of the file and `lines` goes by line number, so both are a CONFLICT
 * when the file changed since the caller saw it. `context` carries its own proof, as a text to replace does.
 */
export type Basis = "whole" | "lines" | "context";

export interface Expectation {
  /** The file's hash before the call. A match passes the stale-write check, and anything else is a CONFLICT. */
  readonly expectedHash?: string;
  /** By default `whole` for writing and deleting, and `context` for the rest. */
  readonly basis?: Basis;
}

export interface WriteOptions extends Expectation {
  /** Permission bits. By default a file keeps its own. */
  readonly mode?: number;
}

export interface TransferOptions extends Expectation {
  /** Lets the source replace what is at the destination. */
  readonly overwrite?: boolean;
}

/**
 * The workspace as it will be, held in memory, with the caller's rights. Each operation sees the earlier ones, and makes
 * missing parent folders. One that throws leaves the draft as it was, so a plan may go on to collect more failures.
 * Await each before the next. Reading, writing and appending follow a link. The rest act on the link itself.
 */
export interface Draft {
  /** Whether the caller asked to pass GUARDED. */
  readonly force: boolean;
  resolve(input: string, access: Access, options?: ResolveOptions): Promise<CheckedPath>;
  /** Undefined when nothing is there. */
  stat(target: Target, options?: ResolveOptions): Promise<DraftEntry | undefined>;
  /** Throws NOT_FOUND, or TOO_LARGE past the limit for a file to edit. */
  read(target: Target): Promise<DraftFile>;
  readIfPresent(target: Target): Promise<DraftFile | undefined>;
  /** The first or last bytes of a file of any size, as for telling its encoding before appending. */
  peek(target: Target, end: "head" | "tail", length: number): Promise<Buffer>;
  /** Makes only the check that a write would. It puts a CONFLICT ahead of errors that stale input would cause. */
  expect(target: Target, expectation: Expectation): Promise<void>;
  write(target: Target, bytes: Uint8Array, options?: WriteOptions): Promise<void>;
  /** Creates the file if need be. */
  append(target: Target, bytes: Uint8Array, options?: Expectation): Promise<void>;
  /** A file, a link, or a folder with all that it holds. */
  delete(target: Target, options?: Expectation): Promise<void>;
  /** Removes the folders above a path that the draft has taken away, as far as they are empty now. */
  prune(target: Target): Promise<void>;
  /** Does nothing when the folder exists. */
  mkdir(target: Target): Promise<void>;
  /** Puts a symbolic link in place of a file or link, as when restoring one from git. */
  link(target: Target, linkTarget: string): Promise<void>;
  move(source: Target, destination: Target, options?: TransferOptions): Promise<void>;
  copy(source: Target, destination: Target, options?: TransferOptions): Promise<void>;
  /** Adds a sentence to the result's notes. */
  note(text: string): void;
}

/**
 * Builds a change. It may run more than once, so it must have no effect but on the draft. It runs under the write lock:
 * do slow work first, and check it here by hash. What it returns must survive JSON.
 */
export type Plan<T> = (draft: Draft) => Promise<T>;

export interface ChangeOptions {
  readonly dryRun?: boolean;
  readonly force?: boolean;
  /** Runs the plan once before the lock as well, so that it can do its slow work there and remember the results. */
  readonly planAhead?: boolean;
}

export interface ChangedFile {
  readonly path: string;
  /** Null for what is no longer there, and for a folder or a link. */
  readonly hash: string | null;
  readonly action: "created" | "changed" | "deleted" | "moved";
  /** Where a moved file or folder was. */
  readonly from?: string;
}

export interface ChangeResult<T = void> {
  /** Null after a dry run, and when nothing differed. */
  readonly changeId: string | null;
  /** As many as fit in a reply. A note says so when that is not all. */
  readonly files: readonly ChangedFile[];
  readonly fileCount: number;
  readonly diff: string;
  readonly notes: readonly string[];
  readonly dryRun: boolean;
  /** What the plan returned. */
  readonly value: T;
}
