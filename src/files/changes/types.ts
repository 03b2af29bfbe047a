// What other folders program against: the draft that a plan edits, the result of a change, and the plug-in points.
import type { Call, Caller } from "../../base/caller.js";
import type { Access, CheckedPath } from "../workspace/checked-path.js";
import type { ResolveOptions } from "../workspace/workspace.js";
import type { ReadVersion } from "./conflicts/read-versions.js";
import type { Content } from "./journal/content.js";

/** A caller's spelling of a path, or one that is resolved already. Resolving before `apply` keeps the lock short. */
export type DraftPath = string | CheckedPath;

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
  /** The short hash, which is the one that callers see. */
  readonly hash: string;
}

/**
 * What an operation assumes about a file. `whole` replaces all of it and `lines` goes by line number, so both are a
 * CONFLICT when the file changed since the caller read it. `context` quotes the text that it changes, so it never is.
 */
export type EditBasis = "whole" | "lines" | "context";

export interface Expectation {
  /** The file's hash before the call. A match passes the stale-write check, and anything else is a CONFLICT. */
  readonly expectedHash?: string;
  /** By default `whole` for writing and deleting, and `context` for the rest. */
  readonly basis?: EditBasis;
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
 * The workspace as it will be, held in memory, with the caller's rights. Each operation sees the earlier ones, and
 * makes missing parent folders. One that throws leaves the draft as it was, so a plan may go on to collect more
 * failures. Await each before the next. Reading, writing and appending follow a link. The rest act on the link itself.
 */
export interface Draft {
  /** Whether the caller asked to pass GUARDED. */
  readonly force: boolean;
  resolve(input: string, access: Access, options?: ResolveOptions): Promise<CheckedPath>;
  /** Undefined when nothing is there. */
  stat(target: DraftPath, options?: ResolveOptions): Promise<DraftEntry | undefined>;
  /** Throws NOT_FOUND, or TOO_LARGE past the limit for a file to edit. */
  read(target: DraftPath): Promise<DraftFile>;
  readIfPresent(target: DraftPath): Promise<DraftFile | undefined>;
  /** The first bytes of a file of any size, as for telling its encoding before appending. */
  peek(target: DraftPath, length: number): Promise<Buffer>;
  /** Runs a write's stale-write check alone, so that a CONFLICT comes before errors that stale input would cause. */
  expect(target: DraftPath, expectation: Expectation): Promise<void>;
  /** What the caller last saw of a file. It may be of an older version, so compare the hash. */
  readVersionOf(path: CheckedPath): ReadVersion | undefined;
  write(target: DraftPath, bytes: Uint8Array, options?: WriteOptions): Promise<void>;
  /** Creates the file if need be. */
  append(target: DraftPath, bytes: Uint8Array, options?: Expectation): Promise<void>;
  /** A file, a link, or a folder with all that it holds. */
  delete(target: DraftPath, options?: Expectation): Promise<void>;
  /** Removes the folders above a path that the draft has taken away, as far as they are empty now. */
  prune(target: DraftPath): Promise<void>;
  /** Does nothing when the folder exists. */
  mkdir(target: DraftPath): Promise<void>;
  /** Puts a symbolic link in place of a file or link, as when restoring one from git. */
  link(target: DraftPath, linkTarget: string): Promise<void>;
  move(source: DraftPath, destination: DraftPath, options?: TransferOptions): Promise<void>;
  copy(source: DraftPath, destination: DraftPath, options?: TransferOptions): Promise<void>;
  /** Adds a sentence to the result's notes. */
  note(text: string): void;
}

/**
 * Builds a change. It may run more than once, so it must have no effect but on the draft. It runs under the write lock:
 * do slow work first, and check it here by hash. What it returns must survive JSON.
 */
export type ChangePlan<T> = (draft: Draft) => Promise<T>;

export interface ChangeOptions {
  readonly dryRun?: boolean;
  readonly force?: boolean;
  /** Runs the plan once before the lock as well, so that it can do its slow work there and remember the results. */
  readonly planAhead?: boolean;
  /** For a result that nobody is shown. Of a small change to a large file, the diff is the costliest part. */
  readonly withoutDiff?: boolean;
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
  readonly diffTruncated?: true;
  readonly notes: readonly string[];
  readonly dryRun: boolean;
  /** What the plan returned. */
  readonly value: T;
}

/** What a path held before git or a command ran. */
export type FormerContent =
  | { readonly kind: "file"; readonly content: Uint8Array | AsyncIterable<Uint8Array>; readonly mode?: number }
  | { readonly kind: "link"; readonly target: string };

export interface CaptureCandidate {
  /** A workspace name, as git or a walk gives it. */
  readonly path: string;
  /** Absent when there was nothing. */
  readonly before?: FormerContent;
}

/** Journals what git or a command writes for itself. One that is never finished needs no cleaning up. */
export interface Capture {
  /**
   * Compares the paths kept at the start, and these others, with the disk, and journals what differs as one change.
   * It leaves out closed paths, and what other calls changed through Baton meanwhile. A candidate's content is read
   * before the next candidate is asked for.
   */
  finish(others?: Iterable<CaptureCandidate> | AsyncIterable<CaptureCandidate>): Promise<ChangeResult>;
}

/**
 * Gives the author of a file's change, or undefined to leave the file out.
 * @param latest The file was changed at this time or earlier, by the system's clock.
 */
export type Attribution = (path: string, latest: number) => Caller | undefined;

/** The two ways to change the workspace. `Changes` takes the lock for them, and `Exclusive` holds it already. */
export interface Writer {
  /**
   * Plans a change and applies it whole or not at all. Once this resolves, the change survives a crash. The result is
   * kept under `call.requestKey`, and a repeat gets it without running the plan.
   */
  apply<T>(call: Call, options: ChangeOptions, plan: ChangePlan<T>): Promise<ChangeResult<T>>;
  /**
   * Call this before git or a command writes. It keeps the present content of `paths`, which should be those that
   * could not be had afterwards, such as git's modified and untracked files. No lock is held until `finish`.
   */
  capture(call: Call, paths: Iterable<string>): Promise<Capture>;
}

export interface Intent {
  /** Replaces the data, durably. */
  update(data: unknown): Promise<void>;
  done(): void;
}

/**
 * The write lock, held. Within it use only this writer, since `Changes` would wait for the lock for ever. Its `apply`
 * keeps results by `requestKey` too, so pass a call without one to all but the apply that completes the request.
 */
export interface Exclusive extends Writer {
  /** Durably notes work about to start. Unless it is `done`, the lock's next holder runs the recovery for its kind. */
  intend(kind: string, data: unknown): Promise<Intent>;
}

/** Runs work while the write lock is held. */
export type WithLock = <T>(work: () => Promise<T>) => Promise<T>;

/** Finishes or takes back interrupted work. `data` has been through JSON. The intent is done once this resolves. */
export type Recovery = (data: unknown, held: Exclusive) => Promise<void>;

export interface PlannedFile {
  /** The workspace's name for the real location. A move gives two: one deleted and one created. */
  readonly path: string;
  /** A `folder` that is moved stands for all that it holds. */
  readonly kind: "file" | "folder" | "link";
  readonly action: "created" | "changed" | "deleted";
  /** The content, where the plan read or wrote it whole. */
  readonly before?: Buffer;
  readonly after?: Buffer;
  /** The new content wherever it is, as in the journal for an undo. Absent for a move. */
  readonly content?: Content;
}

export interface PlannedChange {
  readonly call: Call;
  readonly force: boolean;
  readonly dryRun: boolean;
  readonly files: readonly PlannedFile[];
}

export interface AppliedChange extends PlannedChange {
  readonly changeId: string;
}

type Notes = readonly string[] | undefined;

/**
 * Refuses a call by throwing once the call has the lock, in `apply`, `undo` and `exclusive`. It is not asked again
 * within `exclusive`, nor for a dry run, a capture or a recovery, so work that has begun is never stopped half way.
 * It may be asked before the lock too, so it must have no side effects.
 */
export type Gate = (call: Call) => void;

/** Refuses a change by throwing, or returns notes. It runs under the lock, for dry runs too, so it must be quick. */
export type Guard = (change: PlannedChange) => Notes | Promise<Notes>;

export interface Preparation {
  /** Content to write in place of a file's `after`, by path. */
  readonly rewrites?: ReadonlyMap<string, Uint8Array>;
  readonly notes?: readonly string[];
}

/**
 * Slow work on a planned change, such as a formatter or a hook that may refuse it by throwing. It runs before the lock,
 * and again under it only if the plan then comes out differently. Each sees the rewrites of the earlier ones.
 */
export type Preparer = (change: PlannedChange) => Promise<Preparation | undefined>;

/** May rewrite an applied change's files on disk. It runs under the lock, so it overwrites nobody's next change. */
export type Amendment = () => Promise<Notes>;

/** Asked after each `apply` outside `exclusive`, ahead of the listeners. What its work rewrites joins the change. */
export type Amender = (change: AppliedChange) => Amendment | undefined;

/** Runs once a change is applied or captured, and its lock is freed. It may return notes. A failure is only logged. */
export type Listener = (change: AppliedChange) => Notes | Promise<Notes>;

export interface Version {
  readonly path: string;
  readonly size: number;
  read(): AsyncIterable<Uint8Array>;
}

/** Says for each version whether it is safe elsewhere, as in git, so that the journal may let it expire. */
export type Archive = (versions: readonly Version[]) => Promise<readonly boolean[]>;
