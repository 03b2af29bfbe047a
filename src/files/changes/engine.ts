import type { Call } from "../../base/caller.js";
import { amend } from "./capture/amendment.js";
import { type CaptureParts, Snapshot } from "./capture/snapshot.js";
import { CrossesVolumes, Interference } from "./interference.js";
import type { BatchParts, Outcome } from "./landing/batch.js";
import type { Intents } from "./landing/intents.js";
import { Queue } from "./landing/queue.js";
import { recoverChanges } from "./landing/recovery.js";
import { settleApplied } from "./landing/settling.js";
import type { Request } from "./planning/planner.js";
import type { Capture } from "./types/capture.js";
import type { Exclusive } from "./types/changes.js";
import type { ChangeOptions, ChangeResult } from "./types/draft.js";
import type { Amender, Gate, Listener } from "./types/plug-ins.js";

const MOST_ATTEMPTS = 4;

export interface EngineParts extends BatchParts, CaptureParts {
  readonly intents: Intents;
}

type Hold = <T>(work: () => Promise<T>) => Promise<T>;

/** The way to the write lock, and the writes that go through it. */
export class Engine {
  readonly gates: Gate[] = [];
  readonly amenders: Amender[] = [];
  readonly listeners: Listener[] = [];
  private readonly queue: Queue;

  constructor(private readonly parts: EngineParts) {
    this.queue = new Queue(parts, (work) => this.hold(work));
  }

  /** Takes the lock, and first finishes what its last holder left. */
  hold<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.parts.journal.store.lock.hold(async () => {
      await recoverChanges(this.parts);
      await this.parts.intents.recover(() => this.held());
      return work();
    }, signal);
  }

  exclusive<T>(call: Call, work: (held: Exclusive) => Promise<T>): Promise<T> {
    return this.hold(
      this.gated(call, () => work(this.held())),
      call.signal,
    );
  }

  async apply<T>(
    call: Call,
    options: ChangeOptions,
    plan: Request<T>["plan"],
    queue = this.queue,
  ): Promise<ChangeResult<T>> {
    const { planner, requests } = this.parts;
    const takesLock = queue === this.queue && !options.dryRun;
    const request: Request<T> = { call, options, plan: takesLock ? this.gated(call, plan) : plan, mayRename: true };
    if (options.dryRun) return (await planner.propose(request)).result;
    if ((options.planAhead || planner.preparers.length > 0) && takesLock && requests.recall(call) === undefined) {
      await planner.rehearse(request);
    }
    for (let attempt = 1; ; attempt++) {
      try {
        const outcome = await queue.submit(request);
        return await this.announce(takesLock ? await this.amended(outcome) : outcome);
      } catch (error) {
        if (error instanceof CrossesVolumes && request.mayRename) request.mayRename = false;
        else if (!(error instanceof Interference) || attempt >= MOST_ATTEMPTS) throw error;
      }
    }
  }

  async capture(call: Call, paths: Iterable<string>, hold: Hold = (work) => this.hold(work)): Promise<Capture> {
    // A replay after a power cut must not undo what the command goes on to write.
    await settleApplied(this.parts.journal, this.parts.mounts);
    const snapshot = new Snapshot(this.parts, call);
    await snapshot.keep(paths);
    return {
      covers: (path) => snapshot.covers(path),
      finish: async (others = []) => {
        await snapshot.learn(others);
        return this.announce(await hold(() => snapshot.record()));
      },
    };
  }

  drain(): Promise<void> {
    return this.queue.drain();
  }

  private gated<Args extends unknown[], T>(call: Call, work: (...args: Args) => Promise<T>): typeof work {
    return async (...args) => {
      for (const gate of this.gates) gate(call);
      return work(...args);
    };
  }

  private held(): Exclusive {
    const hold: Hold = (work) => recoverChanges(this.parts).then(work);
    const queue = new Queue(this.parts, hold);
    return {
      apply: (call, options, plan) => this.apply(call, options, plan, queue),
      capture: (call, paths) => this.capture(call, paths, (work) => queue.drain().then(work)),
      intend: (kind, data) => this.parts.intents.intend(kind, data),
    };
  }

  private async amended<T>(first: Outcome<T>): Promise<Outcome<T>> {
    let outcome = first;
    for (const amender of this.amenders) {
      const { result, landed } = outcome;
      const work = landed && amender(landed);
      if (landed === undefined || work === undefined) continue;
      try {
        outcome = await this.hold(() => amend(this.parts, result, landed, work));
      } catch (error) {
        this.parts.log.error({ err: error, changeId: landed.changeId }, "A change could not be amended");
      }
    }
    return outcome;
  }

  private async announce<T>({ result, landed }: Outcome<T>): Promise<ChangeResult<T>> {
    if (landed === undefined || this.listeners.length === 0) return result;
    const notes = [...result.notes];
    for (const listener of this.listeners) {
      try {
        notes.push(...((await listener(landed)) ?? []));
      } catch (error) {
        this.parts.log.error({ err: error, changeId: landed.changeId }, "A listener failed after a change");
      }
    }
    return { ...result, notes };
  }
}
