import { type Clock, MINUTE, SECOND } from "../../base/clock.js";

const MOST_KEYS = 10_000;

interface Window {
  readonly ends: number;
  used: number;
}

/** Counts events by key in fixed windows. Its memory is bounded, whoever picks the keys. */
export class RateLimiter {
  private readonly windows = new Map<string, Window>();

  /** @param most Events in one window. 0 means any number. */
  constructor(
    private readonly clock: Clock,
    private readonly most: number,
    private readonly windowMs = MINUTE,
  ) {}

  /** Counts events, and gives the seconds to wait when they pass the limit, or else 0. */
  take(key: string, amount = 1): number {
    if (this.most === 0) return 0;
    const now = this.clock.now();
    let window = this.windows.get(key);
    if (window === undefined || window.ends <= now) window = this.start(key, now);
    window.used += amount;
    return window.used > this.most ? Math.ceil((window.ends - now) / SECOND) : 0;
  }

  private start(key: string, now: number): Window {
    this.windows.delete(key);
    const [oldest] = this.windows.keys();
    if (oldest !== undefined && this.windows.size >= MOST_KEYS) this.windows.delete(oldest);
    const window = { ends: now + this.windowMs, used: 0 };
    this.windows.set(key, window);
    return window;
  }
}
