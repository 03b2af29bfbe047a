interface Waiter {
  readonly weight: number;
  readonly admit: () => void;
}

/** Bounds how much of some costly work goes on at once. The rest waits, in the order in which it came. */
export class Semaphore {
  private readonly waiting = new Set<Waiter>();
  private taken = 0;

  constructor(private readonly capacity: number) {}

  /** Resolves to the function that releases the place, to be called once. Rejects with the reason if the signal aborts first. */
  async acquire(signal?: AbortSignal, weight = 1): Promise<() => void> {
    signal?.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        this.waiting.delete(waiter);
        reject(signal?.reason as Error);
        this.admitNext();
      };
      const admit = (): void => resolve(signal?.removeEventListener("abort", leave));
      const waiter = { weight, admit };
      signal?.addEventListener("abort", leave, { once: true });
      this.waiting.add(waiter);
      this.admitNext();
    });
    return () => {
      this.taken -= weight;
      this.admitNext();
    };
  }

  /** The signal ends the wait, never the work. */
  async run<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const release = await this.acquire(signal);
    try {
      return await work();
    } finally {
      release();
    }
  }

  private admitNext(): void {
    for (const waiter of this.waiting) {
      if (this.taken > 0 && this.taken + waiter.weight > this.capacity) return;
      this.waiting.delete(waiter);
      this.taken += waiter.weight;
      waiter.admit();
    }
  }
}
