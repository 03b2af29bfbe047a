import type { Call, Caller, Principal } from "../../../base/caller.js";
import type { CheckedPath } from "../../workspace/checked-path.js";
import type { PathHistory } from "../history/path-history.js";
import type { Capture } from "./capture.js";
import type { ChangeOptions, ChangeResult, Plan } from "./draft.js";
import type {
  ChangeDetail,
  DiffPosition,
  HistoryPage,
  HistoryQuery,
  PurgeQuery,
  ReadVersion,
  Space,
} from "./history.js";
import type { Amender, Archive, Gate, Guard, Listener, Preparer } from "./plug-ins.js";

/** The two ways to change the workspace. `Changes` takes the lock for them, and `Exclusive` holds it already. */
export interface Writer {
  /**
   * Plans a change and lands it whole or not at all. Once this resolves, the change survives a crash. The result is
   * kept under `call.requestKey`, and a repeat gets it without running the plan.
   */
  apply<T>(call: Call, options: ChangeOptions, plan: Plan<T>): Promise<ChangeResult<T>>;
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

/** Finishes or takes back interrupted work. `data` has been through JSON. The intent is done once this resolves. */
export type Recovery = (data: unknown, held: Exclusive) => Promise<void>;

export interface UndoRequest extends ChangeOptions {
  readonly changeId?: string;
  /** Narrows the change. Alone, it means the last change to this path that is not undone yet. */
  readonly path?: string;
}

/** Every write to the workspace, and the record of them. */
export interface Changes extends Writer {
  /** Holds the write lock, after recovery, for as long as `work` runs. The call's signal ends only the wait. */
  exclusive<T>(call: Call, work: (held: Exclusive) => Promise<T>): Promise<T>;
  undo(call: Call, request: UndoRequest): Promise<ChangeResult>;

  /** The first result of this request, if it is a repeat: `apply`'s, or whatever was given to `remember`. */
  recall<T>(call: Call): T | undefined;
  /** Durably keeps a result under `call.requestKey`, in place of any other. Does nothing without a key. */
  remember(call: Call, result: unknown): Promise<void>;

  /** Notes a read, in memory. Given the whole file's `bytes`, a later CONFLICT can show a person's edit as a diff. */
  noteRead(caller: Caller, path: CheckedPath, sight: ReadVersion, bytes?: Uint8Array): void;
  /** What the caller last saw of a file. It may be of an older version, so compare the hash. */
  readVersionOf(caller: Caller, path: CheckedPath): ReadVersion | undefined;

  addGate(gate: Gate): void;
  addGuard(guard: Guard): void;
  addPreparer(preparer: Preparer): void;
  addAmender(amender: Amender): void;
  /** It hears of captured changes too. */
  addListener(listener: Listener): void;
  setArchive(archive: Archive): void;
  addRecovery(kind: string, recovery: Recovery): void;
  /** Runs the recoveries that are due now, rather than at the next write or within a second. */
  recover(): Promise<void>;

  /** The position of the latest change, or 0. */
  position(): number;
  readonly pathHistory: PathHistory;
  history(principal: Principal, query: HistoryQuery): Promise<HistoryPage>;
  detail(
    principal: Principal,
    changeId: string,
    options?: { path?: string; from?: DiffPosition },
  ): Promise<ChangeDetail>;
  space(): Space;
  /** Drops what has outlived its retention. It also runs by itself, hourly. */
  expire(): Promise<void>;
  /** Forgets changes and their content for good, and says how much that freed. For the owner only. */
  purge(query: PurgeQuery): Promise<Space>;
  close(): Promise<void>;
}
