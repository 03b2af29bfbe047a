import type { Call } from "../../../base/caller.js";

export interface PlannedFile {
  /** The workspace's name for the real location. A move gives two: one deleted and one created. */
  readonly path: string;
  /** A `folder` that is moved stands for all that it holds. */
  readonly kind: "file" | "folder" | "link";
  readonly action: "created" | "changed" | "deleted";
  /** The content, where the plan read or wrote it whole. */
  readonly before?: Buffer;
  readonly after?: Buffer;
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
 * Refuses a call by throwing when its turn at the lock comes, in `apply`, `undo` and `exclusive`. It is not asked again
 * within `exclusive`, nor for a dry run, a capture or a recovery, so work that has begun is never stopped half way.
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

/** May rewrite a landed change's files on disk. It runs under the lock, so it overwrites nobody's next change. */
export type Amendment = () => Promise<Notes>;

/** Asked after each `apply` outside `exclusive`, ahead of the listeners. What its work rewrites joins the change. */
export type Amender = (change: AppliedChange) => Amendment | undefined;

/** Runs once a change has landed and `apply` has freed the lock. It may return notes. A failure is only logged. */
export type Listener = (change: AppliedChange) => Notes | Promise<Notes>;

export interface Version {
  readonly path: string;
  readonly size: number;
  read(): AsyncIterable<Uint8Array>;
}

/** Says for each version whether it is safe elsewhere, as in git, so that the journal may let it expire. */
export type Archive = (versions: readonly Version[]) => Promise<readonly boolean[]>;
