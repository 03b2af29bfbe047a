import { fitting } from "../../base/budget.js";
import type { Caller } from "../../base/caller.js";
import { identityOf, isSameIdentity } from "../../base/identity.js";
import { type Claim, isHolder } from "../claims/claim-table.js";
import type { StoredEvent } from "../events.js";
import { objectionToReadingRecord } from "../path-limits.js";
import type { Project } from "../project.js";
import { eventsFor } from "./audience.js";
import { ChangedReads } from "./changed-reads.js";

/** Bytes of events in one reply. The rest come with the next. */
const MOST_BYTES = 2_500;
/** A reply does not wait for a write to end in order to announce an edit of the record. The next one tries again. */
const ANNOUNCE_WAIT_MS = 5;
/** The kinds of event that are addressed to someone. The others describe the plan at large. */
const PERSONAL = new Set(["task", "directive", "question", "answer"]);

/**
 * What concerns an agent that has no reason to call `resume`. Each agent has a position in the event log up to which it
 * has heard, so nothing is queued for anyone.
 */
export class News {
  private readonly changedReads: ChangedReads;
  /** The record's fingerprint when it was last known to have no unannounced events. */
  private announced: string | undefined;

  constructor(private readonly project: Project) {
    this.changedReads = new ChangedReads(project);
  }

  /** A caller's news, which from now on counts as heard. It never rejects, since no call may fail for it. */
  async take(caller: Caller): Promise<string[]> {
    const news: string[] = [];
    try {
      news.push(...(await this.takeEvents(caller)));
      const claim = this.claimOf(caller);
      if (claim !== undefined) news.push(...(await this.changedReads.take(caller, claim)));
    } catch (error) {
      this.project.log.warn({ err: error }, "News could not be gathered");
    }
    return news;
  }

  /** The events that are addressed to a caller, and that it has not heard. */
  async unheard(caller: Caller): Promise<StoredEvent[]> {
    const { agents, events } = this.project;
    return this.between(caller, agents.heardPositionOf(this.listenerOf(caller)) ?? Infinity, events.position());
  }

  /** Leaves out the events that an earlier reply has brought as news. A directive has always been an event, and stays. */
  withoutHeard(caller: Caller, events: readonly StoredEvent[]): StoredEvent[] {
    const heard = this.project.agents.heardPositionOf(this.listenerOf(caller)) ?? 0;
    return events.filter(
      ({ position, event: { kind } }) => position > heard || kind === "directive" || !PERSONAL.has(kind),
    );
  }

  /** For a reply that itself shows the events between two positions. */
  noteShown(caller: Caller, after: number, upTo: number): void {
    const { agents } = this.project;
    const listener = this.listenerOf(caller);
    const heard = agents.heardPositionOf(listener) ?? Infinity;
    if (after <= heard && heard < upTo) agents.noteHeard(listener, heard, upTo);
  }

  private async takeEvents(caller: Caller): Promise<string[]> {
    const { agents, events, store } = this.project;
    const listener = this.listenerOf(caller);
    const heard = agents.heardPositionOf(listener);
    if (heard === undefined || objectionToReadingRecord(caller.principal) !== undefined) return [];
    await this.announceEdits();
    const latest = events.position();
    if (latest <= heard) return [];

    const found = await this.between(caller, heard, latest);
    const texts = fitting(
      found.map(({ event }) => event.text),
      MOST_BYTES,
    );
    const upTo = (found[texts.length]?.position ?? latest + 1) - 1;
    // Of two calls at once, one gets the news. On a full disk it is repeated rather than lost.
    return store.ifRoom(() => agents.noteHeard(listener, heard, upTo)) === false ? [] : texts;
  }

  private async between(caller: Caller, after: number, upTo: number): Promise<StoredEvent[]> {
    const isOwn = ({ by }: StoredEvent): boolean =>
      by !== undefined && isSameIdentity(by, identityOf(caller)) && by.sessionId === caller.sessionId;
    const found = this.project.events.between(after, upTo).filter((one) => PERSONAL.has(one.event.kind) && !isOwn(one));
    return found.length === 0 ? [] : eventsFor(await this.project.board(), caller, found);
  }

  /** An edit of the record by hand makes no events until someone reads the board. */
  private async announceEdits(): Promise<void> {
    const fingerprint = this.project.recordFiles.fingerprint();
    if (fingerprint !== undefined && fingerprint === this.announced) return;
    if ((await this.project.snapshot(ANNOUNCE_WAIT_MS)).isAnnounced) this.announced = fingerprint;
  }

  /** A holder that sends no label, and is known by its session, hears under the label of its claim. */
  private listenerOf(caller: Caller): Caller {
    return { ...caller, agent: caller.agent ?? this.claimOf(caller)?.agent };
  }

  private claimOf(caller: Caller): Claim | undefined {
    return this.project.claims.unendedOf(caller.principal).find((claim) => isHolder(claim, caller));
  }
}
