import { LRUCache } from "lru-cache";
import type { Clock } from "../../base/clock.js";

const MOST_REMEMBERED = 1_000;

/** Whether a credential has the form of a JWT. Only then is it worth loading jose to check it. */
export function looksLikeJwt(credential: string): boolean {
  return /^eyJ[\w-]+\.[\w-]+\.[\w-]*$/.test(credential);
}

/** Caches verified JWTs. A client sends one token many times, and checking its signature costs more than most calls. */
export class VerifiedTokens<Value> {
  private readonly known = new LRUCache<string, { readonly value: Value; readonly until: number }>({
    max: MOST_REMEMBERED,
  });

  constructor(private readonly clock: Clock) {}

  get(token: string): Value | undefined {
    const entry = this.known.get(token);
    return entry !== undefined && this.clock.now() < entry.until ? entry.value : undefined;
  }

  set(token: string, value: Value, until: number): void {
    this.known.set(token, { value, until });
  }
}
