import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Semaphore } from "../semaphore.js";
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

  /** Whether a living process has the lock in this file. */
  static isHeld(path: string): boolean {
    const lock = existsSync(path) ? new FileLock(path) : undefined;
    const isHeld = lock !== undefined && !lock.tryAcquire();
    lock?.close();
    return isHeld;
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

/** The workspace's one write lock, shared by all processes with its state folder. It is not re-entrant. */
export class WriteLock {
  private readonly lock: FileLock;
  /** Held while waiting for the lock, so that a busy process cannot take it again ahead of one that waits. */
  private readonly turnstile: FileLock;
  private readonly inProcess = new Semaphore(1);

  constructor(stateFolder: string) {
    this.lock = new FileLock(join(stateFolder, "write.lock"));
    this.turnstile = new FileLock(join(stateFolder, "turnstile.lock"));
  }

  /** Runs `work` under the lock, first come first served. The signal ends the wait, never the work. */
  hold<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.inProcess.run(async () => {
      await this.turnstile.acquire(signal);
      await this.lock.acquire(signal).finally(() => this.turnstile.release());
      try {
        return await work();
      } finally {
        this.lock.release();
      }
    }, signal);
  }

  close(): void {
    this.lock.close();
    this.turnstile.close();
  }
}

/** Keeps a backup and the removal of history apart, since a copy of the database must find every file that it names. */
export async function withBackupLock<T>(stateFolder: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const lock = new FileLock(join(stateFolder, "backup.lock"));
  try {
    await lock.acquire(signal);
    return await work();
  } finally {
    lock.close();
  }
}
