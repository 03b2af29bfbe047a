import { extend } from "../../../base/collections.js";
import { BatonError } from "../../../base/errors.js";
import { ancestorsOf, foldPath } from "../../../base/paths.js";
import type { ReadVersions } from "../conflicts/read-versions.js";
import type { NewChange, RecordedChange } from "../journal/journal.js";
import type { PendingBlobs } from "../journal/pending-blobs.js";
import type { Requests } from "../journal/requests.js";
import { isReplayable, isSwap } from "../journal/steps.js";
import type { ChangeRequest, Planner, ProposedChange } from "../planning/planner.js";
import type { AppliedChange, ChangeResult, WithLock } from "../types.js";
import { Applier, type ApplierParts } from "./applier.js";
import { recoverChanges } from "./recovery.js";

/** Bounds how long one hold of the lock keeps other processes waiting. */
const MOST_JOBS_AT_ONCE = 64;
const MOST_STEPS_TO_SHARE = 100;
const MOST_WAITING_BYTES = 8 * 1024 * 1024;

export interface BatchParts extends ApplierParts {
  readonly planner: Planner;
  readonly requests: Requests;
  readonly readVersions: ReadVersions;
}

export interface ChangeOutcome<T = unknown> {
  readonly result: ChangeResult<T>;
  /** Absent when nothing was written. */
  readonly applied?: AppliedChange;
}

interface QueuedRequest {
  readonly request: ChangeRequest;
  readonly resolve: (outcome: ChangeOutcome) => void;
  readonly reject: (error: unknown) => void;
}

type WaitingChange = QueuedRequest & ProposedChange & { readonly entry: NewChange; readonly begun?: RecordedChange };
type JournaledChange = WaitingChange & RecordedChange;

/**
 * Queues requests for the write lock, and commits them in batches: those that arrive while one batch is being written
 * make up the next. A semaphore would give each its own flush, which is the only wait for the disk.
 */
export class GroupCommit {
  private readonly jobs = new Set<QueuedRequest>();
  private running: Promise<void> | undefined;

  /** @param withLock It must run recovery before the work. */
  constructor(
    private readonly parts: BatchParts,
    private readonly withLock: WithLock,
  ) {}

  submit<T>(request: ChangeRequest<T>): Promise<ChangeOutcome<T>> {
    const { signal } = request.call;
    signal.throwIfAborted();
    let job!: QueuedRequest;
    const promise = new Promise<ChangeOutcome<T>>((resolve, reject) => {
      job = { request, resolve: (outcome) => resolve(outcome as ChangeOutcome<T>), reject };
    });
    const giveUp = (): void => {
      if (this.jobs.delete(job)) job.reject(signal.reason);
    };
    signal.addEventListener("abort", giveUp);
    this.jobs.add(job);
    this.running ??= this.run();
    return promise.finally(() => signal.removeEventListener("abort", giveUp));
  }

  async drain(): Promise<void> {
    await this.running;
  }

  private async run(): Promise<void> {
    do {
      await this.withLock(() => this.runBatch()).catch((error: unknown) => {
        for (const job of this.jobs) job.reject(error);
        this.jobs.clear();
      });
    } while (this.jobs.size > 0);
    this.running = undefined;
  }

  private async runBatch(): Promise<void> {
    const batch = new Batch(this.parts);
    let taken = 0;
    for (const job of this.jobs) {
      this.jobs.delete(job);
      await batch.add(job);
      if (++taken === MOST_JOBS_AT_ONCE) break;
    }
    await batch.commit();
  }
}

/**
 * Changes that share one hold of the lock, one transaction and one flush. They are planned one after another. When a
 * plan looks at a path that an earlier one is going to change, the earlier ones are committed first.
 */
class Batch {
  private waiting: WaitingChange[] = [];
  private waitingBytes = 0;
  private readonly waitingNames = new Set<string>();
  private pending: PendingBlobs;
  /** Set while the disk does not match a journaled change. Nothing may be planned until recovery has run. */
  private needsRecovery = false;

  constructor(private readonly parts: BatchParts) {
    this.pending = parts.journal.pendingBlobs();
  }

  /** Plans a request and adds it to the batch. A failure rejects the request, never this call. */
  async add(job: QueuedRequest): Promise<void> {
    const { planner, requests, journal } = this.parts;
    const { call } = job.request;
    try {
      if (
        call.requestKey !== undefined &&
        this.waiting.some(({ request }) => request.call.requestKey === call.requestKey)
      ) {
        await this.commit();
      }
      await this.recover();
      const first = requests.recall<ChangeResult<unknown>>(call);
      if (first !== undefined) return job.resolve({ result: first });

      const proposal = await planner.propose(job.request, (name) => this.barrier(name));
      if (proposal.planned.length === 0) {
        await requests.keepDurably(call, proposal.result);
        await proposal.draft.staleWrites.remember();
        return job.resolve({ result: proposal.result });
      }
      const steps = proposal.planned.map(({ step }) => step);
      const standsAlone = !isReplayable(steps) || steps.length > MOST_STEPS_TO_SHARE;
      if (standsAlone) {
        await this.commit();
        await this.recover();
        await journal.settleApplied();
      }
      await this.keepContent(proposal);
      call.signal.throwIfAborted();
      const { undoes, undonePaths, overlay } = proposal.draft;
      const entry = { caller: call.caller, tool: call.tool, steps, undoes, undonePaths, copied: overlay.copied };
      this.waiting.push({ entry, begun: await journal.begin(entry, this.pending), ...job, ...proposal });
      if (standsAlone || this.waitingBytes > MOST_WAITING_BYTES) await this.commit();
      else for (const { path } of steps) this.waitingNames.add(foldPath(path));
    } catch (error) {
      job.reject(error);
    }
  }

  /** Journals and applies the waiting changes. A failure rejects their requests, never this call. */
  async commit(): Promise<void> {
    const { waiting, pending } = this;
    if (waiting.length === 0) return;
    const { journal, readVersions, log } = this.parts;
    this.waiting = [];
    this.waitingBytes = 0;
    this.waitingNames.clear();

    let recorded: JournaledChange[];
    try {
      recorded = pending.commitWith(() => waiting.map((each) => extend(each, this.record(each))));
    } catch (error) {
      this.pending = journal.pendingBlobs();
      return waiting.forEach(({ reject }) => reject(error));
    }
    const flushed = journal.store.flush();
    const outcomes = await Promise.all(recorded.map((each) => this.write(each, flushed)));
    const applied = outcomes.filter((each) => each !== undefined);
    try {
      for (const { draft } of applied) await draft.staleWrites.remember();
      readVersions.save(() => applied.forEach(({ position }) => journal.mark(position, "applied")));
    } catch (error) {
      // The changes are complete and durable anyway. Recovery will find nothing left to do, and settle them.
      this.needsRecovery = true;
      log.error({ err: error }, "Changes could not be marked as applied");
    }
    for (const { resolve, result, change, changeId } of applied) {
      resolve({ result: { ...result, changeId }, applied: extend(change, { changeId }) });
    }
  }

  private barrier(name?: string): Promise<void> | undefined {
    if (this.waiting.length === 0) return undefined;
    const key = name === undefined ? undefined : foldPath(name);
    const collides = key === undefined || [key, ...ancestorsOf(key)].some((each) => this.waitingNames.has(each));
    return collides ? this.commit().then(() => this.recover()) : undefined;
  }

  private async recover(): Promise<void> {
    if (this.needsRecovery) await recoverChanges(this.parts);
    this.needsRecovery = false;
  }

  private async keepContent({ planned, change }: ProposedChange): Promise<void> {
    for (const { step, before, after } of planned) {
      change.call.signal.throwIfAborted();
      const [old, next] = isSwap(step) && step.tail !== undefined ? [undefined, after?.splice?.tail] : [before, after];
      await this.pending.addSwap(step.path, old, next);
      this.waitingBytes += (old?.bytes?.length ?? 0) + (next?.bytes?.length ?? 0);
    }
  }

  private record({ request: { call }, entry, begun, result }: WaitingChange): RecordedChange {
    const recorded = this.parts.journal.record(entry, begun);
    this.parts.requests.keep(call, { ...result, changeId: recorded.changeId }, recorded.position);
    return recorded;
  }

  private async write(each: JournaledChange, flushed: Promise<void>): Promise<JournaledChange | undefined> {
    const applier = new Applier(this.parts, each.position, each.entry.steps);
    try {
      await flushed;
      await applier.apply(each.planned);
      return each;
    } catch (error) {
      try {
        await applier.revert();
        each.reject(error);
      } catch (second) {
        this.needsRecovery = true;
        this.parts.log.error({ err: second, first: error }, "A failed change could not be taken back yet");
        each.reject(undecided(error, each.changeId));
      }
      return undefined;
    }
  }
}

function undecided(cause: unknown, changeId: string): BatonError {
  return new BatonError(
    "IO_FAILED",
    `${cause instanceof BatonError ? cause.message : "The change failed."} Taking it back failed too. As soon as the disk allows, Baton will complete it or take it back whole.`,
    `Before you try again, call history: it was applied if ${changeId} is there.`,
    { cause },
  );
}
