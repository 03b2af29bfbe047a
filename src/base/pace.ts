import { setImmediate } from "node:timers/promises";

const SLICE_MS = 4;

/** Lets other calls run, and notices a cancellation, in the middle of long synchronous work. */
export class Pace {
  private due = performance.now() + SLICE_MS;

  constructor(readonly signal: AbortSignal) {}

  async breathe(): Promise<void> {
    if (performance.now() < this.due) return;
    await setImmediate();
    this.signal.throwIfAborted();
    this.due = performance.now() + SLICE_MS;
  }

  async each<Item>(items: readonly Item[], visit: (item: Item) => void): Promise<void> {
    let visited = 0;
    for (const item of items) {
      visit(item);
      if (++visited % 128 === 0) await this.breathe();
    }
  }
}
