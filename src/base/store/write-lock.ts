import { join } from "node:path";
import { FileLock } from "./file-lock.js";

/** The workspace's one write lock, shared by all processes with its state folder. It is not re-entrant. */
export class WriteLock {
  private readonly lock: FileLock;
  /** Held while waiting for the lock, so that a busy process cannot take it again ahead of one that waits. */
  private readonly turnstile: FileLock;
  private readonly waiting = new Set<() => void>();
  private taken = false;

  constructor(stateFolder: string) {
    this.lock = new FileLock(join(stateFolder, "write.lock"));
    this.turnstile = new FileLock(join(stateFolder, "turnstile.lock"));
  }

  /** Runs `work` under the lock, first come first served. The signal ends the wait, never the work. */
  async hold<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    await this.takeTurn(signal);
    try {
      await this.turnstile.acquire(signal);
      await this.lock.acquire(signal).finally(() => this.turnstile.release());
      try {
        return await work();
      } finally {
        this.lock.release();
      }
    } finally {
      this.passTurn();
    }
  }

  close(): void {
    this.lock.close();
    this.turnstile.close();
  }

  private async takeTurn(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (!this.taken) {
      this.taken = true;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const proceed = (): void => {
        signal?.removeEventListener("abort", giveUp);
        resolve();
      };
      const giveUp = (): void => {
        this.waiting.delete(proceed);
        reject(signal?.reason);
      };
      this.waiting.add(proceed);
      signal?.addEventListener("abort", giveUp, { once: true });
    });
  }

  private passTurn(): void {
    const [next] = this.waiting;
    this.taken = next !== undefined;
    if (next === undefined) return;
    this.waiting.delete(next);
    next();
  }
}
