import { LRUCache } from "lru-cache";
import { type Clock, isRecent } from "../../base/clock.js";
import { lazyImport } from "../../base/lazy.js";

const MOST_REMEMBERED = 1_000;

/** Loaded with the first signed token, so that start-up does not wait for it. */
export const loadJose = lazyImport(() => import("jose"));

/** Whether a credential has the form of a JWT. Only then is it worth loading jose to check it. */
export function looksLikeJwt(credential: string): boolean {
  return /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/.test(credential);
}

interface VerifiedToken<Value> {
  readonly value: Value;
  readonly since: number;
  readonly until: number;
}

/** Caches verified JWTs. A client sends one token many times, and checking its signature costs more than most calls. */
export class VerifiedTokens<Value> {
  private readonly known = new LRUCache<string, VerifiedToken<Value>>({ max: MOST_REMEMBERED });

  constructor(private readonly clock: Clock) {}

  get(token: string): Value | undefined {
    const entry = this.known.get(token);
    return entry !== undefined && isRecent(entry.since, entry.until - entry.since, this.clock.now())
      ? entry.value
      : undefined;
  }

  set(token: string, value: Value, until: number): void {
    this.known.set(token, { value, since: this.clock.now(), until });
  }
}
