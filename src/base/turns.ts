interface Waiter {
  readonly weight: number;
  readonly admit: () => void;
}

/** Bounds how much of some costly work goes on at once. The rest waits, in the order in which it came. */
export class Turns {
  private readonly waiting = new Set<Waiter>();
  private taken = 0;

  constructor(private readonly capacity: number) {}

  /** Resolves to the function that ends the turn, to be called once. Rejects with the reason if the signal aborts first. */
  async take(signal: AbortSignal, weight = 1): Promise<() => void> {
    signal.throwIfAborted();
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        this.waiting.delete(waiter);
        reject(signal.reason as Error);
        this.admitNext();
      };
      const admit = (): void => resolve(signal.removeEventListener("abort", leave));
      const waiter = { weight, admit };
      signal.addEventListener("abort", leave, { once: true });
      this.waiting.add(waiter);
      this.admitNext();
    });
    return () => {
      this.taken -= weight;
      this.admitNext();
    };
  }

  async during<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const end = await this.take(signal);
    return work().finally(end);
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
