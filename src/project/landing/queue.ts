import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../../base/clock.js";
import { BatonError } from "../../base/errors.js";
import { shortId } from "../../base/ids.js";
import { FileLock } from "../../base/store/locks.js";
import type { Store } from "../../base/store/store.js";
import { unlessAborted } from "../../base/waiting.js";
import type { QueuedLanding } from "../views.js";

interface QueueRow extends QueuedLanding {
  readonly ticket: number;
  readonly lock: string;
  readonly holdsBack: number;
}

export interface Ticket {
  /** Those whose turn comes first. */
  ahead(): QueuedLanding[];
  /** Makes Baton's other commits wait until this landing has ended. */
  holdBack(): void;
  leave(): void;
}

const FOLDER = "landings";
const POLL_MS = 50;

/** A first-come lock that a project's processes share. A place is kept by a file lock, so it ends with its process. */
export class LandingQueue {
  /** The locks that this process holds. */
  private readonly own = new Set<string>();

  constructor(private readonly store: Store) {}

  list(): QueuedLanding[] {
    return this.rows().map(({ taskId, agent }) => ({ taskId, agent }));
  }

  async join({ taskId, agent }: QueuedLanding): Promise<Ticket> {
    const { store } = this;
    await store.makeFolder(FOLDER);
    const name = shortId(taskId);
    const lock = new FileLock(this.pathOf(name));
    lock.tryAcquire();
    this.own.add(name);
    const leave = (): void => {
      this.own.delete(name);
      lock.close();
      this.remove(name);
    };
    try {
      const ticket = store
        .sql("INSERT INTO landings (task_id, agent, lock) VALUES (?, ?, ?)")
        .run(taskId, agent, name).lastInsertRowid;
      return {
        ahead: () => this.rows().filter((row) => row.ticket < ticket),
        holdBack: () => void store.sql("UPDATE landings SET holds_back = 1 WHERE ticket = ?").run(ticket),
        leave,
      };
    } catch (error) {
      leave();
      throw error;
    }
  }

  /** Says whether it had to wait. */
  async turnOf(ticket: Ticket, signal: AbortSignal): Promise<boolean> {
    if (ticket.ahead().length === 0) return false;
    while (ticket.ahead().length > 0) await unlessAborted(sleep(POLL_MS), signal);
    return true;
  }

  /** The landing for which other commits have to wait, since they moved the branch under its first check. */
  holdingBack(): QueuedLanding | undefined {
    return this.rows().find(({ holdsBack }) => holdsBack);
  }

  /** Waits for that landing, within the time that a call can spare. */
  async clearance(seconds: number, signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + seconds * SECOND;
    for (let landing; (landing = this.holdingBack()); await unlessAborted(sleep(POLL_MS), signal)) {
      if (performance.now() < deadline) continue;
      throw new BatonError(
        "TIMEOUT",
        `Commits wait while ${landing.taskId} is checked for landing. Nothing was changed.`,
        "Make the same call again.",
      );
    }
  }

  private rows(): QueueRow[] {
    const sql = "SELECT ticket, task_id AS taskId, agent, lock, holds_back AS holdsBack FROM landings ORDER BY ticket";
    return this.store
      .sql<QueueRow>(sql)
      .all()
      .filter(({ lock }) => this.isHeld(lock));
  }

  private isHeld(name: string): boolean {
    if (this.own.has(name)) return true;
    const isHeld = FileLock.isHeld(this.pathOf(name));
    if (!isHeld) this.remove(name);
    return isHeld;
  }

  /** The file goes first, since after a crash only its row would lead to it. */
  private remove(name: string): void {
    try {
      rmSync(this.pathOf(name), { force: true });
    } catch {
      // Windows refuses while another process is looking at it.
    }
    this.store.ifRoom(() => this.store.sql("DELETE FROM landings WHERE lock = ?").run(name));
  }

  private pathOf(name: string): string {
    return join(this.store.folder, FOLDER, name);
  }
}
