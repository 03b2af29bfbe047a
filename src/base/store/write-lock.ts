import { join } from "node:path";
import { Semaphore } from "../semaphore.js";
import { FileLock } from "./file-lock.js";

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
