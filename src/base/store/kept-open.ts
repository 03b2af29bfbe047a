import type { Log } from "../log.js";
import { releaseClosedFiles } from "./sqlite.js";

interface Slot<Item> {
  readonly opening: Promise<Item>;
  users: number;
  /** Whether every use so far has been brief. */
  isBrief: boolean;
  timer?: NodeJS.Timeout;
}

export interface IdlePolicy<Item> {
  /** How long it stays open after its last use. */
  idleMs(item: Item): number;
  /** Whether something that a use began is still going on. */
  isBusy(item: Item): boolean;
}

/** Things with a store of their own, by key. Each opens on first use, and closes once it lies idle. */
export class KeptOpen<Item extends { close(): Promise<void> }> {
  private readonly slots = new Map<string, Slot<Item>>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly policy: IdlePolicy<Item>,
    private readonly log: Log,
  ) {}

  get size(): number {
    return this.slots.size;
  }

  has(key: string): boolean {
    return this.slots.has(key);
  }

  async all(): Promise<Item[]> {
    const opened = await Promise.allSettled([...this.slots.values()].map(({ opening }) => opening));
    return opened.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  }

  /** @param isBrief Set for a look at each of many, which is no reason to keep one open. */
  async use<T>(key: string, open: () => Promise<Item>, work: (item: Item) => Promise<T>, isBrief = false): Promise<T> {
    const slot = this.slots.get(key) ?? { opening: open(), users: 0, isBrief };
    this.slots.set(key, slot);
    slot.users++;
    slot.isBrief &&= isBrief;
    const item = await slot.opening.catch((error: unknown) => {
      if (this.slots.get(key) === slot) this.slots.delete(key);
      throw error;
    });
    try {
      return await work(item);
    } finally {
      slot.users--;
      if (slot.isBrief && slot.users === 0 && !this.policy.isBusy(item)) await this.close(key);
      else if (!isBrief || slot.timer === undefined) this.closeWhenIdle(key, slot, item);
    }
  }

  async close(key: string): Promise<void> {
    const slot = this.slots.get(key);
    if (slot === undefined) return;
    this.slots.delete(key);
    clearTimeout(slot.timer);
    const closing = slot.opening
      .then((item) => item.close())
      .catch((err: unknown) => this.log.warn({ err, key }, "A folder did not close cleanly"));
    this.closing.add(closing);
    await closing;
    this.closing.delete(closing);
    releaseClosedFiles();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...[...this.slots.keys()].map((key) => this.close(key)), ...this.closing]);
  }

  private closeWhenIdle(key: string, slot: Slot<Item>, item: Item): void {
    const close = (): void => {
      if (this.slots.get(key) !== slot) return;
      if (slot.users > 0 || this.policy.isBusy(item)) this.closeWhenIdle(key, slot, item);
      else void this.close(key);
    };
    clearTimeout(slot.timer);
    slot.timer = setTimeout(close, this.policy.idleMs(item)).unref();
  }
}
