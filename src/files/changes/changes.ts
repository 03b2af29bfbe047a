import { LRUCache } from "lru-cache";
import type { Call, Caller, Principal } from "../../base/caller.js";
import { type Clock, HOUR, MINUTE, SECOND } from "../../base/clock.js";
import { startTime } from "../../base/duration.js";
import { BatonError } from "../../base/errors.js";
import type { Log } from "../../base/log.js";
import { isWithin } from "../../base/paths.js";
import { withBackupLock } from "../../base/store/locks.js";
import { isDiskFull } from "../../base/store/sqlite.js";
import type { Store } from "../../base/store/store.js";
import type { CheckedPath } from "../workspace/checked-path.js";
import { checkMount, type Presence } from "../workspace/presence.js";
import type { Workspace } from "../workspace/workspace.js";
import { type BatchParts, type ChangeOutcome, GroupCommit } from "./applying/group-commit.js";
import { Intents } from "./applying/intents.js";
import { CrossesVolumes } from "./applying/phase-writer.js";
import { recoverChanges } from "./applying/recovery.js";
import { runAmenders } from "./capture/amendment.js";
import { type CaptureParts, CaptureSnapshot, type CaptureStart } from "./capture/snapshot.js";
import { type ReadVersion, ReadVersions } from "./conflicts/read-versions.js";
import { History } from "./history/history.js";
import { PathHistory } from "./history/path-history.js";
import { Retention } from "./history/retention.js";
import { type Timeline, timelinesOf } from "./history/timelines.js";
import type {
  ChangeDetail,
  DetailPosition,
  HistoryPage,
  HistoryQuery,
  Purged,
  PurgeQuery,
  Space,
} from "./history/types.js";
import { PlanAgain, UndoBy, type UndoByRequest } from "./history/undo-by.js";
import type { UndoParts } from "./history/undo-parts.js";
import { Undo, type UndoRequest } from "./history/undo.js";
import { Interference } from "./interference.js";
import { Journal, type UndonePath } from "./journal/journal.js";
import { Requests } from "./journal/requests.js";
import { FileBudget } from "./planning/file-budget.js";
import { type ChangeRequest, Planner } from "./planning/planner.js";
import type * as Api from "./types.js";
import { Upkeep } from "./upkeep.js";

export type * from "./types.js";
export type * from "./history/types.js";
export type { CaptureStart } from "./capture/snapshot.js";
export type { Moment, Timeline } from "./history/timelines.js";

/** How long a read may be known only to the process that served it. */
const SAVE_READS_MS = 50;
const MOST_CACHED_HASHES = 50_000;
const MOST_ATTEMPTS = 4;

export interface ChangeParts {
  readonly settings: {
    readonly readOnly: boolean;
    readonly historyDays: number;
    readonly filesPerHour: number;
    readonly defaultEncoding?: string;
  };
  readonly workspace: Workspace;
  readonly presence: Presence;
  readonly store: Store;
  readonly clock: Clock;
  readonly log: Log;
}

export async function openChanges(parts: ChangeParts): Promise<Changes> {
  const changes = new Changes(parts);
  await changes.start();
  return changes;
}

/** Every write to the workspace, and the record of them. It owns the write lock. */
export class Changes implements Api.Writer {
  readonly pathHistory: PathHistory;
  private readonly parts: BatchParts & CaptureParts;
  private readonly readOnly: boolean;
  private readonly presence: Presence;
  private readonly queue: GroupCommit;
  private readonly intents: Intents;
  private readonly changeHistory: History;
  private readonly undoParts: UndoParts;
  private readonly clock: Clock;
  private readonly retention: Retention;
  private readonly upkeep: Upkeep;
  private readonly gates: Api.Gate[] = [];
  private readonly amenders: Api.Amender[] = [];
  private readonly listeners: Api.Listener[] = [];

  constructor({ settings, workspace, presence, store, clock, log }: ChangeParts) {
    const { defaultEncoding, filesPerHour } = settings;
    const { mounts } = workspace;
    const journal = new Journal(store, mounts, clock);
    const { blobs } = journal;
    const requests = new Requests(store, clock);
    const pathHistory = new PathHistory(store);
    const saveReads = (): void => readVersions.saveIfChanged();
    const readVersions: ReadVersions = new ReadVersions(store, clock, () =>
      this.upkeep.schedule(saveReads, SAVE_READS_MS),
    );
    const budget = filesPerHour > 0 ? new FileBudget(store, clock, filesPerHour) : undefined;
    const planner = new Planner({ workspace, readVersions, pathHistory, blobs, budget, defaultEncoding });
    // An undo resolves no path, and would otherwise write into the bare mount point of a disk that is away.
    planner.guards.push(async ({ files }) => {
      for (const mount of mounts.others)
        if (files.some(({ path }) => isWithin(mount.name, path))) await checkMount(mount);
      return undefined;
    });
    const hashes: CaptureParts["hashes"] = new LRUCache({ maxSize: MOST_CACHED_HASHES, sizeCalculation: () => 1 });
    this.parts = { workspace, mounts, journal, blobs, requests, readVersions, planner, hashes, log, defaultEncoding };
    this.pathHistory = pathHistory;
    this.readOnly = settings.readOnly;
    this.presence = presence;
    this.queue = new GroupCommit(this.parts, (work) => this.withLock(work));
    this.intents = new Intents(store, clock, log);
    this.changeHistory = new History(journal, pathHistory, defaultEncoding);
    this.undoParts = { journal, history: this.changeHistory, pathHistory };
    this.clock = clock;
    this.retention = new Retention(journal, pathHistory, clock, settings.historyDays);
    this.upkeep = new Upkeep(log);
  }

  /** Completes what a crash left half done, and starts the background chores. */
  async start(): Promise<void> {
    const { journal, log } = this.parts;
    try {
      await this.recover();
    } catch (error) {
      // Reading must stay possible whatever is wrong. Every write tries again, and says why it cannot.
      log.error({ err: error }, "Recovery failed");
    }
    this.upkeep.schedule(() => this.recover(), SECOND, SECOND);
    this.upkeep.schedule(() => journal.settleApplied(), SECOND, SECOND);
    this.upkeep.schedule(() => this.expire(), MINUTE, HOUR);
  }

  apply<T>(call: Call, options: Api.ChangeOptions, plan: Api.ChangePlan<T>): Promise<Api.ChangeResult<T>> {
    return this.submit(call, options, plan);
  }

  capture(call: Call, paths: Iterable<string>): Promise<Api.Capture> {
    return this.startCapture(call, paths, (work) => this.withLock(work));
  }

  /** Runs the gates and the guards on what another program is about to write. */
  async vet(call: Call, files: readonly Api.PlannedFile[]): Promise<void> {
    await this.gated(call, () => this.parts.planner.runGuards({ call, files, force: false, dryRun: false }))();
  }

  /** Like `capture`, for a program that Baton does not run. Any process can finish it, with `finishCapture`. */
  async beginCapture(call: Call, paths: Iterable<string>): Promise<CaptureStart> {
    return (await this.snapshotOf(call, paths)).save();
  }

  /** Journals what differs from a capture's start, as one change for each author. */
  async finishCapture(
    call: Call,
    start: CaptureStart,
    others: Iterable<Api.CaptureCandidate> | AsyncIterable<Api.CaptureCandidate>,
    authorOf: Api.Attribution,
  ): Promise<{ changes: Api.AppliedChange[]; notes: string[] }> {
    const snapshot = new CaptureSnapshot(this.parts, call, start);
    await snapshot.addCandidates(others);
    const { changes, gaps: notes } = await this.withLock(() => snapshot.recordBy(authorOf));
    for (const change of changes) notes.push(...(await this.tellListeners(change)));
    return { changes, notes };
  }

  /** Holds the write lock, after recovery, for as long as `work` runs. The call's signal ends only the wait. */
  exclusive<T>(call: Call, work: (held: Api.Exclusive) => Promise<T>): Promise<T> {
    const gatedWork = this.gated(call, async () => {
      const start = this.position();
      try {
        return await work(this.held());
      } catch (error) {
        const hasBegun = (): boolean => this.position() > start || this.intents.due().length > 0;
        throw isDiskFull(error) && hasBegun() ? filledUpMidway(error) : error;
      }
    });
    return this.withLock(gatedWork, call.signal);
  }

  undo(call: Call, request: UndoRequest): Promise<Api.ChangeResult<UndonePath[]>> {
    return this.submit(call, request, (draft) => new Undo(this.undoParts, draft).plan(request));
  }

  /** Takes back all that one agent did. The value names the steps whose effect it removes, for `timelines`. */
  async undoBy(call: Call, request: UndoByRequest): Promise<Api.ChangeResult<UndonePath[]>> {
    const start = request.since === undefined ? 0 : startTime(request.since, this.clock.now());
    for (const clashing = new Set<string>(); ;) {
      try {
        return await this.submit(call, request, (draft) =>
          new UndoBy(this.undoParts, draft, request, clashing).plan(start),
        );
      } catch (error) {
        if (!(error instanceof PlanAgain)) throw error;
      }
    }
  }

  timelines(marked: readonly UndonePath[]): Promise<Timeline[]> {
    return timelinesOf(this.parts.journal, marked);
  }

  /** The first result of this request, if it is a repeat: `apply`'s, or whatever was given to `remember`. */
  recall<T>(call: Call): T | undefined {
    return this.parts.requests.recall(call);
  }

  /** Durably keeps a result under `call.requestKey`, in place of any other. Does nothing without a key. */
  remember(call: Call, result: unknown): Promise<void> {
    return this.parts.requests.keepDurably(call, result);
  }

  /** Notes a read, in memory. Given the whole file's `bytes`, a later CONFLICT can show a person's edit as a diff. */
  noteRead(caller: Caller, path: CheckedPath, version: ReadVersion, bytes?: Uint8Array): void {
    this.parts.readVersions.read(caller, path.realRelative, version, bytes);
  }

  readonly latestReads: ReadVersions["latest"] = (...query) => this.parts.readVersions.latest(...query);
  readonly addGate = (gate: Api.Gate): void => void this.gates.push(gate);
  readonly addGuard = (guard: Api.Guard): void => void this.parts.planner.guards.push(guard);
  readonly addPreparer = (preparer: Api.Preparer): void => void this.parts.planner.preparers.push(preparer);
  readonly addAmender = (amender: Api.Amender): void => void this.amenders.push(amender);
  readonly addListener = (listener: Api.Listener): void => void this.listeners.push(listener);
  readonly addRecovery = (kind: string, recovery: Api.Recovery): void => this.intents.register(kind, recovery);
  readonly setArchive = (archive: Api.Archive): void => void (this.retention.archive = archive);

  /** Runs the recoveries that are due now, rather than at the next write or within a second. */
  async recover(): Promise<void> {
    const { journal } = this.parts;
    journal.noteBoot();
    const isDue = journal.interrupted().length > 0 || this.intents.due().length > 0;
    if (isDue && !this.readOnly) await this.withLock(async () => {}, this.upkeep.signal);
  }

  /** The position of the latest change, or 0. */
  position(): number {
    return this.parts.journal.position();
  }

  history(principal: Principal, query: HistoryQuery): Promise<HistoryPage> {
    return this.changeHistory.list(this.parts.workspace.as(principal), query);
  }

  detail(principal: Principal, id: string, part: { path?: string; from?: DetailPosition } = {}): Promise<ChangeDetail> {
    return this.changeHistory.detail(this.parts.workspace.as(principal), id, part.path, part.from);
  }

  space(): Space {
    return this.retention.space();
  }

  /** Drops what has outlived its retention. It also runs by itself, hourly. */
  async expire(): Promise<void> {
    await this.presence.check();
    this.parts.requests.expire();
    this.parts.readVersions.trim();
    await this.parts.journal.settleApplied();
    if (!this.readOnly) await this.retention.expire((work) => this.withLockToRemove(work, this.upkeep.signal));
  }

  /** Forgets changes and their content for good, and says how much that freed. For the owner only. The signal ends only the wait. */
  purge(query: PurgeQuery, signal?: AbortSignal): Promise<Purged> {
    const { path = "." } = query;
    const { journal, mounts } = this.parts;
    const spellings = new Set([path, ...this.pathHistory.spellingsOf(path, mounts.mountOf(path).naming)]);
    const last = journal.position();
    return this.withLockToRemove(async () => {
      await journal.settleApplied();
      return this.retention.purge([...spellings], last, query);
    }, signal);
  }

  async close(): Promise<void> {
    await this.upkeep.stop();
    await this.queue.drain();
    this.parts.readVersions.saveIfChanged();
    await this.parts.journal.settleApplied();
  }

  /** Takes the write lock, and first finishes what its last holder left. */
  private withLock<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.parts.journal.store.lock.hold(async () => {
      await this.presence.checkForWriting();
      await recoverChanges(this.parts);
      await this.intents.recover(() => this.held());
      return work();
    }, signal);
  }

  /** Waits for any backup before it takes the write lock, so that writes go on meanwhile. */
  private withLockToRemove<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return withBackupLock(this.parts.journal.store.folder, () => this.withLock(work, signal), signal);
  }

  /** The writer for whoever holds the lock. Its queue does not take the lock again. */
  private held(): Api.Exclusive {
    const queue = new GroupCommit(this.parts, (work) => recoverChanges(this.parts).then(work));
    return {
      apply: (call, options, plan) => this.submit(call, options, plan, queue),
      capture: (call, paths) => this.startCapture(call, paths, (work) => queue.drain().then(work)),
      intend: (kind, data) => this.intents.intend(kind, data),
    };
  }

  /** Queues a change, and plans it again if another program interferes or a rename turns out to cross volumes. */
  private async submit<T>(
    call: Call,
    options: Api.ChangeOptions,
    plan: ChangeRequest<T>["plan"],
    queue = this.queue,
  ): Promise<Api.ChangeResult<T>> {
    const { planner, requests } = this.parts;
    const takesLock = queue === this.queue && !options.dryRun;
    const request: ChangeRequest<T> = {
      call,
      options,
      plan: takesLock ? this.gated(call, plan) : plan,
      mayRename: true,
    };
    if (options.dryRun) return (await planner.propose(request)).result;
    if ((options.planAhead || planner.preparers.length > 0) && takesLock && requests.recall(call) === undefined) {
      await planner.planAhead(request);
    }
    const amenders = takesLock ? this.amenders : [];
    for (let attempt = 1; ; attempt++) {
      try {
        const outcome = await queue.submit(request);
        return await this.announce(await runAmenders(this.parts, amenders, (work) => this.withLock(work), outcome));
      } catch (error) {
        if (error instanceof CrossesVolumes && request.mayRename) request.mayRename = false;
        else if (!(error instanceof Interference) || attempt >= MOST_ATTEMPTS) throw error;
      }
    }
  }

  private async snapshotOf(call: Call, paths: Iterable<string>): Promise<CaptureSnapshot> {
    // A replay after a power cut must not undo what the command goes on to write.
    await this.parts.journal.settleApplied();
    const snapshot = new CaptureSnapshot(this.parts, call);
    await snapshot.keep(paths);
    return snapshot;
  }

  private async startCapture(call: Call, paths: Iterable<string>, withLock: Api.WithLock): Promise<Api.Capture> {
    const snapshot = await this.snapshotOf(call, paths);
    return {
      finish: async (others = []) => {
        await snapshot.addCandidates(others);
        return this.announce(await withLock(() => snapshot.record()));
      },
    };
  }

  private gated<Args extends unknown[], T>(call: Call, work: (...args: Args) => Promise<T>): typeof work {
    return async (...args) => {
      for (const gate of this.gates) gate(call);
      return work(...args);
    };
  }

  /** Tells the listeners of a change, and adds their notes to its result. */
  private async announce<T>({ result, applied }: ChangeOutcome<T>): Promise<Api.ChangeResult<T>> {
    if (applied === undefined || this.listeners.length === 0) return result;
    return { ...result, notes: [...result.notes, ...(await this.tellListeners(applied))] };
  }

  private async tellListeners(applied: Api.AppliedChange): Promise<string[]> {
    const notes = [];
    for (const listener of this.listeners) {
      try {
        notes.push(...((await listener(applied)) ?? []));
      } catch (error) {
        this.parts.log.error({ err: error, changeId: applied.changeId }, "A listener failed after a change");
      }
    }
    return notes;
  }
}

/** Work of several steps may already have written files or made a commit, so to say "try again" would repeat it. */
function filledUpMidway(cause: unknown): BatonError {
  return new BatonError(
    "IO_FAILED",
    "The disk that holds Baton's state is full. The call had begun, and once there is room Baton will complete it or take it back.",
    "Ask the owner to free some space. A minute later, see whether it took effect before you try again.",
    { cause },
  );
}
