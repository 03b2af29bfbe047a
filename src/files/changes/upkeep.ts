import type { Log } from "../../base/log.js";

/** Runs chores in the background, one run of each at a time. The timers never keep the process alive. */
export class Upkeep {
  private readonly timers = new Map<() => unknown, NodeJS.Timeout>();
  private readonly running = new Set<Promise<void>>();
  private readonly failing = new Set<() => unknown>();
  private readonly stopping = new AbortController();

  constructor(private readonly log: Log) {}

  /** Aborts when the upkeep stops. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Runs a chore after a delay, unless it is already due. With `repeatMs`, it goes on running. */
  schedule(chore: () => unknown, delayMs: number, repeatMs?: number): void {
    if (this.timers.has(chore) || this.signal.aborted) return;
    const start = (): void => {
      this.timers.delete(chore);
      const run = this.run(chore).then(() => {
        this.running.delete(run);
        if (repeatMs !== undefined) this.schedule(chore, repeatMs, repeatMs);
      });
      this.running.add(run);
    };
    this.timers.set(chore, setTimeout(start, delayMs).unref());
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    for (const timer of this.timers.values()) clearTimeout(timer);
    await Promise.all(this.running);
  }

  /** A lasting fault, such as a full disk, is logged once. */
  private async run(chore: () => unknown): Promise<void> {
    try {
      await chore();
      this.failing.delete(chore);
    } catch (error) {
      if (!this.signal.aborted && !this.failing.has(chore))
        this.log.error({ err: error }, "Upkeep of the journal failed");
      this.failing.add(chore);
    }
  }
}
