import type { Clock } from "../base/clock.js";
import { sha256, shortHash } from "../base/hash.js";
import type { Identity } from "../base/identity.js";
import { LIMITS } from "../base/limits.js";
import type { Store } from "../base/store/store.js";
import type { Board } from "./board.js";
import { timestamp } from "./record/ids.js";
import { nameTask, oneLine, statusWords } from "./wording.js";

export interface HandoffEvent {
  readonly kind: "checkpoint" | "ready" | "directive" | "status" | "decision" | "claim";
  readonly time: string;
  readonly text: string;
  readonly taskId?: string;
  /** Of a checkpoint or a decision. */
  readonly id?: string;
  /** Whom a directive addresses. */
  readonly to?: string;
}

export interface StoredEvent {
  readonly position: number;
  readonly event: HandoffEvent;
  /** Absent for an edit to the files, or a lease that ran out. */
  readonly by?: Identity;
}

type BuildEvent = () => Omit<HandoffEvent, "time">;

const ANNOUNCED = "handoff.announced";

/** Every event that a board implies, each under a key that stays the same for as long as the event holds true. */
function impliedEvents(board: Board): Map<string, BuildEvent> {
  const events = new Map<string, BuildEvent>();
  for (const { id, author, summary, taskId } of board.record.checkpoints.content.rows) {
    events.set(id, () => ({ kind: "checkpoint", id, taskId, text: oneLine(`${id} by ${author}: ${summary}`, 300) }));
  }
  for (const { id, title } of board.record.decisions.content.decisions) {
    events.set(id, () => ({ kind: "decision", id, text: oneLine(`${id}: ${title}`, 300) }));
  }
  for (const task of board.tasks) {
    const { id: taskId, status } = task;
    if (status === "todo" || status === "in_progress") continue;
    events.set(`${taskId} ${status}`, () => ({
      kind: "status",
      taskId,
      text: `${nameTask(task)} is ${statusWords(status)}.`,
    }));
  }
  for (const { taskId, agent } of board.liveClaims) {
    events.set(`${taskId} by ${agent}`, () => ({ kind: "claim", taskId, text: `${agent} claimed ${taskId}.` }));
  }
  for (const { section, to, text } of board.record.state.content.directives) {
    // The heading holds the time, so repeating a directive makes a new event.
    const key = shortHash(sha256(`${section?.heading.title}\n${text}`));
    if (text !== "") events.set(key, () => ({ kind: "directive", to, text: oneLine(`For ${to}: ${text}`, 600) }));
  }
  for (const task of board.ready) {
    const key = `${task.id} for ${task.assignee ?? ""}`;
    events.set(key, () => ({ kind: "ready", taskId: task.id, text: `${nameTask(task)} is ready.` }));
  }
  return events;
}

/**
 * The events that `wait_for_handoff` and `resume` report. They are derived from the difference between the board and
 * what was last announced of it, so an edit by hand makes events too, and a crash after a write loses none.
 */
export class EventLog {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  isBehind(board: Board): boolean {
    return this.store.metadata(ANNOUNCED) !== JSON.stringify([...impliedEvents(board).keys()]);
  }

  /** Call it under the write lock, with a board that was read there. */
  announce(board: Board, by?: Identity): void {
    const events = impliedEvents(board);
    const keys = JSON.stringify([...events.keys()]);
    const before = this.store.metadata(ANNOUNCED);
    if (before === keys) return;
    // A new state folder makes no events for what the files already hold.
    const known = new Set(JSON.parse(before ?? keys) as string[]);
    const time = timestamp(this.clock.now());
    this.store.transaction(() => {
      for (const [key, describe] of events) {
        if (known.has(key)) continue;
        const stored = JSON.stringify({ event: { ...describe(), time }, by });
        this.store.sql("INSERT INTO handoff_events (event) VALUES (?)").run(stored);
      }
      this.store.sql("DELETE FROM handoff_events WHERE position <= ?").run(this.position() - LIMITS.handoffEvents);
      this.store.setMetadata(ANNOUNCED, keys);
    });
  }

  /** The position of the latest event, or 0. */
  position(): number {
    return this.store.sql<{ last: number | null }>("SELECT max(position) AS last FROM handoff_events").get()?.last ?? 0;
  }

  between(after: number, upTo: number): StoredEvent[] {
    const sql = "SELECT position, event FROM handoff_events WHERE position > ? AND position <= ? ORDER BY position";
    const rows = this.store.sql<{ position: number; event: string }>(sql).all(after, upTo);
    return rows.map(({ position, event }) => ({ position, ...(JSON.parse(event) as Omit<StoredEvent, "position">) }));
  }
}
