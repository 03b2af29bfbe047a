import type { Caller } from "../base/caller.js";
import type { Clock } from "../base/clock.js";
import { type Identity, identityOf } from "../base/identity.js";
import { memoize } from "../base/lazy.js";
import { LIMITS } from "../base/limits.js";
import type { Store } from "../base/store/store.js";
import type { Board } from "./board.js";
import { type EventGroup, eventsSince, impliedEvents, type KeySet } from "./news/implied-events.js";
import { timestamp } from "./record/ids.js";

export interface HandoffEvent {
  readonly kind:
    | "checkpoint"
    | "decision"
    | "added"
    | "ready"
    | "claim"
    | "status"
    | "reopened"
    | "task"
    | "directive"
    | "question"
    | "answer"
    | "stuck";
  readonly time: string;
  readonly text: string;
  readonly taskId?: string;
  /** Of a checkpoint, a decision or a question. */
  readonly id?: string;
  /** Whom a directive or a question addresses. */
  readonly to?: string;
}

export interface StoredEvent {
  readonly position: number;
  readonly event: HandoffEvent;
  /** Absent for an edit to the files, or a lease that ran out. */
  readonly by?: Identity & { readonly sessionId?: string | undefined };
  /** The only agents whom it concerns. */
  readonly only?: readonly string[];
  /** Of a directive, to tell whether it still stands. */
  readonly key?: string;
}

/**
 * Where the keys that a group had at the last announcement are stored. A group that gets keys of a new kind needs a new name.
 */
const announcedKey = (name: string): string => `handoff.announced.${name}`;
const keysOf = memoize((group: EventGroup) => JSON.stringify([...group.keys()]));

/**
 * The events that `wait_for_handoff`, `resume` and `news` report. They are derived from the difference between the board and
 * what was last announced of it, so an edit by hand makes events too, and a crash after a write loses none.
 */
export class EventLog {
  /** By name, the groups as this process last announced them, which saves parsing their keys. */
  private readonly lastAnnounced = new Map<string, EventGroup>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  isBehind(board: Board): boolean {
    return this.unannounced(board).length > 0;
  }

  /** Call it under the write lock, with a board that was read there. */
  announce(board: Board, caller?: Caller): void {
    const changed = this.unannounced(board);
    if (changed.length === 0) return;
    const time = timestamp(this.clock.now());
    const by = caller && { ...identityOf(caller), sessionId: caller.sessionId };
    this.store.transaction(() => {
      for (const { name, group, before } of changed) {
        // A new state folder makes no events for what the files already hold.
        const events = before === undefined ? [] : eventsSince(this.parseKeys(name, before), group, board);
        for (const { only, key, isByHand, ...event } of events)
          this.add({ event: { ...event, time }, by: isByHand ? undefined : by, only, key });
        this.store.setMetadata(announcedKey(name), keysOf(group));
        this.lastAnnounced.set(name, group);
      }
      this.store.sql("DELETE FROM handoff_events WHERE position <= ?").run(this.position() - LIMITS.handoffEvents);
    });
  }

  /** Says that a task cannot go on without a person, where its status does not show that. */
  addStuck(taskId: string, text: string): void {
    this.add({ event: { kind: "stuck", taskId, text, time: timestamp(this.clock.now()) } });
  }

  /** The position of the latest event, or 0. */
  position(): number {
    return this.store.sql<{ last: number | null }>("SELECT max(position) AS last FROM handoff_events").get()?.last ?? 0;
  }

  /** The position of the latest event before a time, or 0. */
  positionBefore(time: number): number {
    const sql = "SELECT max(position) AS last FROM handoff_events WHERE event ->> '$.event.time' < ?";
    return this.store.sql<{ last: number | null }>(sql).get(timestamp(time))?.last ?? 0;
  }

  /** By task, the last time that it was finished, dropped, blocked or submitted, as far as the log reaches. */
  lastStatusChanges(): Map<string, { position: number; time: string }> {
    const sql = `SELECT event ->> '$.event.taskId' AS taskId, event ->> '$.event.time' AS time, max(position) AS position
      FROM handoff_events WHERE event ->> '$.event.kind' = 'status' GROUP BY 1`;
    const rows = this.store.sql<{ taskId: string; position: number; time: string }>(sql).all();
    return new Map(rows.map((row) => [row.taskId, row]));
  }

  between(after: number, upTo: number): StoredEvent[] {
    const sql = "SELECT position, event FROM handoff_events WHERE position > ? AND position <= ? ORDER BY position";
    const rows = this.store.sql<{ position: number; event: string }>(sql).all(after, upTo);
    return rows.map(({ position, event }) => ({ position, ...(JSON.parse(event) as Omit<StoredEvent, "position">) }));
  }

  /** The groups whose keys are not those that were last announced. */
  private unannounced(board: Board): { name: string; group: EventGroup; before: string | undefined }[] {
    return Object.entries(isBeingSaved(board) ? {} : impliedEvents(board))
      .map(([name, group]) => ({ name, group, before: this.store.metadata(announcedKey(name)) }))
      .filter(({ group, before }) => before !== keysOf(group));
  }

  private parseKeys(name: string, keys: string): KeySet {
    const last = this.lastAnnounced.get(name);
    return last !== undefined && keysOf(last) === keys ? last : new Set(JSON.parse(keys) as string[]);
  }

  private add(stored: Omit<StoredEvent, "position">): void {
    this.store.sql("INSERT INTO handoff_events (event) VALUES (?)").run(JSON.stringify(stored));
  }
}

/** Some editors empty a file before they write it. Announcing that would tell every holder that its task is gone. */
function isBeingSaved({ record: { plan }, claims }: Board): boolean {
  return plan.text === plan.format.template && claims.some(({ state }) => state === "live");
}
