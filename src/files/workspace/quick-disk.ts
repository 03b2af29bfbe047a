import { SECOND } from "../../base/clock.js";

/** A call that takes longer has waited for the disk. */
const FROM_MEMORY_MS = 1;
/** The waiting that is put up with in one second. */
const PATIENCE_MS = 100;
const RETRY_MS = 5 * SECOND;

/**
 * The kernel answers most small questions about files from memory, in a sixth of the time that a trip through the
 * thread pool takes. So they are asked directly, until a cold or distant disk makes the event loop wait.
 */
export class QuickDisk {
  private waitedMs = 0;
  private countedSince = 0;
  private slowUntil = 0;

  constructor(private readonly now: () => number = () => performance.now()) {}

  /** Undefined, with nothing done, while the disk counts as slow. The caller then takes the thread pool. */
  attempt<T>(work: () => T): T | undefined {
    const started = this.now();
    if (started < this.slowUntil) return undefined;
    try {
      return work();
    } finally {
      this.note(started, this.now());
    }
  }

  private note(started: number, ended: number): void {
    if (ended - started <= FROM_MEMORY_MS) return;
    if (started - this.countedSince > SECOND) [this.countedSince, this.waitedMs] = [started, 0];
    this.waitedMs += ended - started;
    // The longer it has kept everyone waiting, the longer until it gets another try.
    if (this.waitedMs > PATIENCE_MS) this.slowUntil = ended + (RETRY_MS * this.waitedMs) / PATIENCE_MS;
  }
}

/** One for the process, like the event loop that it protects. */
export const quickDisk = new QuickDisk();
