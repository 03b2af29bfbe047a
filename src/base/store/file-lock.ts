import { setTimeout as sleep } from "node:timers/promises";
import { type Database, isBusy, openDatabase } from "./sqlite.js";

const LONGEST_POLL_MS = 8;

/**
 * A lock between processes that the operating system frees when its holder dies. Node has no such call, but a write
 * transaction on an empty SQLite file takes one on every platform.
 */
export class FileLock {
  private readonly database: Database;

  constructor(path: string) {
    this.database = openDatabase(path);
    this.database.exec("PRAGMA busy_timeout = 5000; PRAGMA journal_mode = MEMORY; PRAGMA busy_timeout = 0");
  }

  tryAcquire(): boolean {
    try {
      this.database.exec("BEGIN IMMEDIATE");
      return true;
    } catch (error) {
      if (isBusy(error)) return false;
      throw error;
    }
  }

  /** Polls, because SQLite's own waiting would block the event loop. */
  async acquire(signal?: AbortSignal): Promise<void> {
    for (let wait = 1; !this.tryAcquire(); wait = Math.min(wait * 2, LONGEST_POLL_MS)) {
      await sleep(wait);
      signal?.throwIfAborted();
    }
  }

  release(): void {
    this.database.exec("ROLLBACK");
  }

  close(): void {
    this.database.close();
  }
}
