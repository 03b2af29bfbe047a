import { BatonError } from "../../../base/errors.js";
import type { Log } from "../../../base/log.js";
import { ancestorsOf, foldPath } from "../../../base/paths.js";
import type { Mounts } from "../../workspace/mounts.js";
import type { Deposit } from "../journal/deposit.js";
import type { Journal, NewChange, Recorded } from "../journal/journal.js";
import type { Requests } from "../journal/requests.js";
import { isReplayable, isSwap } from "../journal/steps.js";
import type { Sights } from "../memory/sights.js";
import type { Planner, Proposal, Request } from "../planning/planner.js";
import type { ChangeResult } from "../types/draft.js";
import type { AppliedChange } from "../types/plug-ins.js";
import { Lander } from "./lander.js";
import { recoverChanges } from "./recovery.js";
import { settleApplied } from "./settling.js";

const MOST_STEPS_TO_SHARE = 100;
const MOST_WAITING_BYTES = 8 * 1024 * 1024;

export interface BatchParts {
  readonly planner: Planner;
  readonly journal: Journal;
  readonly requests: Requests;
  readonly sights: Sights;
  readonly mounts: Mounts;
  readonly log: Log;
}

export interface Outcome<T = unknown> {
  readonly result: ChangeResult<T>;
  /** Absent when nothing was written. */
  readonly landed?: AppliedChange;
}

export interface Job {
  readonly request: Request;
  readonly resolve: (outcome: Outcome) => void;
  readonly reject: (error: unknown) => void;
}

type Waiting = Job & Proposal & { readonly entry: NewChange; readonly begun?: Recorded };

/**
 * Changes that share one hold of the lock, one transaction and one flush. They are planned one after another. When a
 * plan looks at a path that an earlier one is going to change, the earlier ones land first.
 */
export class Batch {
  private waiting: Waiting[] = [];
  private waitingBytes = 0;
  private readonly waitingNames = new Set<string>();
  private deposit: Deposit;
  /** Set while the journal has a change that the disk does not match, on which nothing may be built. */
  private needsRecovery = false;

  constructor(private readonly parts: BatchParts) {
    this.deposit = parts.journal.deposit();
  }

  /** Never rejects: the job does. */
  async add(job: Job): Promise<void> {
    const { planner, requests, journal, mounts } = this.parts;
    const { call } = job.request;
    try {
      if (
        call.requestKey !== undefined &&
        this.waiting.some(({ request }) => request.call.requestKey === call.requestKey)
      ) {
        await this.land();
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
        await this.land();
        await this.recover();
        await settleApplied(journal, mounts);
      }
      await this.keepContent(proposal);
      call.signal.throwIfAborted();
      const { undoes, sketch } = proposal.draft;
      const entry = { caller: call.caller, tool: call.tool, steps, undoes, copied: sketch.copied };
      this.waiting.push({ ...job, ...proposal, entry, begun: await journal.begin(entry, this.deposit) });
      if (standsAlone || this.waitingBytes > MOST_WAITING_BYTES) await this.land();
      else for (const { path } of steps) this.waitingNames.add(foldPath(path));
    } catch (error) {
      job.reject(error);
    }
  }

  /** Journals and writes all that waits. Never rejects: the jobs do. */
  async land(): Promise<void> {
    const { waiting, deposit } = this;
    if (waiting.length === 0) return;
    const { journal, sights, log } = this.parts;
    this.waiting = [];
    this.waitingBytes = 0;
    this.waitingNames.clear();

    let recorded: (Waiting & Recorded)[];
    try {
      recorded = deposit.commitWith(() => waiting.map((each) => ({ ...each, ...this.record(each) })));
    } catch (error) {
      this.deposit = journal.deposit();
      return waiting.forEach(({ reject }) => reject(error));
    }
    const flushed = journal.store.flush();
    const outcomes = await Promise.all(recorded.map((each) => this.write(each, flushed)));
    const landed = outcomes.filter((each) => each !== undefined);
    try {
      for (const { draft } of landed) await draft.staleWrites.remember();
      sights.save(() => landed.forEach(({ position }) => journal.mark(position, "applied")));
    } catch (error) {
      // They are whole and durable all the same. Recovery will find nothing left to do, and settle them.
      this.needsRecovery = true;
      log.error({ err: error }, "Changes could not be marked as applied");
    }
    for (const { resolve, result, change, changeId } of landed) {
      resolve({ result: { ...result, changeId }, landed: { ...change, changeId } });
    }
  }

  private barrier(name?: string): Promise<void> | undefined {
    if (this.waiting.length === 0) return undefined;
    const key = name === undefined ? undefined : foldPath(name);
    const collides = key === undefined || [key, ...ancestorsOf(key)].some((each) => this.waitingNames.has(each));
    return collides ? this.land().then(() => this.recover()) : undefined;
  }

  private async recover(): Promise<void> {
    if (this.needsRecovery) await recoverChanges(this.parts);
    this.needsRecovery = false;
  }

  private async keepContent({ planned, change }: Proposal): Promise<void> {
    for (const { step, before, after } of planned) {
      change.call.signal.throwIfAborted();
      for (const content of isSwap(step) && step.tail !== undefined ? [after?.splice?.tail] : [before, after]) {
        if (content !== undefined) await this.deposit.add(step.path, content);
        this.waitingBytes += content?.bytes?.length ?? 0;
      }
    }
  }

  private record({ request: { call }, entry, begun, result }: Waiting): Recorded {
    const recorded = this.parts.journal.record(entry, begun);
    this.parts.requests.keep(call, { ...result, changeId: recorded.changeId }, recorded.position);
    return recorded;
  }

  private async write<W extends Waiting & Recorded>(each: W, flushed: Promise<void>): Promise<W | undefined> {
    const lander = new Lander(this.parts, each.position, each.entry.steps);
    try {
      await flushed;
      await lander.land(each.planned);
      return each;
    } catch (error) {
      try {
        await lander.revert();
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
    `Before you try again, call history: it has landed if ${changeId} is there.`,
    { cause },
  );
}
